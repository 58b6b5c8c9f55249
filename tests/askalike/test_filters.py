"""Filters, what a hit says of its question, other first stages, and many queries at once."""

import json
from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

from askalike import AskalikeError, Filter, Index, Link, Question, Reply
from tests.askalike.forums import cli, place_on, question
from tests.fits import shortened_fits

NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)
ASKED = "Why is my bread burnt"


def with_state(number):
    return replace(
        question(number),
        category="Rare" if number % 50 == 7 else "Usual",
        closed=NOON if number % 2 else None,
        solved=number % 3 == 0,
    )


QUESTIONS = [with_state(number) for number in range(600)]
LINKS = [Link(str(number), str(number + 20)) for number in range(30)]
FILTERS = [
    (Filter(categories="rare"), lambda q: q.category == "Rare"),
    (Filter(tags=["SOUP", "pasta"]), lambda q: q.tags[0] in ("soup", "pasta")),
    (Filter(state="closed"), lambda q: q.closed),
    (Filter(state="open", solved=True), lambda q: q.solved and not q.closed),
    (Filter(solved=False), lambda q: not q.solved),
    (Filter(since="2020-01-04", before=date(2020, 1, 9)), lambda q: 3 <= int(q.id) < 8),
    (Filter(not_ids=[*range(0, 600, 20), "absent"]), lambda q: int(q.id) % 20),
    (Filter(categories="none such"), lambda q: False),
]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """Some questions are in the corpus's files, and some were added since."""
    path = tmp_path_factory.mktemp("filters") / "forum.index"
    with shortened_fits():
        index = Index.build(QUESTIONS[:500], path, links=LINKS, encoder=None)
        index.add(QUESTIONS[500:])
    with index:
        yield index


def ids(matches):
    return [match.id for match in matches]


def assert_exact(index, model, wanted, passes):
    everything = index.related(ASKED, model=model, k=1000)
    expected = [match for match in everything if passes(QUESTIONS[int(match.id)])][:10]
    found = index.related(ASKED, model=model, filter=wanted)
    assert [m.score for m in found] == pytest.approx([m.score for m in expected], abs=1e-5)
    assert all(passes(QUESTIONS[int(match.id)]) for match in found)


@pytest.mark.parametrize("model", ["engine", "embeddings"])
@pytest.mark.parametrize(("wanted", "passes"), FILTERS)
def test_a_filter_gives_the_best_of_those_that_pass(index, model, wanted, passes):
    assert_exact(index, model, wanted, passes)


@pytest.mark.usefixtures("quick_fits")
def test_a_server_filters_alike(server_url, tmp_path):
    with (
        place_on(server_url) as server,
        Index.build(QUESTIONS, tmp_path / "s.index", encoder=None, elasticsearch=server) as index,
    ):
        for wanted, passes in FILTERS:
            assert_exact(index, "engine", wanted, passes)


@pytest.mark.parametrize(("wanted", "passes"), FILTERS)
def test_nothing_enters_the_pool_past_a_filter_and_the_list_fills(index, wanted, passes):
    passing = {each.id for each in QUESTIONS if passes(each)}
    assert set(ids(index.related(ASKED, filter=wanted, k=1000))) <= passing
    assert len(index.related(ASKED, filter=wanted)) == min(10, len(passing))


def test_a_stored_question_passes_no_filter_to_find_itself(index):
    found = ids(index.related_to("7", filter={"categories": ["Rare"]}, k=100))
    assert sorted(map(int, found)) == list(range(57, 600, 50))


def test_a_filter_sees_a_change_at_once(tmp_path):
    with Index.build(QUESTIONS[:4], tmp_path / "small.index", encoder=None) as index:
        assert set(ids(index.related(ASKED, filter={"state": "closed"}))) == {"1", "3"}
        index.add([replace(QUESTIONS[0], closed=NOON), replace(QUESTIONS[1], title="Burnt toast")])
        index.remove("3")
        assert set(ids(index.related(ASKED, filter={"state": "closed"}))) == {"0", "1"}


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ({"tag": "a"}, "no 'tag'. Use categories"),
        ({"state": "done"}, "open or closed"),
        ({"solved": "no"}, "True or False"),
        ({"since": "soon"}, "since: 'soon' is not a date"),
        ({"before": "03/04/2021"}, "before: '03/04/2021' may have the day or the month"),
        ({"since": "2022", "before": "2021"}, "No date is both"),
        ({"not_ids": range(1001)}, "1,000"),
    ],
)
def test_a_filter_that_makes_no_sense_is_refused(index, wanted, cause):
    with pytest.raises(AskalikeError, match=cause):
        index.related(ASKED, filter=wanted)


