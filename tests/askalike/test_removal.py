"""What is removed leaves no word behind, and stays out."""

import shutil
import signal
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from askalike import AskalikeError, Index, Link, Question, Reply, UnknownQuestionError
from indexer import build, writer
from indexer.storage.database import Database
from indexer.text.vocabulary import terms_of
from tests.askalike import forums
from tests.askalike.forums import SIZE, cli, contents, found, question, word
from tests.askalike.test_writes_during_a_build import once_before
from tests.sample_forum import forum_of
from tests.stored import TINY_ENCODER

pytestmark = pytest.mark.usefixtures("quick_fits")

DAY = datetime(2021, 1, 1, tzinfo=UTC)
MODEL = "svm-avg-4"
SECRETS = ("zanzibar", "quokka", "marzipan", "xylophon", "wombat", "nightjar")
SECRET = Question(
    "secret",
    "Why is my Zanzibar bread burnt",
    "My kitchen quokka ate the quokka quokka quokka quokka marzipan.",
    ("xylophon",),
    question(15).created,
    "https://forum.example/t/wombat/99",
    replies=(Reply(DAY, "Ask the nightjar.", author="bob"),),
    author="Ocelot",
)
ANSWERED = replace(
    question(4),
    replies=(Reply(DAY, "Add pumpernickel.", author="ocelot"), Reply(DAY, "Stir.", author="bob")),
)
FORUM = [*(each for each in forums.questions() if each.id != "4"), ANSWERED, SECRET]


def traces(path, words=SECRETS):
    """The files that hold one of the words, or its term."""
    needles = [*(each.encode() for each in words), *(t.tobytes() for t in terms_of(words))]
    held = forums.files(path).items()
    return {file.name for file, data in held for n in needles if n in data or n in data.lower()}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("removal") / "index"
    with Index.build(FORUM, path, links=forums.LINKS, encoder=TINY_ENCODER) as index:
        index.add([Link("secret", "0")])
        index.review("secret", "1", duplicate=False)
        index.review("4", "1", duplicate=False)
        index.train(MODEL)
    assert {"store.sqlite", "words.safetensors", "values.json"} <= traces(path)
    return path


def test_no_file_holds_a_word_of_a_removed_question_and_other_answers_stay(index):
    def answers(index):
        asked = [("soggy pas", "fusion"), ("burnt bread", "engine"), ("burnt bread", MODEL)]
        return [index.related(text, model=model).to_dict() for text, model in asked]

    index.remove("secret", purge=False)
    before = answers(index)
    assert traces(index.path)
    Index.open(index.path).purge()
    assert (traces(index.path), index.check()) == (set(), [])
    assert answers(index) == answers(Index.open(index.path)) == before
    files = forums.files(index.path)
    index.purge()
    assert forums.files(index.path) == files


def test_its_vectors_are_gone_too(index):
    statement = "SELECT words FROM profiles WHERE id = 'secret'"
    vector = forum_of(index).store.database.value(statement)
    index.remove("secret")
    assert not [file for file, data in forums.files(index.path).items() if vector in data]
    forum = forum_of(index)
    with forum.snapshot():
        faiss = forum.corpus._indices["words"]._index
        assert (~faiss.reconstruct_n(0, faiss.ntotal).any(axis=1)).sum() == 1


def test_the_words_of_its_earlier_versions_go_too_also_after_a_rebuild(index):
    index.add([replace(SECRET, title="Redacted", body="", tags=(), url=None)])
    assert traces(index.path, ["quokka"])
    copy = Index.open(shutil.copytree(index.path, index.path.with_name("copy")))
    copy.rebuild()
    for each in (index, copy):
        assert cli("remove", "secret", "--index", each.path).output == "Removed 1 question.\n"
        assert traces(each.path) == set()


def test_the_last_questions_leave_neither_their_words_nor_their_form(tmp_path):
    form = "Zanzibar checklist\nQuokka version: {0}\nMarzipan size: {0}\nSoup {0}\nWombat said: {0}"
    questions = [
        Question(str(n), f"Nightjar {n}", form.format(n), url=f"https://xylophon.example/q/{n}")
        for n in range(6)
    ]
    with Index.build(questions, tmp_path / "index", encoder=None) as index:
        assert "words.json" in traces(index.path)
        index.remove(each.id for each in questions)
        assert (traces(index.path), index.check(), found(index, "soup")) == (set(), [], [])


