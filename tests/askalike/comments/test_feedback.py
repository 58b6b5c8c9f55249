"""What people make of a comment becomes reviews and a record, at the next sync."""

import json
import shutil
from dataclasses import astuple

import pytest

from askalike import Index
from askalike.comments.markdown import MARK, CommentTemplate, Hit
from tests.askalike.comments.tracker import (
    LABEL,
    OLD_TITLE,
    REWORDED,
    UNRELATED,
    fill,
    is_withdrawn,
    labels,
    numbers_in,
    reviews,
    rewrite,
    writes,
)
from tests.askalike.forums import cli
from tests.askalike.syncing.mirror import Mirror
from tests.stand_in import Answer


class Project:
    """A synced tracker of five issues, where the bot says what a test tells it to."""

    def __init__(self, site, path):
        fill(site, 5)
        self.site, self.mirror = site, Mirror(site, path)
        self.mirror.sync()
        self.index = Index.open(path)

    def suggested(self, *listed):
        """A new issue's number, and its comment's key."""
        site, number = self.site, self.site.open(*REWORDED)
        nodes = [site.threads[each] for each in listed]
        hits = [
            Hit(id=str(n["number"]), number=str(n["number"]), title=n["title"], url=n["url"])
            for n in nodes
        ]
        site.label(number, LABEL)
        text = CommentTemplate().render(hits, "github", str(number), LABEL)
        return number, site.comment(number, text, site.login)

    def record(self):
        return astuple(self.index.stats().total)


@pytest.fixture
def project(github, tmp_path):
    made = Project(github, tmp_path / "index")
    with made.index:
        yield made


def test_each_kind_of_feedback_is_a_review_and_a_rejected_comment_is_withdrawn(github, project):
    site = github
    no, yes = {"1": False, "2": False}, {"1": True}
    cases = [
        (lambda n, key: site.react(key, "THUMBS_DOWN", "owner"), no),
        (lambda n, key: site.react(key, "THUMBS_DOWN", "private-member"), no),
        (lambda n, key: site.react(key, "THUMBS_DOWN", "asker"), no),
        (lambda n, key: site.unlabel(n, LABEL), no),
        (lambda n, key: site.react(key, "THUMBS_UP", "asker"), yes),
        (lambda n, key: site.close(n, duplicate_of=2), {"2": True}),
        (lambda n, key: site.comment(n, "Closing in favour of #1.", "owner"), yes),
        (lambda n, key: site.comment(n, "This is not a duplicate of #1.", "asker"), {"1": False}),
        (lambda n, key: site.close(n, duplicate_of=3), {"3": True}),
        (lambda n, key: site.react(key, "THUMBS_DOWN", "stranger"), {}),
        (lambda n, key: site.react(key, "THUMBS_UP", "stranger"), {}),
        (lambda n, key: site.react(key, "HEART", "owner"), {}),
        (lambda n, key: site.comment(n, "Not a duplicate of #1", "stranger"), {}),
        (lambda n, key: site.delete_comment(key), {}),
    ]
    made = [project.suggested(1, 2) for _ in cases]
    project.mirror.sync()
    for (act, _), (number, key) in zip(cases, made, strict=True):
        act(number, key)
    site.close(site.open(*UNRELATED), duplicate_of=4)
    project.mirror.sync()

    expected = {
        (str(number), other): verdict
        for (number, _), (_, verdicts) in zip(made, cases, strict=True)
        for other, verdict in verdicts.items()
    }
    assert reviews(project.index) == expected
    listed = [numbers_in("".join(site.comments(number)[:1])) for number, _ in made]
    assert listed == [*[[]] * 4, *[[1, 2]] * 3, [2], *[[1, 2]] * 5, []]
    assert [labels(site, number) for number, _ in made[:5]] == [*[[]] * 4, [LABEL]]
    assert project.record() == (14, 3, 5, 6, 2)

    site.requests.clear()
    fresh = Mirror(site, project.mirror.path.with_name("fresh"))
    fresh.sync()
    with Index.open(fresh.path) as index:
        assert (index.stats(), reviews(index)) == (project.index.stats(), expected)
    assert writes(site) == []


def test_staff_overrule_the_asker_and_a_closing_overrules_a_rejection(github, project):
    (first, one), (second, other) = project.suggested(1), project.suggested(1)
    github.react(one, "THUMBS_UP", "owner")
    github.react(one, "THUMBS_DOWN", "asker")
    github.unlabel(second, LABEL)
    project.mirror.sync()
    assert reviews(project.index) == {(str(first), "1"): True, (str(second), "1"): False}
    github.react(other, "THUMBS_UP", "owner")
    project.mirror.sync(full=True)
    assert project.record() == (2, 1, 1, 0, 0)
    github.close(second, duplicate_of=1)
    project.mirror.sync()
    assert set(reviews(project.index).values()) == {True} and project.record() == (2, 2, 0, 0, 0)


