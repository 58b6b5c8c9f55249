"""What became of a question: its state, its closing time and its replies."""

import json
from datetime import UTC, datetime, timedelta

import pandas
import pytest

from indexer.records import Link, Question, Reply
from tests.indexer.sources.reading import read, refusal
from tests.shared_data import shared

MAY, JUNE, JULY = (datetime(2020, month, 1, tzinfo=UTC) for month in (5, 6, 7))
OURS = "Duplicate of #4\n<!-- askalike: 4 -->"
THREAD = {
    "id": 1,
    "title": "One",
    "tags": ["t"],
    "closed": "2020-07-01",
    "category": "Billing",
    "replies": [
        {"created": "2020-06-01", "body": "**Try** this", "accepted": True},
        {"created": "2020-05-01", "body": "Same"},
    ],
}


def test_a_thread_is_the_same_from_dicts_json_tables_and_frames(save):
    frame = pandas.DataFrame([THREAD])
    flat = frame.assign(replies=json.dumps(THREAD["replies"]), tags="t")
    sources = [THREAD], save([THREAD]), frame, save(flat.to_csv(index=False), "flat")
    for source in (*sources, save(frame.to_parquet(), "parquet")):
        question = read(source).question
        assert question == Question(
            "1", "One", tags=("t",), closed=JULY, category="Billing", solved=True
        )
        assert question.replies == (Reply(MAY, "Same"), Reply(JUNE, "Try this", True))
        assert question.plain


def test_a_plain_row_is_not_stripped_again():
    row = THREAD | {"body": "<p>*a*</p>"}
    assert read([row]).question.body == "*a*"
    question = read([row | {"plain": True}]).question
    assert (question.body, question.replies[1].body) == ("<p>*a*</p>", "**Try** this")


def test_what_a_source_does_not_give_is_unstated():
    (record,) = read([{"id": 1, "title": "One", "state": "open", "comments": 3}]).records
    absent = {"body", "created", "url", "author", "staff", "locked"}
    assert record.unstated == absent | {"tags", "category", "solved", "replies"}
    assert read([THREAD]).records[0].unstated == absent


def test_a_category_is_the_tag_only_where_there_are_no_others():
    question = read([{"title": "One", "category": "Billing"}]).question
    assert (question.category, question.tags) == ("Billing", ("Billing",))


@pytest.mark.parametrize("cells", [{"closed": True}, {"closed": "Yes"}, {"status": "Resolved"}])
def test_a_closing_with_no_time_counts_from_the_day_it_is_read(cells):
    closed = read([{"title": "x", "created": MAY, "updated": JUNE} | cells]).question.closed
    assert timedelta() <= datetime.now(UTC) - closed < timedelta(days=1, minutes=1)


@pytest.mark.parametrize(
    "cells",
    [{"closed": None}, {"closed": "no"}, {"closed": 0}, {"state": "Reopened", "closed_on": JUNE}],
)
def test_an_open_question_has_no_closing_time(cells):
    assert read([{"title": "x"} | cells]).question.closed is None


@pytest.mark.parametrize(
    ("cells", "solved"),
    [
        ({"solved": "TRUE"}, True),
        ({"solved": "false"}, False),
        ({"solved": "Not solved"}, False),
        ({"AcceptedAnswerId": "12"}, True),
        ({"resolution": "Fixed"}, True),
        ({"resolution": "Won't Fix", "status": "Resolved"}, False),
        ({"stateReason": "NOT_PLANNED"}, False),
    ],
)
def test_solved_is_read_from_a_flag_an_answer_or_a_resolution(cells, solved):
    assert read([{"title": "x"} | cells]).question.solved is solved


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"closed": "soon"}, "'soon' is not a date"),
        ({"solved": "perhaps"}, "solved is 'perhaps'"),
        ({"replies": '[{"created": '}, "not valid JSON"),
        ({"replies": [[]]}, "a reply is a list"),
        ({"replies": [{"created": "soon"}]}, "'soon' is not a date"),
    ],
)
def test_a_bad_state_or_reply_is_refused(cells, cause):
    assert cause in refusal([{"title": "x"} | cells])


def test_a_reply_with_no_date_is_counted():
    result = read([{"title": "x", "replies": ["Same", {"body": "Fixed", "accepted": True}]}])
    assert (result.question.replies, result.question.solved) == ((), True)
    assert result.tally.left_out == {"replies with no date": 2}


