"""What a site keeps from its ordinary readers stays out of an index, unless it is asked for."""

import pytest

from tests.indexer.sources.reading import read

DAY = "2021-03-04T05:06:07Z"
BUG = "<bugzilla><bug><bug_id>1</bug_id><short_desc>x</short_desc>{}</bug></bugzilla>"
ITEM = "<rss><item><key>AB-1</key><summary>x</summary>{}</item></rss>"
SECRET = {"body": "Secret", "created": DAY}
TOPIC = {"id": 1, "title": "x", "fancy_title": "x"}
FIRST_POST = {"post_number": 1, "cooked": "So"}


def jira(**fields):
    return [{"key": "AB-1", "fields": {"summary": "x", **fields}}]


def topic(*posts, **fields):
    return TOPIC | {"post_stream": {"posts": list(posts)}} | fields


@pytest.mark.parametrize(
    "content",
    [
        jira(security={"id": "1", "name": "Staff"}),
        "Summary,Issue key,Security Level\nx,AB-1,Staff\n",
        "Zusammenfassung,Vorgangsschlüssel,Sicherheitsstufe\nx,AB-1,Intern\n",
        "key,fields.summary,fields.security.name\nAB-1,x,Staff\n",
        ITEM.format('<security id="1">Staff</security>'),
        BUG.format('<group id="2">security</group>'),
        {"bugs": [{"id": 1, "summary": "x", "creation_time": DAY, "groups": ["security"]}]},
        [{"iid": 1, "title": "x", "confidential": True}],
        "#,Tracker,Sujet,Privé\n1,Bug,x,Oui\n",
        [{"id": 1, "subject": "x", "via": {}, "is_public": False}],
        topic(FIRST_POST | {"hidden": True}),
        topic(FIRST_POST, archetype="private_message"),
        "Id,Summary,View Status\n1,x,private\n",
        [{"id": 1, "title": "x", "private": False, "confidential": "yes"}],
    ],
)
def test_a_restricted_question_is_left_out_and_counted(save, content):
    path = save(content)
    result = read(path)
    assert (result.questions, sum(result.tally.left_out.values())) == ([], 1)
    assert any("--include-restricted" in note for note in result.tally.notes)
    included = read(path, include_restricted=True)
    assert (result.tally.restricted, included.tally.left_out) == ({included.question.id}, {})


@pytest.mark.parametrize(
    "content",
    [
        jira(security=None),
        "Summary,Issue key,Security Level\nx,AB-1,\n",
        {"bugs": [{"id": 1, "summary": "x", "creation_time": DAY, "groups": []}]},
        "Bug ID,Summary,Group\n1,x,Printers\n",
        "id,title,private,public\n1,x,no,\n",
    ],
)
def test_an_empty_mark_restricts_nothing(save, content):
    assert len(read(save(content)).questions) == 1


def texts(result):
    items = [record.item for record in result.records]
    replies = [reply for question in result.questions for reply in question.replies]
    return " ".join(getattr(item, "body", "") for item in [*items, *replies])


PROPERTY = {"key": "sd.public.comment", "value": {"internal": True}}
PRIVATE = (
    f'<long_desc isprivate="1"><bug_when>{DAY}</bug_when><thetext>Secret</thetext></long_desc>'
)


@pytest.mark.parametrize(
    "content",
    [
        jira(comment={"comments": [SECRET | {"visibility": {"type": "role", "value": "Staff"}}]}),
        jira(comment={"comments": [SECRET | {"jsdPublic": False}]}),
        jira(comment={"comments": [SECRET | {"properties": [PROPERTY]}]}),
        ITEM.format(
            f'<comments><comment grouplevel="a" created="{DAY}">Secret</comment></comments>'
        ),
        jira(project={"projectTypeKey": "service_desk"}, comment={"comments": [SECRET]}),
        "Summary,Issue key,Project type,Comment\nx,AB-1,service_desk,04/Mar/21 5:06 AM;a;Secret\n",
        BUG.format(f"<long_desc/>{PRIVATE}"),
        BUG.format(PRIVATE),
        [
            {"id": 1, "summary": "x", "creation_time": DAY, "description": "Secret"}
            | {"comments": [{"text": "Secret", "time": DAY, "is_private": True}]}
        ],
        [{"iid": 1, "title": "x", "notes": [SECRET | {"internal": True}]}],
        [SECRET | {"noteable_iid": 1, "confidential": True}],
        [{"id": 1, "subject": "x", "via": {}, "comments": [SECRET | {"public": False}]}],
        topic(FIRST_POST, SECRET | {"post_number": 2, "post_type": 4}),
        topic(SECRET | {"post_number": 21}, archetype="private_message"),
        "number,short_description,comments_and_work_notes\n"
        'INC1,x,"2021-03-04 05:06:07 - ann (Arbeitsnotizen)\nSecret"\n',
        [{"title": "x", "replies": [SECRET | {"is_private": "true"}]}],
        f"comment_id,ticket_id,body,created,public\n7,1,Secret,{DAY},false\n",
    ],
)
def test_a_restricted_reply_is_left_out_and_counted(save, content):
    path = save(content)
    result = read(path, with_replies=True)
    assert "Secret" not in texts(result)
    assert result.tally.left_out["restricted replies"] == 1
    assert "Secret" in texts(read(path, with_replies=True, include_restricted=True))


@pytest.mark.parametrize("mark", [{"jsdPublic": True}, {"properties": []}])
def test_a_service_desks_public_comment_is_read(mark):
    desk = jira(project={"projectTypeKey": "service_desk"}, comment={"comments": [SECRET | mark]})
    assert read(desk).question.replies


def test_a_whisper_gives_no_link(save):
    link = {"url": "/t/2", "internal": True}
    whisper = SECRET | {"post_number": 2, "post_type": 4, "link_counts": [link]}
    assert not read(save(topic(FIRST_POST, whisper, details={"links": [link]}))).links
