"""Question n is asked on day n. `past(n)` is the forum just before that day."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from askalike import Index, Link, Reply, Review
from indexer.corpus.history import Past
from indexer.storage.columns import ALWAYS, time_of
from tests.askalike.forums import question
from tests.sample_forum import forum_of


def day(number):
    return question(number).created


def rows(*numbers):
    return np.array(numbers, np.int64)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    questions = [replace(question(n), author="Ann" if n % 10 == 0 else None) for n in range(30)]
    questions[1] = replace(questions[1], closed=day(12), replies=(Reply(day(3)), Reply(day(14))))
    questions[29] = replace(questions[29], created=datetime(2999, 1, 1, tzinfo=UTC))
    links = [
        *(Link("5", "2"), Link("8", "5", created=day(20))),
        *(Link("6", "3", "linked"), Link("6", "3", created=day(15))),
        *(Link("7", "4"), Review("7", "4", False, day(18)), Review("11", "9", True, day(22))),
    ]
    path = tmp_path_factory.mktemp("history") / "index"
    forum = forum_of(Index.build(questions + links, path, encoder=None))
    with forum.snapshot():
        yield forum.corpus


@pytest.fixture
def past(corpus):
    return lambda number, **rest: Past(corpus, time_of(day(number)), **rest)


def test_ages_count_back_from_the_newest_question_and_not_from_a_date_in_the_future(corpus, past):
    assert past(10).ages(rows(0, 9)).tolist() == [9, 0]
    assert Past(corpus).ages(rows(0, 28)).tolist() == [28, 0]
    assert past(10).time_of_newest(skipping=3) == time_of(day(6))
    assert past(10).time_of_newest(skipping=400) == ALWAYS


def test_a_question_is_open_until_it_was_closed(past):
    assert past(12).days_closed(rows(1)).tolist() == [np.inf]
    assert past(20).days_closed(rows(1, 2)).tolist() == [7, np.inf]


def test_only_earlier_replies_count(past):
    assert np.array(past(14).replies(rows(2, 1))).tolist() == [[0, 1], [11, 10]]
    assert np.array(past(20).replies(rows(2, 1))).tolist() == [[0, 2], [17, 5]]


def test_only_an_authors_earlier_questions_count(corpus, past):
    ann = int(corpus.metadata["author"][0])
    assert [past(n).questions_by(ann) for n in (0, 10, 11, 25)] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("row", "until", "before", "after"),
    [(2, 5, [], [5]), (5, 20, [2], [2, 8]), (3, 15, [], [6]), (4, 18, [7], []), (9, 22, [], [11])],
    ids=["undated", "dated", "first only linked", "rejected", "confirmed"],
)
def test_a_link_or_review_counts_from_its_date(past, row, until, before, after):
    assert sorted(past(until).duplicates([row])) == before
    assert sorted(past(until + 1).duplicates([row])) == after


def test_a_link_of_the_other_kind_is_known_as_such(past):
    assert np.array(past(10).links(rows(0, 3))).tolist() == [[1], [6], [False]]


def test_the_askers_own_links_are_hidden(past):
    assert not past(25, row=5).duplicates([2, 8])


def test_a_corrected_past_knows_of_later_rejections(past):
    assert not past(10, corrected=True).duplicates([4])
    assert [past(7, row=7, corrected=c).rejected().tolist() for c in (False, True)] == [[], [4]]


def test_the_original_is_the_oldest_of_the_whole_group(past):
    assert past(25).originals(rows(8, 5, 2, 0)) == {8: 2, 5: 2}
    assert past(10).originals(rows(8, 5)) == {5: 2}
