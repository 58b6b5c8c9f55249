import random
from datetime import datetime, timedelta

import numpy as np
import pytest

from askalike import AskalikeError, Index, Question
from reranker.duplicates.thresholds import FULL_SAMPLE, RATES, Setting, quantiles_of
from tests.sample_forum import LINKS, QUESTIONS

SHIPPED = [1, *np.linspace(0.9, 0.1, len(RATES) - 2), 0]


@pytest.mark.parametrize("rate", [1, 5, 10])
def test_the_threshold_holds_on_new_questions(rate):
    old, new = np.random.default_rng(0).beta(0.5, 5, (2, 20_000))
    threshold = Setting(rate).threshold(quantiles_of(old.tolist(), SHIPPED))
    assert 100 * np.mean(new > threshold) == pytest.approx(rate, rel=0.15)


def test_a_forum_full_of_unlinked_copies_still_flags_a_copy():
    quantiles = quantiles_of([0.9999] * 300 + [0.01] * 700, SHIPPED)
    assert [Setting(rate).threshold(quantiles) for rate in (0, 1, 5)] == [1, 0.999, 0.999]


def test_the_shipped_thresholds_give_way_as_the_sample_grows():
    sizes = 0, FULL_SAMPLE // 2, FULL_SAMPLE
    first, second, third = (Setting().threshold(quantiles_of([0.01] * n, SHIPPED)) for n in sizes)
    assert first == pytest.approx(Setting().threshold(SHIPPED), abs=0.02)
    assert first > second > third == 0.01


def test_the_shipped_thresholds_never_lower_those_of_a_small_forum():
    sample = np.linspace(0.91, 0.99, 60)
    assert np.sum(sample > Setting().threshold(quantiles_of(sample.tolist(), SHIPPED))) == 3


def test_a_small_forum_says_that_it_is_cautious(tmp_path, sample):
    index = Index.build(QUESTIONS[:30], tmp_path / "index", encoder=None)
    assert index.related(QUESTIONS[0].title).cautious
    assert not index.related(QUESTIONS[0].title, precision=0.5).cautious


def test_the_threshold_follows_a_forum_whose_questions_grow_more_alike(tmp_path):
    chance, count = random.Random(0), iter(range(10_000))

    def questions(size, vocabulary):
        words = [
            "".join(chr(98 + 2 * int(digit)) for digit in f"{n:04}") for n in range(vocabulary)
        ]
        return [
            Question(
                str(number),
                " ".join(chance.sample(words, 3)),
                " ".join(chance.sample(words, 4)),
                created=datetime(2020, 1, 1) + timedelta(hours=number),
            )
            for number, _ in zip(count, range(size), strict=False)
        ]

    def alarms():
        return sum(index.related(q.title, q.body)[0].duplicate for q in asked)

    index = Index.build(questions(20, 40) + questions(200, 2000), tmp_path / "index", encoder=None)
    asked = questions(100, 40)
    assert alarms() > 25
    index.add(questions(100, 40))
    assert alarms() < 25


@pytest.mark.usefixtures("quick_fits")
def test_a_choice_is_kept_through_a_new_build_until_another_is_made(tmp_path):
    def chosen():
        info = index.info()["fusion"]
        return info["false_alarms"], info["precision"]

    index = Index.build(QUESTIONS[:60], tmp_path / "index", encoder=None)
    index.train(false_alarms=2)
    index = Index.build(QUESTIONS[:90], index.path, links=LINKS)
    assert chosen()[0] == 2
    index.train(precision=0.8)
    index.rebuild()
    assert chosen() == (None, 0.8)


@pytest.mark.parametrize(
    "setting",
    [
        {"false_alarms": -1},
        {"false_alarms": 101},
        {"false_alarms": float("nan")},
        {"false_alarms": 5, "precision": 0.5},
    ],
)
def test_a_setting_that_makes_no_sense_is_refused(sample, setting):
    with pytest.raises(AskalikeError, match="false alarms"):
        sample.related("Sour espresso", **setting)
