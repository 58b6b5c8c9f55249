"""Moderators' verdicts can be listed and corrected, and outlast a new build."""

import csv
import json
from pathlib import Path

import pytest

from askalike import Index, Link, Review, ReviewConflictError
from tests.askalike import forums
from tests.askalike.forums import cli, contents, question
from tests.sample_forum import forum_of

pytestmark = pytest.mark.usefixtures("quick_fits")

NO_IDS = [Path(__file__).parent / "inputs" / f"noid_{age}.csv" for age in ("old", "new")]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with forums.build(tmp_path_factory.mktemp("reviews") / "index", language="german") as index:
        return index.path


def verdicts(index):
    return [(review.id, review.related_id, review.duplicate) for review in index.reviews()]


def test_the_command_lists_changes_and_withdraws(index):
    def reviews(*flags):
        return cli("reviews", "--index", index.path, *flags).output

    assert reviews() == "No pair has been reviewed.\n"
    reviews("--duplicate", 9, 10)
    reviews("--duplicate", 1, 2)
    reviews("--not-duplicate", 10, 9)
    assert json.loads(reviews("--json"))["reviews"] == [
        {"id": "10", "related_id": "9", "duplicate": False},
        {"id": "1", "related_id": "2", "duplicate": True},
    ]
    assert f"not a duplicate  10  {question(10).title}" in reviews()
    assert reviews("--withdraw", 9, 10) == "Withdrew the review.\n"
    assert reviews("--withdraw", 9, 10) == "9 and 10 have no review.\n"
    assert verdicts(index) == [("1", "2", True)]


def test_a_second_moderator_meets_the_first_ones_verdict_and_chooses(index):
    index.review("1", "2", duplicate=True, seen=None)
    [first] = index.reviews()
    index.review("2", "1", duplicate=True, seen=None)
    for contradict in (
        lambda: index.review("2", "1", duplicate=False, seen=None),
        lambda: index.review("2", "1", duplicate=False, seen=False),
        lambda: index.withdraw("2", "1", seen=False),
    ):
        with pytest.raises(ReviewConflictError, match="reviewed as duplicates") as conflict:
            contradict()
        assert index.reviews() == [conflict.value.review] == [first]
    index.review("2", "1", duplicate=False, seen=True)
    assert verdicts(index) == [("2", "1", False)]


def test_of_two_reviews_that_are_added_the_later_one_stands(index):
    index.review("1", "2", duplicate=True)
    long_ago = question(0).created
    index.add([Review("2", "1", False, long_ago), Review(3, "absent", False, long_ago)])
    assert verdicts(index) == [("1", "2", True), ("3", "absent", False)]


def test_a_link_can_be_removed_and_its_review_stays(index):
    index.add([Link("3", "23", "linked")])
    index.review("3", "23", duplicate=True)
    assert cli("unlink", 23, 3, "--index", index.path).output == "Removed the link.\n"
    assert not index.unlink("23", "3")
    assert frozenset(("3", "23")) not in contents(index.path)[1]
    assert (verdicts(index), index.check()) == ([("3", "23", True)], [])


def test_a_link_waits_for_its_question_also_through_a_rebuild(index):
    assert index.add([Link("1", "40", "linked")]).links == 0
    index.rebuild()
    assert (index.info()["links"]["linked"], index.info()["waiting"]["links"]) == (0, 1)
    assert "1 link, for a question that is not" in cli("info", "--index", index.path).output
    index.add([question(40)])
    assert (index.info()["links"]["linked"], index.info()["waiting"]["links"]) == (1, 0)


def test_indexing_the_old_dump_keeps_settings_and_reviews_and_says_what_it_drops(index, tmp_path):
    index.add([question(40), question(41), Link("40", "1")])
    index.review("40", "2", duplicate=True)
    dump = forums.saved(tmp_path / "dump.jsonl", [*forums.questions(), *forums.LINKS])
    output = cli("index", dump, "--index", index.path).output
    for note in (
        "Dropped 2 questions of the earlier index that the sources lack: 40, 41.",
        "Dropped 1 link of",
        "Kept 1 review of questions that are not indexed",
        "Kept from the earlier index: --language german, --encoder none.",
    ):
        assert note in output
    info = index.info()
    assert (info["language"], info["encoder"], info["reviews"]["duplicate"]) == ("german", None, 0)
    assert "40  (not indexed)" in cli("reviews", "--index", index.path).output
    index.add([question(40)])
    assert (index.info()["reviews"]["duplicate"], index.check()) == (1, [])
    output = cli("index", dump, "--index", index.path, "--language", "english").output
    assert (index.info()["language"], "--language" in output) == ("english", False)


def test_a_review_of_rows_without_ids_follows_its_questions_or_is_dropped_with_a_note(tmp_path):
    def reviewed_titles():
        ends = [(review.id, review.related_id) for review in index.reviews()]
        return [[index.question(end).title for end in pair] for pair in ends]

    index = Index.build(NO_IDS[0], tmp_path / "index", encoder=None)
    index.review("10", "40", duplicate=True)
    titles = reviewed_titles()
    notes = Index.build(NO_IDS[1], index.path).summary.notes
    assert reviewed_titles() == titles
    assert verdicts(index) != [("10", "40", True)]
    assert not any("Dropped" in note for note in notes)

    index.rebuild()
    with NO_IDS[1].open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["title"] != titles[0][0]]
    with_ids = [row | {"id": number} for number, row in enumerate(rows, 1)]
    notes = Index.build(with_ids, index.path).summary.notes
    assert index.reviews() == []
    assert any(note.startswith("Dropped 1 review of questions that have no id") for note in notes)


def test_a_damaged_review_is_found(index):
    index.review("1", "2", duplicate=True)
    forum_of(index).store.database.all("UPDATE reviews SET duplicate = 0 WHERE id = '1'")
    assert "damaged reviews" in index.check()[0]
