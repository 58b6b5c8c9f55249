"""A Stack Exchange dump's answers help to rank their questions."""

import pytest

from askalike import Index
from reranker.retrieved import replayed
from tests.sample_forum import forum_of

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


def test_of_two_like_questions_the_one_whose_answer_fits_comes_first(index):
    assert [match.id for match in index.related("odd diacetyl taste") if match.id < "3"] == [
        "2",
        "1",
    ]


def test_a_replayed_query_sees_only_the_answers_written_before_it(index):
    [pools] = [batch.pools() for batch in replayed(forum_of(index), ["3", "4"], "")]
    assert [[question for question, _ in pool.answers] for pool in pools] == [[], ["2"]]


def test_answers_outlast_a_rebuild_and_go_with_their_question(index, tmp_path):
    index.add(tmp_path / "Posts.xml")
    index.rebuild()
    assert (index.info()["answers"], index.check()) == (1, [])
    index.remove("2")
    assert index.info()["answers"] == 0
    index.add(tmp_path / "Posts.xml")
    assert index.info()["answers"] == 1


def test_check_names_a_damaged_answer(index):
    forum_of(index).store.database.all("UPDATE answers SET body = 'Diacetyl!'")
    assert "damaged text for 2" in index.check()[0]
