"""askalike through its public API, from the raw dump and the raw questions."""

from pathlib import Path

from askalike import Index
from benchmarks.measuring import median_ms, peak_mb, seconds
from benchmarks.speed.peers import read


def build(source, links, folder, encoder):
    return seconds(lambda: Index.build(source, folder, links=links, encoder=encoder))


def answer(folder, queries):
    """Time each test query as a new question, against the whole forum."""
    index = Index.open(folder)
    asked = [index.question(query["id"]) for query in read(Path(queries))]
    spent = median_ms(lambda q: index.related(q.title, q.body, q.tags), asked)
    return {"ms": spent, "memory": peak_mb()}
