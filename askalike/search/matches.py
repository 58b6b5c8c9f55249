"""Scoring queries, and showing their hits as `Matches`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from askalike.results import Match, Matches, Original
from askalike.search.confirmation import Decisions, confirmed
from askalike.search.filters import Filter, narrowed
from askalike.search.questions import asked
from askalike.search.words import QueryWords
from indexer.batches import batched
from indexer.corpus.history import Past
from indexer.progress import track
from indexer.records import Question
from indexer.retrievers.query import Query, new_queries, stored_queries
from indexer.storage.columns import NEVER
from indexer.storage.forum import Forum
from indexer.text.passages import opening
from reranker.candidates import Candidates
from reranker.confirming import Plausible, plausible
from reranker.duplicates.confirm.settings import Confirm
from reranker.features import COLUMNS
from reranker.features.text_models import models_for
from reranker.models import shipped_models
from reranker.numerics import sigmoid
from reranker.rankers.fusion.pair_model import pair_features
from reranker.scoring import TOP, Hit, Request, Scored, score

_BATCH = 256
_TIE = 1e-3
_FIRST_SENTENCE = re.compile(r"\s*(.{1,200}?[.?!](?=\s)|.{0,200})")
# A query's matches and, if it passed the gate of `confirm`, what to ask the language model.
_Found = tuple[Matches, Plausible | None]


@dataclass(frozen=True)
class Search:
    """How to score, which hits may be shown, and what to say of them."""

    request: Request
    model: str
    filter: Filter
    explain: bool = False
    confirm: Confirm | None = None

    def new(self, forum: Forum, question: Question) -> Matches:
        queries = new_queries(forum.profiler, [question])
        with forum.snapshot():
            [found] = self._matches(forum, queries)
        return self._confirmed(forum, {"": found})[""]

    def stored(self, forum: Forum, id: str) -> Matches:
        """Among all other questions, older and newer."""
        with forum.snapshot():
            [query] = stored_queries(forum, [forum.store.question(id).id])
            [found] = self._matches(forum, [query.with_hindsight()])
        return self._confirmed(forum, {id: found})[id]

    def each(self, forum: Forum, questions: Sequence[Question]) -> dict[str, Matches]:
        """One that is stored under its id and title is taken for that question, perhaps edited."""
        found: dict[str, _Found] = {}
        for batch in batched(track(questions, "Asking", len(questions)), _BATCH):
            ids, queries = [q.id for q in batch], new_queries(forum.profiler, batch)
            with forum.snapshot():
                titles = forum.store.titles(ids)
                queries = [
                    query.as_stored(forum.corpus) if titles.get(q.id) == q.title else query
                    for q, query in zip(batch, queries, strict=True)
                ]
                found |= zip(ids, self._matches(forum, queries), strict=True)
        return self._confirmed(forum, found)

    def replayed(self, forum: Forum, ids: Sequence[str]) -> dict[str, Matches]:
        """Each stored question as it was first asked, with its hits as they were then."""
        found: dict[str, _Found] = {}
        for batch in batched(track(ids, "Asking", len(ids)), _BATCH):
            with forum.snapshot():
                queries = stored_queries(forum, batch)
                matches = self._matches(forum, queries)
            found |= zip((query.question.id for query in queries), matches, strict=True)
        return self._confirmed(forum, found)

    def _matches(self, forum: Forum, queries: Sequence[Query]) -> list[_Found]:
        narrow = narrowed(self.filter, forum)
        queries = [replace(query, scope=narrow(query.scope)) for query in queries]
        batch = score(forum, queries, self.request)
        k, setting = self.request.k, self.request.setting
        if not self.confirm:
            return [(self._shown(forum, scored, k), None) for scored in batch]
        # The language model may choose a hit beyond the first k.
        return [(self._shown(forum, s, max(k, TOP)), plausible(forum, s, setting)) for s in batch]

    def _confirmed(self, forum: Forum, found: Mapping[str, _Found]) -> dict[str, Matches]:
        """The last stage. It runs outside any snapshot, so a slow model keeps no writer waiting."""
        if not self.confirm:
            return {id: matches for id, (matches, _) in found.items()}
        asked = {id: question for id, (_, question) in found.items() if question}
        decisions = Decisions(forum, self.confirm, self.request.setting, asked)
        results = {
            id: confirmed(*each, decisions.made.get(id), self.request.k)
            for id, each in found.items()
            if id not in decisions.failures
        }
        decisions.raise_failures(results)
        return results

    def _shown(self, forum: Forum, scored: Scored, k: int) -> Matches:
        query, hits, corpus = scored.query, scored.hits[:k], forum.corpus
        rows = scored.candidates.rows[[hit.place for hit in hits]]
        past = Past(corpus, NEVER if query.hindsight else query.time, query.row)
        originals = past.originals(rows)
        original_ids = dict(zip(originals, corpus.ids(originals.values()), strict=True))
        questions = forum.store.questions([*(hit.id for hit in hits), *original_ids.values()])
        is_closed, (replies, _) = np.isfinite(past.days_closed(rows)), past.replies(rows)
        # No source says when an answer was accepted, so a replay shows none.
        replied = [hit.id for hit, count in zip(hits, replies, strict=True) if count]
        answers = forum.store.replies.accepted(replied) if replied and past.time == NEVER else {}
        models, ranker, words = (
            scored.models,
            self.request.ranker,
            QueryWords(query, forum.profiler),
        )
        is_classified = ranker is None or ranker.is_classified

        def match(hit: Hit, row: int, closed: bool, replies: int) -> Match:
            question = questions[hit.id]
            shown = Match(
                id=hit.id,
                title=question.title,
                url=question.url,
                score=hit.score,
                probability=hit.probability,
                duplicate=None if hit.probability is None else hit.verdict == "duplicate",
                verdict=hit.verdict,
                similarity=hit.similarity,
                original=original_of(questions.get(original_ids.get(row, ""))),
                matched_words=words.matched_in(question.title),
                created=question.created,
                state="closed" if closed else "open",
                solved=question.solved and (closed or past.time == NEVER),
                replies=replies,
                passage=opening(answers[hit.id]) if hit.id in answers else words.passage(question),
                passage_from="answer" if hit.id in answers else "question",
            )
            return _explained(shown, forum, scored, hit, is_classified) if self.explain else shown

        return Matches(
            map(match, hits, rows.tolist(), is_closed.tolist(), replies.tolist()),
            model=self.model,
            verdict=scored.verdict,
            calibrated=is_classified and models.calibrated,
            cautious=is_classified and models.is_cautious(query.form, self.request.setting),
        )


def original_of(question: Question | None) -> Original | None:
    return Original(question.id, question.title, question.url) if question else None


def relevances(forum: Forum, query: str, documents: Sequence[str]) -> list[float]:
    """Each document's similarity, lowered where need be to keep the order that `fusion` gives.

    Documents have no tags, dates or links, so the shipped weights rank them.
    """
    candidates = Candidates(_as_question(query), list(map(_as_question, documents)))
    [features] = pair_features(forum.profiler, [candidates])
    scores = shipped_models(forum).fusion.scores(features)
    order, capped = scores.best(), np.empty(len(documents))
    capped[order] = np.minimum.accumulate(features[order, COLUMNS["text.similarity"]])
    # Strictly between 0 and 1, and equal only for documents that score the same.
    return list(map(float, (1 - 2 * _TIE) * capped + _TIE * sigmoid(scores.values / 10)))


def _explained(match: Match, forum: Forum, scored: Scored, hit: Hit, is_classified: bool) -> Match:
    reasons, attention, parts = scored.scores.reasons, scored.scores.attention, None
    if is_classified and hit.probability:
        network = models_for(forum.profiler, scored.query.question).same_problem
        classifier = scored.models.classifier(scored.query.form)
        parts = classifier.reasons(hit.features, hit.lead, network)
        if (lift := hit.log_odds - sum(parts.values())) > 1e-6:
            parts["links.same_group"] = lift
    return replace(
        match,
        reasons=reasons(hit.place) if reasons else None,
        probability_reasons=parts,
        attention=tuple(attention(hit.place)) if attention else None,
    )


def _as_question(text: str) -> Question:
    first = _FIRST_SENTENCE.match(text)
    end = first.end() if first else 0
    return asked(text[:end].strip() or "-", text[end:], ())
