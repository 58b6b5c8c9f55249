"""askalike, timed through its public API, from the raw dump and the raw questions."""

from pathlib import Path

from askalike import Evaluation, Index
from benchmarks.forums import foreign_titles
from benchmarks.measuring import median_ms, peak_mb, seconds
from benchmarks.speed.peers import read
from indexer.storage.folder import Folder
from indexer.storage.forum import Forum
from reranker.evaluation.replay import Replay, run_replay


def build(source, links, folder, encoder):
    return seconds(lambda: Index.build(source, folder, links=links, encoder=encoder))


def answer(folder, queries):
    """Time each test query as a new question, against the whole forum."""
    index = Index.open(folder)
    asked = [index.question(query["id"]) for query in read(Path(queries))]
    spent = median_ms(lambda q: index.related(q.title, q.body, q.tags), asked)
    return {"ms": spent, "memory": peak_mb()}


def replay(folder, forum):
    """What `evaluate` gives, by a model that has seen only the time before each query."""
    trial = run_replay(Forum.open(Folder(Path(folder))), Replay(foreign=foreign_titles(forum)))
    return Evaluation(trial).to_dict()["systems"]
