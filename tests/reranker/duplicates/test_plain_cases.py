"""Repeats and near misses that anyone could judge at a glance, with the default settings."""

import json
import math
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from askalike import Index, Link, Question
from tests.sample_forum import QUESTIONS

INPUTS = Path(__file__).with_name("inputs")
NOW = datetime(2026, 1, 1, tzinfo=UTC)
KETTLE = Question(
    "kettle",
    "Kettle lid rattles at the boil",
    "The hinge has worked loose, and steam escapes around the rim and scalds my knuckles.",
    created=NOW,
)
FORM = """**Describe the bug**
A clear and concise description of what the bug is.

**To Reproduce**
Steps to reproduce the behavior:
1. Go to '...'
2. Click on '....'
3. Scroll down to '....'
4. See error

**Expected behavior**
A clear and concise description of what you expected to happen.

**Screenshots**
If applicable, add screenshots to help explain your problem."""
CASES = sorted(path.name.partition(".")[0] for path in INPUTS.glob("*.old.json"))


@pytest.fixture(scope="module")
def tracker(sample, tmp_path_factory):
    """The sample, with the older issue of each case."""
    with Index.open(shutil.copytree(sample.path, tmp_path_factory.mktemp("cases") / "i")) as index:
        index.add([INPUTS / f"{case}.old.json" for case in CASES], rebuild=False)
        index.add([Question("form", "Bug report", FORM)], rebuild=False)
        yield index


def hit_on(index, id, title, body=""):
    return next((hit for hit in index.related(title, body) if hit.id == id), None)


def asked(index, case):
    issue = json.loads((INPUTS / f"{case}.event.json").read_text())["issue"]
    [old] = json.loads((INPUTS / f"{case}.old.json").read_text())
    return index.related(issue["title"], issue["body"]), str(old["number"])


@pytest.mark.parametrize("case", ["empty", "auto_title", "url_differs", "negation"])
def test_a_near_miss_is_no_duplicate(tracker, case):
    assert asked(tracker, case)[0].verdict != "duplicate"


@pytest.mark.parametrize("case", ["url_same", "vague_title"])
def test_a_repeat_under_another_title_comes_first_and_is_shown(tracker, case):
    hits, old = asked(tracker, case)
    assert hits[0].id == old and hits[0].verdict != "nothing similar"


def test_the_bot_is_silent_on_an_empty_or_a_citing_issue_and_sends_nobody_to_a_fixed_one(tracker):
    empty, cited, fixed = (
        tracker.comment(INPUTS / f"{case}.event.json", dry_run=True)
        for case in ("empty", "cited", "fixed")
    )
    assert (empty.text, cited.text, "already cites" in cited.reason) == ("", "", True)
    assert "fixed earlier, and perhaps back" in fixed.text and "there" not in fixed.text


@pytest.mark.parametrize(("title", "body"), [("Bug", ""), ("Is coffee", ""), ("Bug report", FORM)])
def test_text_that_says_nothing_is_no_duplicate(tracker, title, body):
    assert tracker.related(title, body).verdict != "duplicate"


def test_every_question_of_the_sample_is_a_duplicate_of_its_copy(sample):
    answers = sample.related_to_each([replace(q, id=f"copy{q.id}") for q in QUESTIONS]).values()
    firsts = [(hits[0].id, hits[0].verdict) for hits in answers]
    assert firsts == [(question.id, "duplicate") for question in QUESTIONS]


@pytest.mark.parametrize("size", [1, 10])
@pytest.mark.parametrize("options", [{}, {"encoder": None}])
def test_a_tiny_forum_flags_copies_and_nothing_else(tmp_path, size, options):
    index = Index.build(QUESTIONS[:size], tmp_path / "index", **options)
    assert all(hit_on(index, q.id, q.title, q.body).duplicate for q in QUESTIONS[:size])
    assert index.related(KETTLE.title, KETTLE.body).verdict != "duplicate"


@pytest.mark.parametrize(
    ("title", "body"),
    [
        (KETTLE.title, KETTLE.body),
        ("Kettle cover clatters when boiling", KETTLE.body),
        ("Help needed", KETTLE.body),
    ],
)
def test_a_copy_is_a_duplicate_however_old_and_closed(sample_copy, title, body):
    long_ago = NOW - timedelta(days=9000)
    vague = [
        Question(f"v{n}", "Help needed", q.body, created=NOW) for n, q in enumerate(QUESTIONS[:14])
    ]
    sample_copy.add([replace(KETTLE, created=long_ago, closed=long_ago), *vague], rebuild=False)
    first = sample_copy.related(title, body)[0]
    assert (first.id, first.verdict) == (KETTLE.id, "duplicate")


def test_a_question_typed_into_the_body_is_shown(sample):
    hits = [hit_on(sample, q.id, "Help needed", q.title) for q in QUESTIONS[::10]]
    assert all(hit and hit.verdict != "nothing similar" for hit in hits)


@pytest.mark.parametrize("others", [0, 120])
def test_eighty_identical_reports_are_one_group(tmp_path, others):
    copies = [replace(KETTLE, id=f"k{n}", created=NOW + timedelta(hours=n)) for n in range(80)]
    index = Index.build([*QUESTIONS[:others], *copies], tmp_path / "index", encoder=None)
    [group] = [group for group in index.duplicates() if group.keep.id.startswith("k")]
    assert (group.keep.id, len(group.duplicates)) == ("k0", 79)


def test_a_known_duplicate_of_a_flagged_hit_shares_its_probability(sample_copy):
    other = Question("other", "Noisy top on a kettle", "It clatters.", created=NOW)
    sample_copy.add([KETTLE, other], links=[Link(KETTLE.id, other.id)], rebuild=False)
    first, second = sample_copy.related(KETTLE.title, KETTLE.body, explain=True)[:2]
    assert (first.id, second.id) == (KETTLE.id, other.id)
    assert first.probability == second.probability > 0.9
    assert second.probability_reasons["links.same_group"] > 0


def test_a_stored_question_was_never_asked_before_in_a_newer_one(sample_copy):
    again = replace(KETTLE, id="again", created=NOW + timedelta(days=1))
    sample_copy.add([KETTLE, again], rebuild=False)
    older, newer = (sample_copy.related_to(each.id) for each in (KETTLE, again))
    assert (older[0].id, older[0].verdict, older[0].duplicate) == (again.id, "related", False)
    assert (newer[0].id, newer.verdict) == (KETTLE.id, "duplicate")


def test_one_author_s_series_is_less_likely_than_a_stranger_s_repeat(sample_copy):
    sample_copy.add([replace(KETTLE, author="first")], rebuild=False)
    own, stranger, staff = (
        sample_copy.related("Kettle spout drips", "Steam escapes there too.", **who)[0].probability
        for who in ({"author": "First"}, {"author": "second"}, {"author": "second", "staff": True})
    )
    assert own < stranger > staff


@pytest.mark.parametrize("body", ["", QUESTIONS[5].body])
def test_the_reasons_account_for_the_score_and_for_the_probability(sample, body):
    for hit in sample.related("Grey liquid on my starter", body, explain=True):
        assert sum(hit.reasons.values()) == pytest.approx(hit.score, abs=1e-4)
        assert 1 / (1 + math.exp(-sum(hit.probability_reasons.values()))) == pytest.approx(
            hit.probability
        )
    # What no feature explains is the same for every hit, but for the bounded correction's bias.
    bases = [hit.probability_reasons["base"] for hit in sample.related("Rye", body, explain=True)]
    assert max(bases) - min(bases) < 2
