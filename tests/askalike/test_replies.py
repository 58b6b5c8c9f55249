"""A question's replies and state: stored with it, updated in place, and shown with its hits."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from askalike import AskalikeError, Index, Question, Reply
from indexer.sources import Record
from indexer.storage.replies import ReplyTable
from tests.sample_forum import forum_of

pytestmark = pytest.mark.usefixtures("quick_fits")

POSTS = """<posts>
<row Id="5" PostTypeId="2" ParentId="2" CreationDate="2020-01-03" Body="Diacetyl." />
<row Id="1" PostTypeId="1" CreationDate="2020-01-01" Title="Odd taste" Body="" />
<row Id="2" PostTypeId="1" CreationDate="2020-01-01" Title="Odd taste" Body="" />
<row Id="3" PostTypeId="1" CreationDate="2020-01-02" Title="Diacetyl taste" Body="" />
<row Id="4" PostTypeId="1" CreationDate="2020-01-04" Title="Diacetyl taste" Body="" />
<row Id="6" PostTypeId="2" ParentId="99" CreationDate="2020-01-03" Body="Of a deleted question" />
</posts>"""


@pytest.fixture
def index(tmp_path):
    (tmp_path / "Posts.xml").write_text(POSTS)
    return Index.build(tmp_path / "Posts.xml", tmp_path / "index", encoder=None)


def test_a_replayed_query_sees_only_the_answers_written_before_it(index):
    answers = index.replay(["3", "4"]).values()
    assert [{hit.id: hit.replies for hit in hits}["2"] for hits in answers] == [0, 1]


def test_answers_outlast_a_rebuild_and_go_with_their_question(index, tmp_path):
    index.add(tmp_path / "Posts.xml")
    index.rebuild()
    assert (index.info()["answers"], index.check()) == (1, [])
    index.remove("2")
    assert index.info()["answers"] == 0
    index.add(tmp_path / "Posts.xml")
    assert index.info()["answers"] == 1


def test_check_names_a_damaged_answer(index):
    forum_of(index).store.database.all("UPDATE replies SET body = 'Diacetyl!'")
    assert "damaged text for 2" in index.check()[0]


def day(number):
    return datetime(2020, 2, number, tzinfo=UTC)


FULL = Question(
    *("9", "Escaping", "<p>Write &lt;b&gt;x&lt;/b&gt; or <code>*a*</code></p>", ("a, b",), day(1)),
    *("https://example.org/9", day(5), "Help", True),
    (Reply(day(2), "Try `*b*`"), Reply(day(2), "Or " + "long " * 1000 + "end", accepted=True)),
)


def whole(question):
    return question, question.replies


def test_markup_is_stripped_once_however_often_a_question_goes_round(index):
    index.add([FULL])
    stored = index.question("9")
    assert stored == replace(FULL, body="Write <b>x</b> or *a*")
    assert stored.replies == (Reply(day(2), "Try *b*"), FULL.replies[1])
    for again in (FULL, stored, replace(stored, plain=False), replace(stored, replies=())):
        assert index.add([again]).unchanged == 1
    index.rebuild()
    index.add([replace(stored, id="copy")])
    assert whole(index.question("9")) == whole(stored)
    assert whole(replace(index.question("copy"), id="9")) == whole(stored)


def test_a_closing_or_a_reply_updates_a_question_in_its_row(index):
    def shown():
        [hit] = [hit for hit in index.related("odd taste") if hit.id == "2"]
        return hit.state, hit.replies, hit.passage

    store, before = forum_of(index).store, index.question("2")
    places = store.places(["2"])
    closed = replace(before, closed=day(9), replies=(*before.replies, Reply(day(8), "Done", True)))
    assert index.add([closed]).replaced == 1
    assert (whole(index.question("2")), shown()) == (whole(closed), ("closed", 2, "Done"))
    assert index.add([before]).replaced == 1
    assert (shown(), store.places(["2"]), index.check()) == (("open", 1, ""), places, [])


def test_unstated_fields_keep_their_stored_values(index):
    index.add([FULL])
    stored = index.question("9")
    unstated = frozenset({"body", "tags", "url", "closed", "category", "solved", "replies"})
    index.add([Record(Question("9", "A new title"), "here", unstated=unstated)])
    assert whole(index.question("9")) == whole(replace(stored, title="A new title"))


def test_a_loose_reply_joins_those_of_the_same_time_and_an_edited_one_replaces_itself(
    index, tmp_path
):
    def bodies(posts):
        (tmp_path / "Posts.xml").write_text(posts)
        index.add(tmp_path / "Posts.xml")
        return [reply.body for reply in index.question("2").replies]

    assert bodies(POSTS.replace('"Diacetyl."', '"Butter."')) == ["Butter."]
    loose = '<row Id="7" PostTypeId="2" ParentId="2" CreationDate="2020-01-03" Body="Yeast." />'
    other = '<row Id="8" PostTypeId="1" CreationDate="2020-01-05" Title="Haze" Body="" />'
    for _ in range(2):
        assert bodies(f"<posts>{other}{loose}</posts>") == ["Butter.", "Yeast."]


def test_a_question_and_its_replies_are_stored_together_or_not_at_all(index, monkeypatch):
    def full_disk(*_):
        raise AskalikeError("The disk is full.")

    monkeypatch.setattr(ReplyTable, "insert", full_disk)
    with pytest.raises(AskalikeError, match="disk is full"):
        index.add([FULL])
    assert (index.info()["questions"], index.check()) == (4, [])


@pytest.mark.parametrize(
    "damage",
    ["replies SET accepted = 1 - accepted", "states SET closed = 7"],
)
def test_a_damaged_reply_or_state_is_mended_by_adding_its_question_again(index, damage):
    index.add([FULL])
    forum_of(index).store.database.all(f"UPDATE {damage} WHERE id = '9'")
    assert "damaged text for 9" in index.check()[0]
    assert (index.add([FULL]).replaced, index.check()) == (1, [])


def test_a_reply_without_a_date_is_refused_by_its_place(index):
    with pytest.raises(AskalikeError, match=r"record 1: .* Reply with a date"):
        index.add([replace(FULL, replies=(Reply(None, "When?"),))])
