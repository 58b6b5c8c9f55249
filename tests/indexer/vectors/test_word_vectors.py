import numpy as np
import pytest
from scipy.special import log_softmax

from askalike import AskalikeError, Index
from indexer.vectors import tuning
from indexer.vectors.unit import unit
from tests.sample_forum import QUESTIONS, forum_of


def test_the_tuning_gradient_is_the_slope_of_the_contrastive_loss():
    def loss(sums):
        titles, bodies = np.split(sums / np.linalg.norm(sums, axis=1, keepdims=True), 2)
        logits = titles @ bodies.T
        return -sum(np.trace(log_softmax(10 * logits, axis=axis)) for axis in (0, 1)) / 10

    sums, nudge = np.random.default_rng(0).normal(size=(2, 8, 5)) * [[[10]], [[1e-4]]]
    slope = (loss(sums + nudge) - loss(sums - nudge)) / 2
    assert (tuning._gradient(sums) * nudge).sum() == pytest.approx(slope, rel=1e-2)


def test_tuning_joins_a_titles_word_to_the_words_of_its_bodies(tmp_path):
    topics = range(20)
    questions = [{"title": f"topic{n}", "body": f"detail{n} other{n}"} for n in [*topics] * 3]
    questions += [{"title": f"detail{n}"} for n in topics]
    index = Index.build(questions, tmp_path / "index", encoder=None)
    for n in topics:
        found = [match.title for match in index.related(f"topic{n}", model="embeddings", k=4)]
        assert f"detail{n}" in found


def test_a_build_is_repeatable(tmp_path):
    one, other = (Index.build(QUESTIONS[:60], tmp_path / name, encoder=None) for name in "ab")
    assert one.related("sour espresso") == other.related("sour espresso")


def test_loaded_vectors_bring_their_synonyms(tmp_path):
    words = ["fridge", "cooler", *(f"word{n}" for n in range(30))]
    table = unit(np.random.default_rng(0).normal(size=(len(words), 12)))
    table[1] = table[0]
    lines = (f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, table, strict=True))
    (tmp_path / "glove.txt").write_text("".join(lines))
    questions = [{"title": word} for word in words * 2]
    index = Index.build(questions, tmp_path / "index", vectors=tmp_path / "glove.txt", encoder=None)
    assert forum_of(index).profiler.word_vectors.table.shape == (32, 12 + 192)
    assert index.related("fridge", model="embeddings")[2].title == "cooler"


def test_vectors_of_another_language_are_refused(tmp_path):
    (tmp_path / "glove.txt").write_text("brot 1 0\nkaffee 0 1\n")
    with pytest.raises(AskalikeError, match="none of this forum's words"):
        Index.build(QUESTIONS, tmp_path / "index", vectors=tmp_path / "glove.txt", encoder=None)
