"""Answering a question, and putting the answer in the API's terms."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from askalike.filtering import Filter, narrowed
from askalike.options import AnyModel, Sources, counted, models, retriever_name
from askalike.results import Duplicates, Match, Matches, Original, Proposal
from indexer.batches import batched
from indexer.errors import AskalikeError
from indexer.progress import track
from indexer.records import Question
from indexer.retrievers.query import Query, as_stored, new_queries
from indexer.sources import ReadOptions
from indexer.sources.formats.cells import to_text
from indexer.sources.query_files import read_queries
from indexer.storage.forum import NEVER, Forum
from indexer.text.language import Language
from indexer.text.markup import plain_text
from indexer.text.passages import best_passage, opening
from indexer.text.vocabulary import terms_of
from reranker.numerics import sigmoid
from reranker.rankers.fusion.model import prior, stored_fusion
from reranker.rankers.fusion.pair_model import evidence_of
from reranker.rankers.fusion.signals import signals_of
from reranker.rankers.interface import Ranker, Shortlist
from reranker.rankers.own import Model
from reranker.verdicts.dial import Setting
from reranker.verdicts.judge import Ruling, measured, stored_judge, verdict_of
from reranker.verdicts.sweep import Pair, Proposals

LONGEST_TITLE, LONGEST_BODY, MOST_TAGS = 10_000, 2_000_000, 1000
_USUAL_DEPTH = 10
_TIE = 1e-3
_QUERIES_AT_ONCE = 512
_FIRST_SENTENCE = re.compile(r"\s*(.{1,200}?[.?!](?=\s)|.{0,200})")


@dataclass(frozen=True)
class Request:
    model: Model
    k: int
    depth: int
    setting: Setting
    explain: bool
    filter: Filter
    retriever: str | None

    @classmethod
    def of(
        cls,
        model: AnyModel,
        k: int,
        depth: int | None,
        setting: Setting,
        explain: bool,
        filter: Filter | Mapping[str, Any] | None = None,
        retriever: str | None = None,
    ) -> Self:
        k = counted("k", k)
        depth = max(k, _USUAL_DEPTH) if depth is None else counted("depth", depth)
        return cls(
            models([model])[0],
            k,
            depth,
            setting,
            explain,
            Filter.of(filter),
            retriever_name(retriever),
        )


def asked(title: str, body: str, tags: Iterable[str], plain: bool = False) -> Question:
    """A new question, cleaned as a stored one would be."""
    tags = tuple(tags)
    for name, size, most in (
        ("title has {:,} characters", len(title), LONGEST_TITLE),
        ("body has {:,} characters", len(body), LONGEST_BODY),
        ("tags have {:,} characters", sum(map(len, tags)), LONGEST_TITLE),
        ("question has {:,} tags", len(tags), MOST_TAGS),
    ):
        if size > most:
            raise AskalikeError(f"The {name.format(size)}, and the limit is {most:,}.")
    if not (title.strip() or body.strip()):
        raise AskalikeError("The question is empty. Give a title or a body.")
    tags = tuple(to_text(tag, "tag").strip() for tag in tags)
    body = to_text(body, "body")
    return Question("", to_text(title, "title"), body if plain else plain_text(body), tags)


def all_asked(source: Sources, reading: ReadOptions) -> list[Question]:
    """The questions of a source, each cleaned as `asked` does."""
    questions: dict[str, Question] = {}
    for record in read_queries(source, reading):
        if isinstance(given := record.item, Question):
            if given.id in questions:
                raise AskalikeError(f"{record.place}: the id {given.id!r} is used twice.")
            try:
                question = asked(given.title, given.body, given.tags, given.plain)
            except AskalikeError as error:
                raise AskalikeError(f"{record.place}: {error}") from None
            questions[given.id] = replace(question, id=given.id, created=given.created)
    return list(questions.values())


def matches(forum: Forum, query: Query, ranker: Ranker, request: Request) -> Matches:
    # The verdict must not depend on how few are shown.
    k, language = max(request.k, _USUAL_DEPTH), forum.profiler.language
    with forum.snapshot():
        query = replace(query, scope=narrowed(query.scope, request.filter, forum))
        own = request.retriever and (request.retriever, request.depth)
        shortlist = Shortlist.retrieve(forum, query, *own or ranker.first_stage(k, request.depth))
        [scores], judge = ranker.rank([shortlist]), stored_judge(forum)
        pool = measured(forum, shortlist, scores)
        rulings = judge.rule(forum, pool, scores, k, ranker.threshold, request.setting)
        shown = {pool.ids[ruling.place]: ruling for ruling in rulings[: request.k]}
        originals = forum.history.as_of(NEVER, without=query.past.row).originals(shown)
        questions = forum.store.questions([*shown, *originals.values()])
        answers, replies = (
            forum.store.replies.accepted(questions),
            forum.store.replies.counts(questions),
        )
    stems = set(language.stems(" ".join(query.pool_words)))
    idf = forum.profiler.vocabulary.idf(terms_of(ordered := sorted(stems)))
    weights = dict(zip(ordered, idf.tolist(), strict=True))

    def match(question: Question, ruling: Ruling) -> Match:
        at, original = ruling.place, questions.get(originals.get(question.id, ""))
        return Match(
            id=question.id,
            title=question.title,
            url=question.url,
            score=float(scores.values[at]),
            probability=ruling.probability,
            duplicate=None if ruling.probability is None else ruling.verdict == "duplicate",
            verdict=ruling.verdict,
            similarity=ruling.similarity,
            original=_original(original),
            matched_words=_matched_words(question.title, stems, language),
            reasons=scores.reasons(at) if request.explain and scores.reasons else None,
            attention=tuple(scores.attention(at)) if request.explain and scores.attention else None,
            created=question.created,
            state="closed" if question.closed else "open",
            solved=question.solved,
            replies=replies.get(question.id, 0),
            passage=opening(answers[question.id])
            if question.id in answers
            else best_passage(
                forum.profiler.giveaways.boilerplate.strip_body(question.body), weights, language
            ),
            passage_from="answer" if question.id in answers else "question",
        )

    is_judged = scores.signals is not None
    return Matches(
        [match(questions[hit], ruling) for hit, ruling in shown.items()],
        model=request.model if isinstance(request.model, str) else ranker.name,
        verdict=verdict_of(rulings),
        calibrated=is_judged and judge.calibrated,
        cautious=is_judged and judge.is_cautious(query.form, request.setting),
    )


def matches_of_each(
    forum: Forum, questions: Sequence[Question], ranker: Ranker, request: Request
) -> dict[str, Matches]:
    """One that is stored under its id and title is answered as by `query --id`."""
    found = {}
    for batch in batched(track(questions, "Asking", len(questions)), _QUERIES_AT_ONCE):
        ids = [question.id for question in batch]
        with forum.snapshot():
            stored, entries = forum.store.questions(ids), forum.store.entries_by_id(ids)
        queries = new_queries(forum, [replace(question, id="") for question in batch])
        for question, query in zip(batch, queries, strict=True):
            is_stored = question.id in entries and stored[question.id].title == question.title
            own = as_stored(forum, query, entries[question.id]) if is_stored else query
            found[question.id] = matches(forum, own, ranker, request)
    return found


def relevances(forum: Forum, query: str, documents: Sequence[str]) -> list[float]:
    """The judge's similarity, where none is above a document that `fusion` ranks higher.

    Documents have no tags, dates or links, so the shipped weights rank them.
    """
    shortlist = Shortlist(_as_question(query), list(map(_as_question, documents)))
    [evidence] = evidence_of(forum.profiler, [shortlist])
    signals = signals_of(evidence, stored_fusion(forum).unrelated)
    scores = prior(forum.profiler.encoder is not None).scores(signals)
    order, similarities = scores.best(), stored_judge(forum).similarities(signals, "title")
    capped = np.empty(len(order))
    capped[order] = np.minimum.accumulate(similarities[order])
    # Strictly between 0 and 1, and equal only for documents that score the same.
    return list(map(float, (1 - 2 * _TIE) * capped + _TIE * sigmoid(scores.values / 10)))


def newest(forum: Forum, count: int | None, skip: int) -> list[str]:
    """The ids to sweep, oldest first."""
    for name, number in (("newest", count or 0), ("skip", skip)):
        counted(name, number, 0, 10**9)
    return forum.store.newest_ids(count, skip)[::-1]


def grouped(forum: Forum, proposals: Proposals) -> list[Duplicates]:
    """Leaves out the questions that were removed during the sweep."""
    ids = [*proposals, *(member for members in proposals.values() for member, _ in members)]
    stored = forum.store.questions(ids)
    return [
        Duplicates(
            keep=stored[keeper],
            duplicates=tuple((stored[q], ruling.probability or 0.0) for q, ruling in present),
            similarities={q: ruling.similarity for q, ruling in present},
        )
        for keeper, members in proposals.items()
        if keeper in stored and (present := [each for each in members if each[0] in stored])
    ]


def proposed(forum: Forum, pairs: Sequence[Pair]) -> list[Proposal]:
    """Leaves out the questions that were removed meanwhile."""
    originals = forum.history.as_of(NEVER).originals({pair.older for pair in pairs})
    ends = [question for pair in pairs for question in (pair.newer, pair.older)]
    stored = forum.store.questions([*ends, *originals.values()])
    return [
        Proposal(
            keep=stored[older],
            duplicate=stored[newer],
            probability=ruling.probability or 0.0,
            similarity=ruling.similarity,
            verdict=ruling.verdict,
            original=_original(stored.get(originals.get(older, ""))),
        )
        for newer, older, ruling in pairs
        if newer in stored and older in stored
    ]


def _original(question: Question | None) -> Original | None:
    return Original(question.id, question.title, question.url) if question else None


def _as_question(text: str) -> Question:
    first = _FIRST_SENTENCE.match(text)
    end = first.end() if first else 0
    return asked(text[:end].strip() or "-", text[end:], ())


def _matched_words(title: str, stems: set[str], language: Language) -> tuple[str, ...]:
    words = zip(language.words(title), language.stems(title), strict=True)
    return tuple(dict.fromkeys(word for word, stem in words if stem in stems))
