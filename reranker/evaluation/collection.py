"""Queries and graded judgements against an index, and BEIR's layout for both."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from indexer.batches import batched
from indexer.errors import AskalikeError
from indexer.progress import track
from indexer.records import Question
from indexer.retrievers.query import Query, new_queries, stored_queries
from indexer.storage.files import replacing
from indexer.storage.forum import Forum
from reranker.evaluation.experiment import Experiment, Run
from reranker.evaluation.run_files import escaped
from reranker.evaluation.systems import ranking_of, request_for, stage_notes
from reranker.gold import Gold
from reranker.rankers.interface import Ranker, Ranking, whole_text
from reranker.scoring import score

CORPUS, QUERIES, QRELS = "corpus.jsonl", "queries.jsonl", "qrels/test.tsv"
_BATCH = 256
_Graded = Mapping[str, Mapping[str, int]]


def beir_file(folder: Path, name: str) -> Path:
    """Compressed or not."""
    if found := sorted(path for path in folder.glob(f"{name}*") if path.is_file()):
        return found[0]
    raise AskalikeError(
        f"{folder} has no {name}. A collection has {CORPUS}, {QUERIES} and {QRELS}. "
        "For other files, build an index, and name them with --queries and --qrels."
    )


def namesakes(forum: Forum, queries: Mapping[str, Question], gold: _Graded) -> set[str]:
    """The queries that are judged against a question of their own id, with another text.

    Queries and questions are often each numbered from 1.
    """
    titles = forum.store.titles({query for query, hits in gold.items() if query in hits})
    return {query for query, title in titles.items() if title not in whole_text(queries[query])}


def run_collection(
    forum: Forum,
    queries: Mapping[str, Question],
    gold: _Graded,
    rankers: Mapping[str, Ranker],
    retriever: str | None,
    depth: int,
) -> Experiment:
    """Each query searches the whole index, but for the question that it is."""
    relevant = {hit for hits in gold.values() for hit in hits}
    if not (titles := forum.store.titles(relevant)):
        raise AskalikeError("The index holds no question that the qrels call relevant.")
    notes = stage_notes(retriever, depth)
    rankings: dict[str, list[Ranking]] = {name: [] for name in rankers}
    others = namesakes(forum, queries, gold)
    # A collection with no dates draws its queries from anywhere in its order.
    ageless = forum.store.metadata("clock") != "dates"
    for ids in batched(track(gold, "Asking", len(gold)), _BATCH):
        with forum.snapshot():
            asked = [replace(q, ageless=ageless) for q in _asked(forum, ids, queries, others)]
            for name, ranker in rankers.items():
                answers = score(forum, asked, request_for(ranker, retriever, depth))
                rankings[name] += map(ranking_of, answers)
    shown = {hit for each in rankings.values() for ranking in each for hit in ranking.ids}
    titles |= forum.store.titles(shown)
    if absent := len(relevant - titles.keys()):
        notes.append(f"{absent:,} relevant questions are not in the index, so none can find them.")
    if own := sum(query in hits for query, hits in gold.items()) - len(others):
        notes.append(f"The qrels call {own:,} queries relevant to themselves, which none may find.")
    if forum.store.links.counts().total() or forum.store.reviews.all():
        notes.append("The index has labels. Any that are also in the qrels flatter its models.")
    return Experiment(
        f"{len(gold):,} judged queries against {forum.store.count():,} questions.",
        "trec_eval",
        gold,
        {name: [Run(each, rankers[name].threshold)] for name, each in rankings.items()},
        titles | {query: queries[query].title for query in gold},
        notes,
    )


def _asked(
    forum: Forum, ids: Sequence[str], queries: Mapping[str, Question], others: set[str]
) -> Iterator[Query]:
    """One that is the stored question itself is asked as by `query --id`."""
    stored = forum.store.questions(ids)
    same = [query for query in ids if stored.get(query) == queries[query]]
    yield from map(Query.with_hindsight, stored_queries(forum, same))
    for query in new_queries(forum.profiler, [queries[id] for id in ids if id not in same]):
        is_own = query.question.id in stored and query.question.id not in others
        yield query.as_stored(forum.corpus) if is_own else query


def write_collection(forum: Forum, train: Gold, test: Gold, folder: Path) -> dict[str, int]:
    """The texts are those that our models see. A hit must have a lower `time` than its query."""
    times = forum.store.times()
    contents = {
        CORPUS: _lines(forum, list(times), times, as_queries=False),
        QUERIES: _lines(forum, [*train, *test], times, as_queries=True),
        "qrels/train.tsv": _qrels(train),
        QRELS: _qrels(test),
    }
    if taken := [name for name in contents if (folder / name).exists()]:
        raise AskalikeError(f"{folder / taken[0]} exists already. Give --out a new folder.")
    (folder / "qrels").mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for name, lines in contents.items():
            stack.enter_context(replacing(folder / name)).writelines(f"{line}\n" for line in lines)
    return {"questions": len(times), "training queries": len(train), "test queries": len(test)}


def _lines(
    forum: Forum, ids: Sequence[str], times: Mapping[str, int], as_queries: bool
) -> Iterator[str]:
    for batch in batched(ids, _BATCH):
        stored = forum.store.questions(batch)
        for question in (forum.profiler.leaks.hide(stored[q]) for q in batch if q in stored):
            created = question.created and question.created.isoformat()
            about = {"time": times[question.id], "created": created, "tags": question.tags}
            texts = {"title": question.title, "text": question.body}
            if as_queries:
                texts = {"text": whole_text(question).strip()}
            yield json.dumps({"_id": escaped(question.id), **texts, "metadata": about})


def _qrels(gold: Gold) -> Iterator[str]:
    yield "query-id\tcorpus-id\tscore"
    for query, hits in gold.items():
        yield from (f"{escaped(query)}\t{escaped(hit)}\t1" for hit in sorted(hits))