def test_a_rejection_lasts_but_a_thumbs_up_can_be_taken_back(github, project):
    (rejected, down), (confirmed, up) = project.suggested(1), project.suggested(1)
    github.react(down, "THUMBS_DOWN", "owner")
    github.react(up, "THUMBS_UP", "owner")
    project.mirror.sync()
    for number in (rejected, confirmed):
        github.threads[number]["comments"][0]["reactions"].clear()
    assert project.index.comment(rewrite(github, rejected, REWORDED)).action is None
    project.mirror.sync()
    assert reviews(project.index) == {(str(rejected), "1"): False}
    assert is_withdrawn(github.comments(rejected)[0])


def test_an_edit_does_not_change_a_list_that_has_had_its_answer(github, project):
    number, key = project.suggested(3)
    github.react(key, "THUMBS_UP", "asker")
    assert project.index.comment(rewrite(github, number, REWORDED)).action is None


def test_a_moderators_own_review_and_its_withdrawal_outlast_later_syncs(github, project):
    number, key = project.suggested(1, 2)
    github.react(key, "THUMBS_DOWN", "asker")
    project.mirror.sync()
    project.index.review(str(number), "1", duplicate=True)
    project.index.withdraw(str(number), "2")
    github.comment(number, "Any news?")
    project.mirror.sync(full=True)
    assert reviews(project.index) == {(str(number), "1"): True}


def test_a_deleted_issues_title_leaves_the_comments_but_an_unfetched_one_stays(github, project):
    (both, _), (alone, _) = project.suggested(1, 2), project.suggested(1)
    github.delete(1)
    partial = Mirror(github, project.mirror.path.with_name("partial"))
    partial.sync(limit=2)
    assert OLD_TITLE not in github.comments(both)[0] + github.comments(alone)[0]
    assert numbers_in(github.comments(both)[0]) == [2] and is_withdrawn(github.comments(alone)[0])
    assert (labels(github, both), labels(github, alone)) == ([LABEL], [])


def test_a_strangers_copy_of_a_comment_is_no_part_of_the_record(github, project):
    key = github.comment(3, f'{MARK}\n\n<!-- askalike {{"listed": ["1"]}} -->', "asker")
    github.react(key, "THUMBS_UP", "asker")
    project.mirror.sync()
    assert (reviews(project.index), project.index.stats().months) == ({}, {})


@pytest.mark.parametrize("why", ["told not to", "another account", "read only"])
def test_a_sync_that_may_not_edit_still_learns(github, project, why):
    number, key = project.suggested(1)
    github.react(key, "THUMBS_DOWN", "owner")
    if why == "another account":
        github.login = "owner"
    if why == "read only":
        github.before = lambda r: r.method == "PATCH" and Answer(403, {"message": "Not accessible"})
    summary = project.mirror.sync(edit_comments=why != "told not to")
    assert reviews(project.index) == {(str(number), "1"): False}
    assert numbers_in(github.comments(number)[0]) == [1]
    assert any("Not accessible" in note for note in summary.notes) == (why == "read only")


def test_an_idle_sync_asks_for_all_thumbs_in_one_more_request(github, project):
    github.tick(hours=1)
    project.mirror.sync()
    without_comments = project.mirror.requests()
    for _ in range(12):
        github.react(project.suggested(1)[1], "THUMBS_UP", "owner")
    for _ in range(2):
        github.tick(hours=1)
        project.mirror.sync()
    assert project.mirror.requests() == without_comments + 1


def test_stats_shows_months_and_new_thumbs_and_says_when_the_site_is_down(github, project, waits):
    path = project.mirror.path
    assert cli("stats", "--index", path).stdout == "The bot has posted no comments yet.\n"
    _, key = project.suggested(1)
    github.tick(days=31)
    project.suggested(2)
    project.mirror.sync()
    github.react(key, "THUMBS_DOWN", "owner")
    github.requests.clear()
    assert cli("stats", "--index", path).stdout == (
        "| Month   | Posted | Confirmed | Rejected | Unanswered | Missed |\n"
        "|---------|-------:|----------:|---------:|-----------:|-------:|\n"
        "| 2025-01 |      1 |         0 |        1 |          0 |      0 |\n"
        "| 2025-02 |      1 |         0 |        0 |          1 |      0 |\n"
        "| Total   |      2 |         0 |        1 |          1 |      0 |\n"
    )
    assert writes(github) == []
    github.before = lambda request: Answer(502)
    record = json.loads(cli("stats", "--index", path, "--json").stdout)
    assert record["total"]["unanswered"] == 2 and "as of the last sync" in record["notes"][0]


def test_stats_without_a_token_says_that_only_new_thumbs_are_missing(project, monkeypatch):
    project.suggested(1)
    project.mirror.sync()
    monkeypatch.delenv("GH_ENTERPRISE_TOKEN")
    record = project.index.stats()
    assert record.total.posted == 1 and "as of the last sync. For newer" in record.notes[0]


def test_stats_needs_a_synced_index(project, tmp_path):
    path = shutil.copytree(project.mirror.path, tmp_path / "copy")
    (path / "sources.json").unlink()
    result = cli("stats", "--index", path)
    assert result.exit_code == 1 and "follows no site" in result.stderr
