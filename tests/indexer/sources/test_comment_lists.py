"""Comments and changes, in their question's row or in lists of their own."""

from datetime import UTC, datetime

import pytest

from indexer.records import Reply
from indexer.sources import Closing
from indexer.sources.files import json_text
from tests.indexer.sources.reading import read, refusal, set_json_chunk

MAY, JUNE, JULY = (datetime(2020, month, 1, tzinfo=UTC) for month in (5, 6, 7))
ISSUE = {"number": 5, "title": "x", "state": "open", "user": {"login": "asker"}}


def comment(login, body="Duplicate of #4", **more):
    address = "https://api.github.com/repos/o/r/issues/5"
    return {"issue_url": address, "body": body, "created_at": MAY, "user": {"login": login}} | more


def items(result, kind):
    return [(r.reply_to, r.item) for r in result.records if isinstance(r.item, kind)]


@pytest.mark.parametrize(
    ("issue", "comments", "counts"),
    [
        ({}, [comment("stranger", author_association="CONTRIBUTOR")], False),
        ({"user": None}, [comment("ghost")], False),
        ({}, [comment("asker")], True),
        ({}, [comment("keeper", author_association="MEMBER")], True),
        ({"state": "closed"}, [comment("stranger")], True),
        ({}, [comment("asker"), comment("stranger", "Not a duplicate of #4")], True),
        ({}, [comment("asker"), comment("asker", "Not a duplicate of #4")], False),
    ],
)
def test_a_comment_makes_a_duplicate_only_from_staff_or_the_asker_or_once_closed(
    issue, comments, counts
):
    issue = ISSUE | issue
    for sources in ([[issue | {"comments": comments}]], [[issue], comments], [comments, [issue]]):
        assert (("5", "4", "duplicate") in read(*sources).pairs) == counts


def test_a_strangers_claim_is_counted_and_only_links_the_two():
    for result in (read([ISSUE], [comment("stranger")]), read([comment("stranger")])):
        assert result.pairs == [("5", "4", "linked")]
        assert sum(result.tally.left_out.values()) == 1


def test_a_gitlab_export_knows_the_asker_by_id():
    issue = {"iid": 5, "title": "x", "state": "opened", "author_id": 7}
    for author, kind in ((7, "duplicate"), (8, "linked")):
        note = {"note": "Duplicate of #4", "author_id": author, "author": {"name": "Ann"}}
        assert read([issue | {"notes": [note]}]).pairs == [("5", "4", kind)]


def test_the_words_of_a_merge_on_an_open_zendesk_ticket_are_no_link():
    comments = [{"body": "So"}, {"body": "This request was closed and merged into request #4"}]
    assert not read(
        [{"id": 5, "subject": "x", "via": {}, "status": "open", "comments": comments}]
    ).links


ISSUES = [{"id": 1, "title": "x", "status": "closed"}]
COMMENTS = [{"id": 9, "issue": 1, "content": "Try", "created_on": "2020-05-01", "user": "bob"}]
LOGS = [
    {"issue": 1, "field": field, "changed_to": value, "created_on": f"2020-{day}"}
    for field, value, day in [
        ("status", "closed", "07-01"),
        ("status", "resolved", "04-01"),
        ("status", "open", "05-01"),
        ("title", "closed at last", "05-02"),
        ("status", "resolved", "06-01"),
    ]
]


@pytest.mark.parametrize("chunk", [7, json_text.CHUNK])
@pytest.mark.parametrize(
    "content",
    [
        {"comments": COMMENTS, "issues": ISSUES, "logs": LOGS},
        {"logs": LOGS, "threads": ISSUES, "comments": COMMENTS},
        {"title": "Our export", "issues": ISSUES, "logs": LOGS, "replies": COMMENTS},
    ],
)
def test_lists_beside_the_questions_give_replies_and_the_last_closing(
    save, monkeypatch, content, chunk
):
    set_json_chunk(monkeypatch, chunk)
    result = read(save(content), with_replies=True)
    assert items(result, Reply) == [("1", Reply(MAY, "Try", author="bob"))]
    assert items(result, Closing) == [(None, Closing("1", JUNE))]
    assert (result.ids, result.tally.notes, result.tally.left_out) == (["1"], [], {})


def test_a_questions_own_closing_time_stands():
    assert not items(read([ISSUES[0] | {"closed": JULY}], LOGS, with_replies=True), Closing)


@pytest.mark.parametrize("chunk", [7, json_text.CHUNK])
def test_a_list_that_names_no_questions_is_noted_and_never_read_as_links(save, monkeypatch, chunk):
    set_json_chunk(monkeypatch, chunk)
    result = read(save({"issues": ISSUES, "history": [{"from": 1, "to": 2}]}), with_replies=True)
    assert result.tally.notes == ["export (history) is not read. It has 'from', 'to'."]
    assert not result.links


def test_a_file_of_comments_is_known_by_its_name_and_unknown_questions_are_noted(save):
    table = "ticket_id,text,date\n1,Try,2020-05-01\n2,Lost,2020-05-01\n"
    save(table, "desk/comments.csv")
    save("id,subject\n1,x\n", "desk/tickets.csv")
    result = read("desk", with_replies=True)
    assert items(result, Reply)[0] == ("1", Reply(MAY, "Try"))
    assert "lacks 1 of the 2 questions" in result.tally.notes[0]
    assert "no column of titles" in refusal(save(table, "tickets.csv"))
    assert len(items(read("tickets.csv", format="comments", with_replies=True), Reply)) == 2


def test_a_table_of_links_may_have_a_column_of_comments(save):
    assert read(save("issue_id,duplicate_of,comment\n2,1,Seen twice\n")).pairs == [
        ("2", "1", "duplicate")
    ]


def test_servicenows_journal_may_come_before_its_incidents(save):
    entry = "element,element_id,sys_created_on,value\n"
    journal = save(f"{entry}comments,ab,2020-05-01,Try\ncomments,cd,2020-05-01,Lost\n", "journal")
    result = read(journal, save("number,short_description,sys_id\nINC1,x,ab\n"), with_replies=True)
    assert items(result, Reply) == [("INC1", Reply(MAY, "Try"))]
    assert result.tally.left_out == {"replies to no question": 1}
