import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reranker.duplicates.classifier import REACH, Classifier, LabelledHits
from reranker.features import COLUMNS, NAMES, SIGNS, text_models, vector_of
from reranker.models import _shipped
from reranker.rankers.fusion.model import prior

TEXTS, AGE = COLUMNS["text.same_problem"], COLUMNS["age.log"]
ROWS = st.lists(st.floats(0, 1.5), min_size=len(NAMES), max_size=len(NAMES)).map(np.array)


@given(ROWS, ROWS, st.booleans(), st.booleans())
def test_more_alike_text_never_lowers_a_text_model(row, more, has_encoder, has_body):
    for network in text_models._shipped(has_encoder, has_body):
        columns = [COLUMNS[name] for name in network.inputs]
        assert SIGNS[columns].all()
        assert network((row + more * SIGNS)[columns]) >= network(row[columns]) - 1e-9


@given(ROWS, st.booleans())
def test_a_network_s_contributions_sum_to_its_output(row, has_body):
    network = text_models._shipped(True, has_body).same_problem
    row = row[[COLUMNS[name] for name in network.inputs]]
    assert network.contributions(row).sum() == pytest.approx(network(row) - network(0 * row))


@pytest.mark.parametrize("has_encoder", [True, False])
@pytest.mark.parametrize("has_bodies", [True, False])
def test_every_shipped_weight_has_its_feature_s_sign(has_encoder, has_bodies):
    models, fusion = _shipped(has_encoder), prior(has_encoder, has_bodies)
    weights = [fusion.weights, fusion.title_weights]
    for each in [*weights, *(classifier.weights for classifier in models.classifiers.values())]:
        assert set(each) <= set(NAMES) and (vector_of(each) * SIGNS >= 0).all()
        assert each["age.log"] < 0


@given(ROWS, st.floats(-1000, 1000))
def test_no_weight_moves_the_log_odds_far_from_what_the_texts_say(row, weight):
    classifier = Classifier(dict.fromkeys(NAMES, weight), weight, weight)
    [log_odds] = classifier.log_odds(row[None], np.ones(1))
    assert abs(log_odds - text_models.LOGIT_SCALE * row[TEXTS]) <= REACH + 1e-9


def drawn(link_rate, reviewed=False):
    """Hits whose truth follows the texts and the age, of which only a share is linked."""
    random, features = np.random.default_rng(0), np.zeros((20_000, len(NAMES)), np.float32)
    features[:, TEXTS], features[:, AGE] = random.normal(0, 1, 20_000), random.random(20_000)
    log_odds = text_models.LOGIT_SCALE * features[:, TEXTS] + 1 - 2 * features[:, AGE]
    labels = (random.logistic(size=20_000) < log_odds) & (random.random(20_000) < link_rate)
    return LabelledHits(
        features, np.zeros(20_000), labels, np.ones(20_000), np.full(20_000, reviewed)
    )


@pytest.mark.parametrize("link_rate", [1, 0.3])
def test_the_fit_finds_the_truth_whatever_share_of_duplicates_is_linked(link_rate):
    fitted = Classifier({}, 0, 0).fitted(drawn(link_rate), l2=1)
    assert fitted.weights["age.log"] == pytest.approx(-2, abs=0.4)
    assert fitted.bias == pytest.approx(1, abs=0.4)


def test_a_review_is_believed_where_a_missing_link_is_not():
    assert Classifier({}, 0, 0).fitted(drawn(0.3, reviewed=True), l2=1).bias < -2
