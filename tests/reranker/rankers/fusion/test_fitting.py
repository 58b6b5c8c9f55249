from datetime import datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest

from askalike import Index, Question
from indexer.retrievers.query import FORMS
from reranker.features import COLUMNS, NAMES
from reranker.rankers.fusion import listwise
from reranker.rankers.fusion.listwise import LabelledList
from reranker.rankers.fusion.model import Fusion, prior, prior_for

COSINE, AGE = COLUMNS["words.cosine"], COLUMNS["age.log"]
TRUTH = np.zeros(len(NAMES))
TRUTH[[COSINE, AGE]] = 3, -2


def drawn(count, truth=TRUTH):
    """Lists whose one relevant candidate is drawn from the softmax of known weights."""
    random = np.random.default_rng(0)
    features = random.normal(size=(count, 8, len(NAMES))).astype(np.float32) * (truth != 0)
    scores = features @ truth + random.gumbel(size=(count, 8))
    return [LabelledList(f, each == each.max()) for f, each in zip(features, scores, strict=True)]


def test_many_labels_recover_the_true_weights():
    assert listwise.fit(drawn(1500), 0 * TRUTH, 3) == pytest.approx(TRUTH, abs=0.4)


def test_twenty_labels_do_not_spoil_a_right_prior():
    assert listwise.fit(drawn(20), TRUTH, 3) == pytest.approx(TRUTH, abs=0.5)


def test_no_labels_leave_the_prior():
    assert listwise.fit([], TRUTH, 3).tolist() == TRUTH.tolist()


def test_no_labels_can_turn_a_weight_against_its_feature():
    assert listwise.fit(drawn(300, -TRUTH), TRUTH, 3).tolist() == [0] * len(NAMES)


@pytest.mark.parametrize(("reach", "least", "most"), [(10, 0.8, 1), (10_000, 0, 0.25)])
def test_time_matters_where_near_copies_follow_each_other_closely(
    tmp_path, monkeypatch, reach, least, most
):
    monkeypatch.setattr("reranker.fitting.SAMPLES", dict.fromkeys(FORMS, 3))
    random, titles = np.random.default_rng(0), []
    words = ["".join(random.choice(list("bcdfgklmnprt"), 7)) for _ in range(3000)]
    for at in range(600):
        copied = at > 20 and at % 3 == 0 and titles[at - random.integers(2, min(reach, at))]
        titles.append(copied or " ".join(random.choice(words, 5)))
    questions = [
        Question(str(at), title, created=datetime(2020, 1, 1) + timedelta(days=at))
        for at, title in enumerate(titles)
    ]
    index = Index.build(questions, tmp_path / "index", encoder=None)
    assert least <= index.info()["fusion"]["time_matters"] <= most


def test_a_stored_model_ignores_features_that_it_does_not_know():
    assert Fusion({"words.bm25": 2.0, "gone.feature": 9.0}, {}).vector().sum() == 2


def test_a_forum_with_no_bodies_leans_less_on_its_untuned_word_vectors():
    def share(weights):
        total = dict.fromkeys(("vectors", "encoder"), 0.0)
        for name, weight in weights.items():
            total[name.partition(".")[0]] = total.get(name.partition(".")[0], 0) + abs(weight)
        return total["vectors"] / total["encoder"]

    assert share(prior(True, has_bodies=False).weights) < share(prior(True).weights) / 2


def test_with_no_bodies_another_encoder_counts_half_as_much_as_the_default():
    def weights(is_default):
        encoder = SimpleNamespace(is_default=is_default)
        forum = SimpleNamespace(encoder=encoder, vocabulary=SimpleNamespace(has_bodies=False))
        return prior_for(forum).weights

    assert weights(False)["encoder.cosine"] == pytest.approx(weights(True)["encoder.cosine"] / 2)