def test_a_github_discussion_has_nested_replies_and_an_answer(save):
    nested = {"nodes": [{"body": "Thanks", "createdAt": "2020-06-01"}]}
    comments = [
        {"body": "Try", "createdAt": "2020-05-01", "isAnswer": True, "replies": nested},
        {"body": OURS, "createdAt": "2020-05-01"},
    ]
    node = {"id": "D_1", "number": 7, "title": "x", "category": {"name": "Q&A"}}
    node |= {"closed": True, "closedAt": "2020-07-01", "comments": {"nodes": comments}}
    node |= {"labels": {"edges": [{"node": {"name": "t"}}]}}
    result = read(save({"data": {"repository": {"id": "R_1", "discussions": {"nodes": [node]}}}}))
    assert result.question == Question(
        "7", "x", tags=("t",), closed=JULY, category="Q&A", solved=True
    )
    assert result.question.replies == (Reply(MAY, "Try", True), Reply(JUNE, "Thanks"))
    assert not result.links


def test_a_file_of_github_comments_gives_replies_but_not_our_own(save):
    comment = {"issue_url": "https://api.github.com/repos/o/r/issues/5", "created_at": "2020-05-01"}
    bodies = ["Same", OURS, "Duplicate of #3"]
    result = read(links=[save([comment | {"body": body} for body in bodies])], with_replies=True)
    assert result.links == [Link("5", "3", "duplicate", MAY)]
    replies = [record.item for record in result.records if not isinstance(record.item, Link)]
    assert [reply.body for reply in replies] == ["Same", "Duplicate of #3"]


def test_discourse_gives_public_replies_and_the_time_of_the_closing_notice(save):
    posts = [
        {"post_number": 1, "cooked": "<p>So</p>", "created_at": "2020-05-01"},
        {"post_number": 2, "cooked": "<p>Try</p>", "created_at": JUNE, "accepted_answer": True},
        {"post_number": 3, "cooked": "Whisper", "created_at": JUNE, "post_type": 4},
        {"post_number": 4, "cooked": "Ours", "raw": OURS, "created_at": JUNE}
        | {"link_counts": [{"url": "/t/4", "internal": True}]},
        {"post_number": 5, "created_at": JULY, "post_type": 3, "action_code": "closed.enabled"},
    ]
    topic = {"id": 1, "title": "x", "fancy_title": "x", "closed": True, "category_id": 4}
    result = read([topic | {"post_stream": {"posts": posts}}])
    assert result.question == Question(
        "1", "x", "So", closed=JULY, category="4", solved=True, locked=True
    )
    assert (result.question.replies, result.links) == ((Reply(JUNE, "Try", True),), [])
    assert {"body", "replies"} <= read([topic]).records[0].unstated


def test_jira_gives_its_resolution_date_and_public_comments():
    comments = [
        {"body": "*Same*", "created": "2020-06-01T00:00:00.000+0000"},
        {"body": "Internal", "created": JUNE, "jsdPublic": False},
    ]
    fields = {"summary": "x", "resolutiondate": JULY, "resolution": {"name": "Fixed"}}
    fields |= {"status": {"name": "Shipped", "statusCategory": {"key": "done"}}}
    fields |= {"project": {"key": "AB", "name": "Abacus"}, "comment": {"comments": comments}}
    question = read([{"key": "AB-1", "fields": fields}]).question
    assert question == Question("AB-1", "x", closed=JULY, category="Abacus", solved=True)
    assert question.replies == (Reply(JUNE, "Same"),)


def test_a_real_forum_gives_its_published_threads():
    questions = read(shared("forums/trac-jquery/questions.jsonl.gz")).questions
    assert sum(len(question.replies) for question in questions) == 38_088
    assert sum(question.closed is not None for question in questions) == 13_852


@pytest.mark.parametrize(
    ("cells", "closed"),
    [
        ({"status": "Done", "closed_at": None, "finished_on": JUNE}, JUNE),
        ({"closed": True, "Resolution time": 36000, "Date completed": "2020-06-01"}, JUNE),
        ({"Completed": JUNE}, JUNE),
        ({"created": "43952", "Completed": "43983"}, JUNE),
        ({"status": "In review", "Completed": JUNE}, None),
        ({"Completed": "50%"}, None),
    ],
)
def test_a_closing_time_is_found_in_any_column_that_is_named_for_one(cells, closed):
    assert read([{"title": "x"} | cells]).question.closed == closed


@pytest.mark.parametrize("key", ["locked", "is_locked", "discussion_locked"])
def test_a_question_may_be_locked(key):
    assert read([{"title": "x", key: True}]).question.locked
