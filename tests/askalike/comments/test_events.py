import codecs
import json

import pytest

from askalike.comments.events import read_event, tracker_event
from tests.askalike.comments.tracker import OLD_TITLE, REWORDED
from tests.askalike.forums import cli
from tests.github_schemas import webhook_examples

ISSUE = {"number": 99, "title": REWORDED[0], "body": REWORDED[1]}


def dry_run(index, folder, content):
    (folder / "event.json").write_bytes(content)
    return cli("comment", "--event", folder / "event.json", "--index", index.path, "--dry-run")


def test_of_githubs_own_examples_only_an_opened_or_edited_issue_asks_for_a_comment():
    asking = set()
    for kind in ("issues", "issue_comment", "discussion", "discussion_comment", "pull_request"):
        for payload in webhook_examples(kind):
            event, about = read_event(payload), payload.get("issue") or payload.get("discussion")
            is_question = about and "pull_request" not in about
            assert event.id == (str(about["number"]) if is_question else None)
            if not event.silence:
                assert event.question.title == about["title"]
                asking.add((kind, payload["action"], event.is_edit))
    assert asking == {("issues", "opened", False), ("issues", "edited", True)}


@pytest.mark.parametrize("kind", ["ping", "push", "label", "star"])
def test_other_deliveries_name_no_question(kind):
    assert {tracker_event(payload, "").id for payload in webhook_examples(kind)} == {None}


@pytest.mark.parametrize(
    ("issue", "more", "reason"),
    [
        ({"user": {"login": "renovate[bot]"}}, {}, "A bot"),
        ({"user": {"login": "helper", "type": "Bot"}}, {}, "A bot"),
        ({"user": {"login": "gitea-actions", "id": -2}}, {}, "A bot"),
        ({}, {"sender": {"type": "Bot"}}, "A bot"),
        ({"pull_request": {}}, {}, "a pull request"),
        ({"locked": True}, {}, "locked"),
        ({"author_association": "MEMBER"}, {}, "Staff"),
        (
            {"parent_issue_url": "https://api.github.com/repos/owner/widget/issues/1"},
            {},
            "sub-issue",
        ),
        ({"state": "closed"}, {}, "closed"),
        ({}, {"action": "labeled"}, "neither opened nor edited"),
        (
            {"created_at": "2030-01-01T00:00:00Z", "updated_at": "2030-01-09T00:00:00Z"},
            {"action": "edited"},
            "over a week old",
        ),
    ],
)
def test_a_dry_run_prints_nothing_where_it_would_stay_silent(index, tmp_path, issue, more, reason):
    result = dry_run(index, tmp_path, json.dumps({"issue": ISSUE | issue} | more).encode())
    assert (result.exit_code, result.stdout) == (0, "")
    assert reason in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dry_run_prints_the_comment_and_asks_no_site(tracker, index, tmp_path, encoding):
    result = dry_run(index, tmp_path, codecs.encode(json.dumps({"issue": ISSUE}), encoding))
    assert f"- [#1 {OLD_TITLE}]({tracker.url}/issues/1) (fixed earlier," in result.stdout
    assert (result.stderr, tracker.requests) == ("", [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is not JSON"),
        (b'{"issue": \n{', "line 2"),
        (b"\xff\x00\xfe", "is not JSON"),
        (b"[" * 100_000, "is not JSON"),
        (b"[]", "not a JSON object"),
        (b'{"schedule": "17 3 * * *"}', 'has no "issue"'),
        (b'{"issue": 7}', "number is None"),
        (b'{"issue": {"number": "../7", "title": "a"}}', "number is '../7'"),
        (b'{"issue": {"number": 7}}', "title"),
        (b'{"issue": {"number": 7, "title": "", "body": null}}', "title"),
        (b'{"issue": {"number": 7, "title": "a", "created_at": "soon"}}', "soon"),
        (b'{"issue": {"number": 7, "title": "a", "updated_at": "soon"}}', "soon"),
        (b" " * (25 * 2**20 + 1), "over 25 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_event_fails_and_names_its_file_and_the_cause(index, tmp_path, content, cause):
    result = dry_run(index, tmp_path, content)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "event.json" in result.stderr and cause in result.stderr
    assert "--skip-bad" not in result.stderr
