"""Who wrote each question and reply, in every source that says."""

from datetime import UTC, datetime

import pandas
import pytest

from indexer.records import Question, Reply
from indexer.sources.formats import exported
from tests.indexer.sources.reading import read

DAY = "2021-03-04T05:06:07Z"
ISSUE = {"number": 1, "title": "Jam", "state": "open"}
# In each, ann asks and bob replies.
THREADS = {
    "table": [{"title": "Jam", "author": "ann", "replies": [{"date": DAY, "author": "bob"}]}],
    "github": [
        ISSUE
        | {
            "author": {"id": "U_1", "login": "ann", "name": "Ann A"},
            "comments": [{"createdAt": DAY, "user": {"login": "bob"}}],
        }
    ],
    "gitlab": [
        {
            "iid": 1,
            "title": "Jam",
            "author": {"name": "Ann A", "username": "ann"},
            "notes": [{"created_at": DAY, "author": {"username": "bob"}}],
        }
    ],
    "discourse": {
        "id": 1,
        "title": "Jam",
        "post_stream": {
            "posts": [
                {"post_number": 1, "username": "ann"},
                {"post_number": 2, "username": "bob", "created_at": DAY},
            ]
        },
    },
    "jira json": [
        {
            "key": "AB-1",
            "fields": {
                "summary": "Jam",
                "creator": {"name": "importer"},
                "reporter": {"name": "ann", "displayName": "Ann A"},
                "comment": {"comments": [{"created": DAY, "author": {"displayName": "bob"}}]},
            },
        }
    ],
    "jira csv": "Summary,Issue key,Reporter,Comment\nJam,AB-1,ann,04/Mar/21 5:06 AM;bob;Hi\n",
    "jira xml": "<rss><item><key>AB-1</key><summary>Jam</summary>"
    '<reporter username="ann">Ann A</reporter>'
    f'<comments><comment author="bob" created="{DAY}">Hi</comment></comments></item></rss>',
    "bugzilla": "<bugzilla><bug><bug_id>1</bug_id><short_desc>Jam</short_desc>"
    '<reporter name="Ann A">ann</reporter><long_desc><who>ann</who></long_desc>'
    f"<long_desc><who>bob</who><bug_when>{DAY}</bug_when></long_desc></bug></bugzilla>",
    "redmine": [
        {
            "id": 1,
            "subject": "Jam",
            "tracker": "Bug",
            "author": {"id": 5, "name": "ann"},
            "journals": [{"notes": "Hi", "created_on": DAY, "user": {"id": 6, "name": "bob"}}],
        }
    ],
    "servicenow": "number,short_description,caller_id,comments\n"
    'INC1,Jam,ann,"2021-03-04 05:06:07 - bob (Additional comments)\nHi"\n',
    "zendesk": [
        {
            "id": 1,
            "subject": "Jam",
            "via": {},
            "requester": {"id": "ann", "name": "Ann A"},
            "comments": [{"body": "Jam"}, {"author_id": "bob", "created_at": DAY}],
        }
    ],
    "mbox": "From x Thu Mar  4 05:06:07 2021\nFrom: Ann A <ANN>\nSubject: Jam\nMessage-ID: <1>\n\n"
    "From x Thu Mar  4 06:06:07 2021\nFrom: bob via Users <users@example.org>\n"
    "Subject: Re: Jam\nMessage-ID: <2>\n\nHi\n",
}


@pytest.mark.parametrize("name", THREADS)
def test_a_thread_gives_its_authors(save, name):
    result = read(save(THREADS[name]))
    assert result.tally.sources[0].format == name.split()[0]
    assert result.question.author == "ann"
    assert [reply.author for reply in result.question.replies] == ["bob"]


@pytest.mark.parametrize(
    "content",
    [
        f'<posts><row Id="1" PostTypeId="1" Title="Jam" OwnerUserId="7"/><row Id="2" ParentId="1" '
        f'PostTypeId="2" CreationDate="{DAY}" OwnerDisplayName="bob"/></posts>',
        [
            {"id": "1", "title": "Jam", "selftext": "", "author": "7"},
            {"parent_id": "t3_1", "link_id": "t3_1", "created_utc": 1.6e9, "author": "bob"},
        ],
    ],
)
def test_replies_in_rows_of_their_own_give_their_authors(save, content):
    records = read(save(content), with_replies=True).records
    assert [record.item.author for record in records] == ["7", "bob"]


@pytest.mark.parametrize(
    ("cells", "staff"),
    [
        ({"author_association": "MEMBER"}, True),
        ({"authorAssociation": "OWNER"}, True),
        ({"author_association": "CONTRIBUTOR"}, False),
        ({"staff": "yes"}, True),
        ({"staff": "Ann"}, False),
        ({"selftext": "", "distinguished": "moderator"}, True),
        ({"post_stream": {"posts": [{"moderator": True}]}}, True),
        ({"post_stream": {"posts": [{}, {"post_number": 2, "staff": True}]}}, False),
    ],
)
def test_staff_is_a_yes_or_a_role(cells, staff):
    assert read([{"id": 1, "title": "Jam"} | cells]).question.staff is staff


@pytest.mark.parametrize("cell", [None, "", "[deleted]", "Anonymous", {"login": "ghost"}, [], True])
def test_visitors_and_deleted_accounts_are_no_author(cell):
    assert read([{"title": "Jam", "author": cell}]).question.author is None


def test_the_authors_column_can_be_named_or_switched_off():
    frame = pandas.DataFrame({"title": ["Jam", "Ink"], "user": [7, None], "Kunde": ["a", "b"]})
    for columns, authors in [
        ({}, ["7", None]),
        ({"author": "Kunde"}, ["a", "b"]),
        ({"author": ""}, [None, None]),
    ]:
        assert [each.author for each in read(frame, columns=columns).questions] == authors


def test_questions_and_exports_keep_their_authors_as_given(save):
    replies = (Reply(datetime(2021, 3, 4, tzinfo=UTC), "Hi", author="guest"),)
    given = Question("1", "Jam", replies=replies, author="none", staff=True)
    for source in ([given], save(exported.question_cells(given, None))):
        assert (read(source).question, read(source).question.replies) == (given, replies)
