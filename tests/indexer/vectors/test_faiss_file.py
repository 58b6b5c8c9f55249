import faiss
import numpy as np
import pytest

from askalike import Index
from indexer.vectors import faiss_file
from indexer.vectors.faiss_file import MappedIndex, write_index
from indexer.vectors.unit import unit
from tests.sample_forum import QUESTIONS


def clustered(count, seed):
    centres = np.random.default_rng(0).normal(size=(80, 32))
    random = np.random.default_rng(seed)
    return unit(centres[random.integers(80, size=count)] + 0.7 * random.normal(size=(count, 32)))


def written(path, vectors):
    write_index(path, lambda: np.array_split(vectors, 1 + len(vectors) // 1000), len(vectors))
    return MappedIndex(path)


@pytest.mark.parametrize("rows", [range(6000), range(2000), range(5900, 6000)])
@pytest.mark.parametrize("largest_exact", [6000, 5999])
def test_the_nearest_among_some_rows_are_found_at_any_size(
    tmp_path, monkeypatch, largest_exact, rows
):
    monkeypatch.setattr(faiss_file, "LARGEST_EXACT", largest_exact)
    vectors = clustered(6000, seed=1)
    index = written(tmp_path / "vectörs.faiss", vectors)
    shared = 0
    for query in clustered(50, seed=2):
        found = {row for _, row in index.nearest(query, 10, rows)}
        assert found <= set(rows)
        shared += len(found & {rows[at] for at in np.argsort(-vectors[rows] @ query)[:10]})
    assert index.is_exact == (largest_exact == 6000)
    assert shared / 500 >= 0.95


@pytest.mark.parametrize("rows", [range(6000), range(1500, 4000), range(5500, 6000)])
@pytest.mark.parametrize("share", [0.01, 0.5])
def test_the_nearest_among_the_allowed_rows_are_found(tmp_path, monkeypatch, share, rows):
    monkeypatch.setattr(faiss_file, "LARGEST_EXACT", 1000)
    vectors = clustered(6000, seed=1)
    index = written(tmp_path / "vectors.faiss", vectors)
    # They lie to one side, as a topic does.
    allowed = vectors[:5990, 0] > np.quantile(vectors[:, 0], 1 - share)
    places = np.intersect1d(np.flatnonzero(allowed), rows)
    recalls = []
    for query in clustered(50, seed=2):
        found = {row for _, row in index.nearest(query, 10, rows, allowed)}
        exact = set(places[np.argsort(-vectors[places] @ query)[:10]])
        assert found <= set(places)
        assert len(found) == len(exact)
        recalls.append(len(found & exact) / len(exact))
    assert np.mean(recalls) >= 0.9


def test_three_vectors_give_at_most_three(tmp_path):
    vectors = clustered(3, seed=1)
    found = written(tmp_path / "few.faiss", vectors).nearest(vectors[2], 10, range(3))
    assert [row for _, row in found][:1] == [2]
    assert len(found) == 3


def test_an_approximate_index_follows_removals_and_additions(tmp_path, monkeypatch):
    monkeypatch.setattr(faiss_file, "LARGEST_EXACT", 100)
    index, first = Index.build(QUESTIONS, tmp_path / "index", encoder=None), QUESTIONS[0]

    def nearest():
        return [match.id for match in index.related(first.title, first.body, model="embeddings")]

    assert (index.info()["vector_search"], nearest()[0]) == ("approximate", first.id)
    index.remove(first.id)
    assert first.id not in nearest()
    assert len(nearest()) == 10
    index.add([first])
    assert nearest()[0] == first.id


def test_lists_that_are_written_piecemeal_are_the_file_that_faiss_would_write(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(faiss_file, "LARGEST_EXACT", 100)
    monkeypatch.setattr(faiss_file, "_WRITTEN_AT_ONCE", 2)
    vectors, path = clustered(5000, seed=1), tmp_path / "vectors.faiss"
    written(path, vectors)
    theirs = faiss.read_index(str(path))
    theirs.reset()
    for batch in np.array_split(vectors, 6):
        theirs.add(batch)
    assert faiss.serialize_index(theirs).tobytes() == path.read_bytes()
