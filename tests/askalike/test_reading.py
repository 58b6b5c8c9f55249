"""What the readers hand on to an index, beyond questions, replies and links."""

from datetime import UTC, datetime

from askalike import Index
from tests.askalike.forums import cli
from tests.indexer.sources.test_exports import EXPORTS


def test_bitbuckets_lists_give_replies_a_duplicate_and_its_closing_time(tmp_path):
    with Index.build(EXPORTS / "bitbucket.json", tmp_path / "index", encoder=None) as index:
        assert [reply.body for reply in index.question("11").replies] == [
            "Restart the spooler for now."
        ]
        assert index.question("12").closed == datetime(2023, 3, 16, 10, tzinfo=UTC)
        assert index.info()["links"]["duplicate"] == 1
        assert not index.summary.left_out


def test_a_state_with_no_time_keeps_a_stored_closing_time(tmp_path):
    closed = datetime(2023, 2, 1, tzinfo=UTC)
    issues = [{"id": 1, "title": "Jam", "closed": closed}, {"id": 2, "title": "Leak"}]
    with Index.build(issues, tmp_path / "index", encoder=None) as index:
        done = [{"id": each["id"], "title": each["title"], "state": "closed"} for each in issues]
        assert (index.add(done).replaced, index.question("1").closed) == (1, closed)
        assert index.question("2").closed > closed


def test_a_dry_run_shows_what_came_in_other_lists():
    output = cli("index", EXPORTS / "bitbucket.json", "--dry-run").output
    assert "closed    2023-03-16 10:00:00+00:00\nreplies   1" in output


def test_add_removes_an_issue_that_has_become_restricted(tmp_path):
    issues = [{"id": 1, "title": "Jam"}, {"id": 2, "title": "Leak"}]
    with Index.build(issues, tmp_path / "index", encoder=None) as index:
        assert index.add([issues[1] | {"confidential": True}]).removed == 1
        assert "2" not in [hit.id for hit in index.related("Leak")]


def test_a_flag_includes_restricted_issues(tmp_path):
    path = tmp_path / "jira.csv"
    path.write_text("Summary,Issue key,Security Level\nJam,AB-1,\nLeak,AB-2,Staff\n")
    assert "1  issues with a security level" in cli("index", path, "--dry-run").output
    assert "Read 2 questions" in cli("index", path, "--dry-run", "--include-restricted").output
