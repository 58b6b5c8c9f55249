"""A forum's links and reviews, as labels for any model to learn from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import filterfalse, islice
from pathlib import Path
from typing import Self

from indexer.batches import batched
from indexer.errors import AskalikeError
from indexer.progress import track
from indexer.records import Link, LinkKind, Question
from indexer.retrievers.query import Form, stored_queries
from indexer.storage.forum import Forum
from indexer.workers import Workers
from reranker.candidates import Candidates, Lazy
from reranker.gold import Gold, gold_of
from reranker.rankers.interface import Example, Training
from reranker.rankers.pools import replayed_pools

_DEV_PERCENT = 15
_MOST_MISSED = 3
_LARGEST_READ = 200
_BATCH = 64


@dataclass(frozen=True)
class Labels:
    """A forum's questions with their `times`, and the `gold` of those that have an older match.

    `linked` is the gold that the forum's own links give. `reviewed` has moderators' verdicts, under
    the newer question of each pair. `joined` are the questions with a link of any kind, or a
    confirmed duplicate. A build lends its `workers`, to replay questions on every core.
    """

    forum: Forum
    times: Mapping[str, int]
    gold: Gold
    relevant: LinkKind
    linked: Gold
    reviewed: Mapping[str, Mapping[str, bool]]
    joined: frozenset[str]
    depth: int
    workers: Workers | None = None
    _pools: dict[tuple[str, Form], Candidates] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, forum: Forum, relevant: LinkKind, depth: int = 10) -> Self:
        """A moderator's "not a duplicate" overrules the forum's own link, and any chain of them."""
        store = forum.store
        with store.database.transaction():
            times, links, reviews = store.times(), store.links.all(), store.reviews.all()
        reviewed: dict[str, dict[str, bool]] = {}
        for review in reviews:
            if review.id in times and review.related_id in times:
                older, newer = sorted((review.id, review.related_id), key=times.__getitem__)
                reviewed.setdefault(newer, {})[older] = review.duplicate
        denied = {frozenset((r.id, r.related_id)) for r in reviews if not r.duplicate}
        links = [link for link in links if frozenset((link.id, link.related_id)) not in denied]
        gold = own = gold_of(times, links, relevant)
        if confirmed := [Link(r.id, r.related_id) for r in reviews if r.duplicate]:
            gold = gold_of(times, links + confirmed, relevant)
        gold, own = (_without_denied(each, reviewed) for each in (gold, own))
        joined = frozenset(end for link in links + confirmed for end in (link.id, link.related_id))
        return cls(forum, times, gold, relevant, own, reviewed, joined, depth)

    def refreshed(self) -> Self:
        """With what the forum has gained since. An old question's pool stays as it was asked."""
        return replace(self.of(self.forum, self.relevant, self.depth), _pools=self._pools)

    @property
    def count(self) -> int:
        """The questions that are linked to an older one, or reviewed against one."""
        return len(self.gold.keys() | self.reviewed.keys())

    def unlinked(self, most: int) -> list[str]:
        """The newest questions that have no link and no confirmed duplicate, oldest first."""
        newest = filterfalse(self.joined.__contains__, reversed(list(self.times)))
        return list(islice(newest, most))[::-1]

    def pools(self, ids: Iterable[str], form: Form) -> list[Candidates]:
        """The pooled candidates that each of these questions had when it was asked, if any.

        They are kept with their features, since several models learn from the same ones.
        """
        ids = list(ids)
        new = [question for question in ids if (question, form) not in self._pools]
        for pool in replayed_pools(self.forum, new, form, self.workers):
            self._pools[pool.asked.id, form] = pool
        return [kept for question in ids if (kept := self._pools.get((question, form)))]

    def retrieved(
        self, ids: Sequence[str], form: Form, retriever: str, k: int
    ) -> Iterator[Candidates]:
        """Each question's candidates as it was asked. Use each before taking the next."""
        for batch in batched(
            track(ids, "Replaying past questions" if ids else "", len(ids)), _BATCH
        ):
            with self.forum.snapshot():
                for query in stored_queries(self.forum, batch, form):
                    yield Candidates.retrieve(self.forum, query, retriever, k)

    def require_links(self) -> None:
        if not self.count:
            raise no_links_error(self.relevant)

    def training(
        self, seed: int = 0, device: str = "auto", vectors: Path | None = None
    ) -> Training:
        """The newest queries are the dev set."""
        cut = len(self.gold) - len(self.gold) * _DEV_PERCENT // 100
        train = Lazy(lambda: [*self._examples[:cut], *self._rejections()])
        dev = Lazy(lambda: self._examples[cut:])
        language = self.forum.settings.language
        return Training(train, dev, self._texts, vectors, language, None, seed, device, labels=self)

    def _texts(self) -> Iterator[Question]:
        return map(self.forum.profiler.leaks.hide, self.forum.store.all_questions())

    @cached_property
    def _examples(self) -> list[Example]:
        found = self.retrieved(list(self.gold), "whole", "engine", self.depth)
        return list(map(self._example, found))

    def _example(self, hits: Candidates) -> Example:
        """The engine's hits. Of those that it missed, a few relevant ones and all reviewed ones."""
        relevant, found = self.gold[hits.asked.id], set(hits.ids)
        # Reading all of a large group for each of its members would take its square in time.
        some = relevant if self.relevant == "linked" else islice(relevant, _LARGEST_READ)
        missed = sorted({*some} - found)[:_MOST_MISSED]
        missed += sorted(self.reviewed.get(hits.asked.id, {}).keys() - found - {*missed})
        candidates = (*hits.questions, *self.hidden(missed).values())
        labels = tuple(hit.id in relevant for hit in candidates)
        return Example(Candidates(hits.asked, candidates), labels)

    def _rejections(self) -> Iterator[Example]:
        """Where no hit is known to be relevant, only the rejected ones are known not to be."""
        unanswered = [each for each in self.reviewed if each not in self.gold]
        for query in self.hidden(unanswered).values():
            verdicts = self.reviewed[query.id]
            rejected = list(self.hidden(list(verdicts)).values())
            yield Example(Candidates(query, rejected), tuple(verdicts[hit.id] for hit in rejected))

    def hidden(self, ids: Sequence[str]) -> dict[str, Question]:
        """Those of these questions that are stored, with their label leaks hidden."""
        hide = self.forum.profiler.leaks.hide
        return {id: hide(question) for id, question in self.forum.store.questions(ids).items()}


def _without_denied(gold: Gold, reviewed: Mapping[str, Mapping[str, bool]]) -> Gold:
    return gold | {
        query: frozenset(other for other in gold[query] if verdicts.get(other, True))
        for query, verdicts in reviewed.items()
        if query in gold and not all(verdicts.values())
    }


def no_links_error(relevant: LinkKind) -> AskalikeError:
    kind, other_kind = (
        ("duplicate ", ", or try --relevant linked") if relevant == "duplicate" else ("", "")
    )
    return AskalikeError(
        f"The index has no {kind}links from a question to an older one, so there is nothing to "
        f"learn from or to score. Add some with `askalike add --links FILE`{other_kind}."
    )