def test_sqlite_keeps_no_copy_of_a_row_that_it_has_moved(tmp_path):
    questions = [Question(str(n), "Soup", f"w{n}x " * (5 + n * 37 % 140)) for n in range(600)]
    with Index.build(questions, tmp_path / "index", encoder=None) as index:
        doomed = [str(n * 271 % 600) for n in range(400)]
        index.remove(doomed)
        assert traces(index.path, [f"w{id}x" for id in doomed]) == set()


def die_purging(path):
    run = Database.all
    Database.all = lambda *given: forums.die() if given[1] == "VACUUM" else run(*given)
    Index.open(path).remove("secret")


def test_a_purge_that_was_killed_is_finished_by_the_same_command(index):
    assert forums.in_child(die_purging, index.path) == -signal.SIGKILL
    assert (found(index, "zanzibar"), index.check()) == ([], [])
    assert "no question with the id" in cli("remove", "secret", "--index", index.path).output
    assert (traces(index.path), index.check()) == (set(), [])


def test_a_purge_does_not_hide_damage(index):
    next(index.path.glob("*/corpus/bag.bin")).write_bytes(b"")
    with pytest.raises(AskalikeError, match=r"not yet erased.*askalike rebuild"):
        index.remove("secret")
    index.rebuild()
    assert (traces(index.path), index.check()) == (set(), [])


def test_what_is_removed_during_a_build_is_purged_from_the_new_index(index, monkeypatch):
    once_before(monkeypatch, build, "checksums", lambda: Index.open(index.path).remove("secret"))
    Index.build(FORUM, index.path).close()
    assert (traces(index.path), index.info()["questions"]) == (set(), SIZE)
    assert index.add(FORUM, prune=True).added == 0


def test_it_stays_out_until_it_is_added_by_name(index):
    index.remove("secret")
    index.rebuild()
    left_out = {"questions that were removed from the index": 1}
    assert Index.build(FORUM, index.path).summary.left_out == left_out
    assert index.add(FORUM, prune=True).left_out == left_out
    assert traces(index.path) == set()
    assert index.add([SECRET]).added == 1
    assert (index.add(FORUM, prune=True).left_out, found(index, "zanzibar")) == ({}, ["secret"])


def test_a_row_with_no_id_stays_out_by_its_text(tmp_path):
    rows = [{"title": title} for title in ("Sour", "Zanzibar", "Flat")]
    with Index.build(rows, tmp_path / "index", encoder=None) as index:
        index.remove("2")
        Index.build([{"title": "Salty"}, *rows], index.path).close()
        assert {q.title for q in contents(index.path)[0].values()} == {"Salty", "Sour", "Flat"}


def test_a_question_that_a_source_has_lost_may_return_to_its_reviews(index):
    with index._opened.writing() as forum:
        assert writer.drop(forum, ["secret", "unknown"]) == 1
    assert index.info()["waiting"]["reviews"] == 1
    assert index.add(FORUM, prune=True).added == 1
    assert index.info()["reviews"]["distinct"] == 2


def test_an_author_is_erased_for_good_also_once_the_site_forgets_the_name(index):
    def held():
        return [reply.body for reply in index.question("4").replies], found(index, "zanzibar")

    result = cli("remove", "--author", "@OCELOT", "--index", index.path)
    assert result.output == "Removed 1 question, and every reply, by @OCELOT.\n"
    assert (held(), index.check()) == ((["Stir."], []), [])
    assert traces(index.path, [*SECRETS, "ocelot", "pumpernickel"]) == set()
    assert [review.id for review in index.reviews()] == ["4"]
    index.rebuild()
    assert index.add([*FORUM, replace(question(50), author="ocelot")]).added == 0
    nameless = tuple(replace(reply, author=None) for reply in ANSWERED.replies)
    again = [*FORUM[:-2], replace(ANSWERED, replies=nameless), replace(SECRET, author=None)]
    assert index.add(again).added == 0
    Index.build(again, index.path).close()
    assert held() == (["Stir."], [])


def test_a_stored_question_goes_when_its_source_first_names_an_erased_author(index):
    index.remove(author="ann", ignore_missing=True)
    assert index.add([replace(question(3), author="ann")]).removed == 1
    assert found(index, word(3)) == []


def test_an_unknown_author_is_an_error_that_changes_nothing(index):
    before = forums.files(index.path)
    with pytest.raises(UnknownQuestionError, match="no question or reply by that author"):
        index.remove(author="nobody")
    for arguments in ([], ["3", "--author", "bob"], ["--author", " "]):
        assert "Give either" in cli("remove", *arguments, "--index", index.path).output
    assert forums.files(index.path) == before
