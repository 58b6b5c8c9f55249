"""Each question has a time of its own, so that of any two one is the older."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from askalike import Index, Link, Question
from tests.askalike import forums
from tests.askalike.forums import question
from tests.sample_forum import forum_of

pytestmark = pytest.mark.usefixtures("quick_fits")

DAY = datetime(2020, 3, 1, tzinfo=UTC)


def on_one_day(*ids):
    return [Question(id, f"Kettle leaks from its spout {id}", created=DAY) for id in ids]


def order(index):
    times = forum_of(index).store.times()
    assert len(set(times.values())) == len(times)
    return list(times)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["10", "9", "100"], ["9", "10", "100"]),
        (["KEY-10", "KEY-9", "KEY-100"], ["KEY-9", "KEY-10", "KEY-100"]),
        (["pear", "10", "apple"], ["pear", "10", "apple"]),
    ],
)
def test_ids_or_else_rows_break_a_tie_in_a_build_and_in_add(tmp_path, given, expected):
    questions = on_one_day(*given)
    with Index.build(questions, tmp_path / "whole", encoder=None) as index:
        assert order(index) == expected
    with Index.build(questions[:1], tmp_path / "grown", encoder=None) as index:
        for each in questions[1:]:
            assert index.add([each], rebuild=False).added == 1
        assert (order(index), index.check()) == (expected, [])
        assert [index.question(each.id) for each in questions] == questions


def test_a_link_within_one_day_teaches_and_points_to_the_older_question(tmp_path):
    questions = [*forums.questions(), *on_one_day("52", "51")]
    with Index.build(
        questions, tmp_path / "index", links=[Link("51", "52")], encoder=None
    ) as index:
        assert index.info()["fusion"]["queries"] == 1
        originals = {m.id: m.original and m.original.id for m in index.related("Kettle leaks", k=2)}
        assert originals == {"51": None, "52": "51"}


def test_a_question_with_no_date_is_dated_now_in_a_dated_index(tmp_path):
    with forums.build(tmp_path / "index") as index:
        start = datetime.now(UTC)
        index.add([replace(question(40), created=None)])
        created = index.question("40").created
        assert start <= created <= datetime.now(UTC)
        assert [m.id for m in index.related("kitchen", filter={"since": start})] == ["40"]
        assert index.add([replace(question(40), created=None)]).unchanged == 1