def test_the_command_line_has_every_filter(index):
    flags = "--category usual --with-tag bread --with-tag soup --state OPEN --solved --exclude 30"
    flags += " --since 2020-01-02 --before 2020-04-01 --json"
    printed = json.loads(cli("query", ASKED, "--index", index.path, *flags.split()).stdout)
    assert {hit["id"] for hit in printed["results"]} == {"24", "54", "60", "84", "90"}
    assert "filter" in cli("query", ASKED, "--index", index.path, "--category", "x").stdout


def test_a_hit_says_what_became_of_its_question(tmp_path):
    filler = "I have had this oven for years. " * 20
    replies = (Reply(NOON, "Same here."), Reply(NOON, "Lower the rack.", accepted=True))
    questions = [
        Question("1", "Burnt bread", filler, (), NOON, closed=NOON, solved=True, replies=replies),
        Question("2", "Oven trouble", f"{filler}The bread is burnt below. {filler}", (), NOON),
    ]
    with Index.build(questions, tmp_path / "two.index", encoder=None) as index:
        solved, unsolved = (hit.to_dict() for hit in index.related("burnt bread", model="engine"))
    assert (
        solved.items()
        >= {
            "created": "2024-05-01T12:00:00Z",
            "state": "closed",
            "solved": True,
            "replies": 2,
            "passage": "Lower the rack.",
            "passage_from": "answer",
        }.items()
    )
    assert (unsolved["state"], unsolved["solved"], unsolved["replies"]) == ("open", False, 0)
    assert unsolved["passage"].startswith("… The bread is burnt below. I have")
    printed = cli("query", "burnt bread", "--index", index.path).stdout
    assert "2024-05-01, closed, solved, 2 replies" in printed
    assert "Answer: Lower the rack." in printed


@pytest.mark.parametrize("retriever", ["engine", "embeddings"])
def test_any_model_reranks_the_first_hits_of_any_retriever(index, retriever):
    first = ids(index.related("soggy soup", model=retriever, k=15))
    found = index.related("soggy soup", retriever=retriever, depth=15, k=100)
    assert sorted(ids(found)) == sorted(first)
    assert found[0].probability is not None


def test_an_unknown_or_absent_retriever_is_refused(index):
    assert "Choose engine" in cli("query", "a", "--index", index.path, "--retriever", "x").stderr
    with pytest.raises(AskalikeError, match="no encoder"):
        index.related(ASKED, retriever="encoder")


def test_many_questions_get_the_answers_that_each_would_alone(index):
    titles = [ASKED, "salty chee", "bitter coffee"]
    answers = index.related_to_each(titles, k=3, filter={"state": "open"})
    assert list(answers) == ["1", "2", "3"]
    assert [*answers.values()] == [index.related(t, k=3, filter={"state": "open"}) for t in titles]


def test_a_file_of_queries_is_read_as_any_table_and_none_finds_itself(index, tmp_path):
    path = tmp_path / "queries.csv"
    path.write_text(f"ID;Title\n5;{QUESTIONS[5].title}\n6;q6v0x\n")
    flags = ("--queries", path, "--index", index.path, "--model", "engine")
    own, other = json.loads(cli("query", *flags, "--json").stdout)["queries"]
    assert own["id"] == "5"
    assert "5" not in [hit["id"] for hit in own["results"]]
    assert [hit["id"] for hit in other["results"]] == ["6"]
    path.write_text("id,title\n1,a\n1,b\n")
    assert "line 3: the id '1' is used twice" in cli("query", *flags).stderr
