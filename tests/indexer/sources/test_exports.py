"""Small files in the shapes of real exports, each with the values that it must give."""

import shlex
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.indexer.sources.reading import read, refusal

EXPORTS = Path(__file__).with_name("exports")
FIRST, SECOND = datetime(2024, 3, 5, 10, 15, tzinfo=UTC), datetime(2024, 3, 20, 9, tzinfo=UTC)


def duplicates(result):
    return {frozenset((one, other)) for one, other, kind in result.pairs if kind == "duplicate"}


@pytest.mark.parametrize(
    ("name", "ids", "linked"),
    [
        ("redmine.csv", "4107 4093", True),
        ("gitlab_export.csv", "1 2", False),
        ("gitlab_api.json", "1", False),
        ("github_graphql.json", "7 8", False),
        ("gh_graphql_duplicateOf.json", "1 2", True),
        ("jira_french.csv", "CUI-1 CUI-2", True),
        ("jira_rss.xml", "KIT-1 KIT-2", True),
        ("bugzilla.xml", "1 2", True),
        ("planted_Posts.xml", "1", False),
        ("list.mbox", "1@list.example", False),
        ("stackoverflow", "1 2", True),
        ("stackoverflow/stackoverflow.com-Posts.7z", "1 2", True),
    ],
)
def test_an_export_gives_its_ids_bodies_dates_and_duplicates(name, ids, linked):
    result = read(EXPORTS / name)
    assert result.ids == ids.split()
    assert all(question.body and question.created for question in result.questions)
    assert duplicates(result) == ({frozenset(ids.split())} if linked else set())
    assert not result.tally.notes
    assert "files with no questions" not in result.tally.left_out


@pytest.mark.parametrize(
    "name", ["redmine.csv", "gitlab_export.csv", "jira_rss.xml", "bugzilla.xml"]
)
def test_an_export_gives_its_times_and_tags(name):
    first, second = sorted(read(EXPORTS / name).questions, key=lambda question: question.created)
    assert (first.created, second.created) == (FIRST, SECOND)
    assert "power" in first.tags


def test_jira_in_french_gives_its_months():
    assert [question.created for question in read(EXPORTS / "jira_french.csv").questions] == [
        datetime(2024, 2, 5, 19, 31, tzinfo=UTC),
        datetime(2024, 8, 20, 9, tzinfo=UTC),
    ]


def test_a_column_may_be_named_by_a_sign():
    result = read(EXPORTS / "redmine.csv", format="table", columns={"id": "#"})
    assert result.ids == ["4107", "4093"]


def test_github_gives_flattened_labels_and_a_discussions_category():
    assert read(EXPORTS / "github_flat.csv").question.tags == ("power",)
    assert {q.category for q in read(EXPORTS / "github_graphql.json").questions} == {"Q&A"}


def test_every_usual_wording_marks_a_duplicate():
    assert read(EXPORTS / "gh_phrases.json").pairs == [(n, "1", "duplicate") for n in "2345678"]


def test_duplicates_with_no_original_are_noted_unless_links_are_given(save):
    path = EXPORTS / "gh_closed_as_duplicate.json"
    (note,) = read(path).tally.notes
    assert "marks 1 question as a duplicate" in note
    assert "askalike sync" in note
    assert not read(path, links=[save("id,related_id\n2,1\n")]).tally.notes


def test_a_jira_search_with_only_ids_says_how_to_get_the_fields():
    message = refusal(EXPORTS / "jira_search_jql_default.json")
    assert "fields=*all" in message
    assert "--column" not in message


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("jira_adf.json", "Calling *args_list* fails, see BLOCKED ends Stack trace x = 1"),
        ("discourse_lightbox.json", "It fails."),
        ("example_submissions.zst", "First try. It was flat. Why?"),
        ("script.csv", "why does <script> not load? lots more text here"),
    ],
)
def test_a_body_is_its_writers_words(name, words):
    assert " ".join(read(EXPORTS / name).questions[-1].body.split()) == words


def test_a_thread_of_mail_is_a_question_with_replies():
    question = read(EXPORTS / "list.mbox").question
    assert (question.title, question.created) == ("Kettle trips the fuse", FIRST)
    assert [(r.created, r.body) for r in question.replies] == [(SECOND, "Try another socket.")]


def test_a_file_in_cp1252_names_the_flag_that_reads_it(save):
    path = save((EXPORTS / "jira_french.csv").read_text("utf-8").encode("cp1252"))
    assert "--encoding cp1252" in refusal(path)
    assert read(path, encoding="cp1252").ids == ["CUI-1", "CUI-2"]


ASKED, SETTLED = datetime(2023, 3, 14, 9, tzinfo=UTC), datetime(2023, 3, 16, 9, tzinfo=UTC)


def flags_in(*messages):
    words = shlex.split(" ".join(m[m.index("--column") : -1] for m in messages if "--column" in m))
    return dict(flag.split("=") for flag in words[1::2])


def test_a_servicenow_unload_gives_its_journal_and_true_states():
    result = read(EXPORTS / "servicenow_unload.xml", with_replies=True)
    reopened, solved = result.questions
    assert (reopened.closed, reopened.solved, solved.solved) == (None, False, True)
    replies = [(record.reply_to, record.item.body) for record in result.records if record.reply_to]
    assert replies == [("INC0020011", "Restart the spooler for now.")]


def test_linear_closes_at_the_time_of_completing_or_cancelling():
    assert [question.closed for question in read(EXPORTS / "linear.csv").questions] == [SETTLED] * 2


def test_jiras_feed_is_refused_with_the_export_to_use():
    assert "Jira's XML export" in refusal(EXPORTS / "jira_feed.xml", skip_bad=True)


def test_the_advice_on_a_table_in_portuguese_reads_all_of_it():
    path = EXPORTS / "mantis_pt.csv"
    columns = flags_in(refusal(path))
    columns |= flags_in(*read(path, columns=columns).tally.notes)
    assert columns == {
        "title": "Resumo",
        "id": "Núm",
        "created": "Data de Envio",
        "state": "Estado",
    }
    questions = read(path, columns=columns).questions
    assert [(bool(q.closed), q.solved) for q in questions] == [(True, True), (False, False)]


def test_a_nested_title_is_offered_and_the_fields_beside_it_are_read():
    path = EXPORTS / "phabricator.json"
    columns = flags_in(refusal(path))
    question = read(path, columns=columns).question
    assert (columns, question.created, question.solved) == ({"title": "fields.name"}, ASKED, True)


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("redmine_es.json", "solved", True),
        ("google_code.csv", "tags", ("Priority-Low", "Type-Defect", "Component-Prn")),
        ("faq.csv", "title", "How do I reset the printer?"),
        ("askbot.json", "created", ASKED),
        ("askbot.json", "body", "Jobs wait for ever once a jam is cleared."),
    ],
)
def test_a_field_is_found_under_a_rarer_name(name, field, value):
    assert getattr(read(EXPORTS / name).questions[0], field) == value
