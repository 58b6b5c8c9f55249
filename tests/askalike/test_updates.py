"""Adding, replacing, removing and rebuilding, on the embedded engine."""

import json
from dataclasses import replace
from datetime import datetime

import pytest

from askalike import AskalikeError, Index, Link, Question, Reply, UnknownQuestionError, update
from indexer.storage.folder import Folder
from tests.askalike import forums
from tests.askalike.forums import SIZE, cli, contents, found, question, word
from tests.sample_forum import forum_of

pytestmark = pytest.mark.usefixtures("quick_fits")

RETRIEVERS = ("engine", "embeddings", "fusion")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with forums.build(tmp_path_factory.mktemp("updates") / "index") as index:
        return index.path


def test_an_open_index_sees_each_change_of_another_process(index, tmp_path):
    def elsewhere(*arguments):
        assert forums.in_child(forums.command, *arguments, "--index", index.path) == 0

    def finders():
        return [model for model in RETRIEVERS if "40" in found(index, question(40).title, model)]

    assert finders() == []
    elsewhere("add", forums.saved(tmp_path / "new.jsonl", [question(40)]))
    assert finders() == list(RETRIEVERS)
    elsewhere("add", forums.saved(tmp_path / "edit.jsonl", [question(40, 1)]))
    assert (found(index, word(40)), found(index, word(40, 1))) == ([], ["40"])
    elsewhere("remove", "40")
    assert finders() == []
    elsewhere("index", forums.saved(tmp_path / "all.jsonl", [question(41)]), "--encoder", "none")
    assert found(index, "kitchen") == ["41"]


def test_questions_added_without_dates_keep_their_times_through_a_rebuild(index):
    index.add([replace(question(number), created=None) for number in range(99, 59, -1)])
    times = forum_of(index).store.times()
    index.rebuild()
    assert (forum_of(index).store.times(), index.info()["ordered_by"]) == (times, "dates")


def test_a_date_in_the_future_does_not_move_the_present(index):
    now = forum_of(index).now()
    index.add([replace(question(40), created=datetime(2999, 1, 1))])
    assert (forum_of(index).now(), found(index, word(40))) == (now, ["40"])


def test_adding_twice_is_the_same_as_once(index, tmp_path):
    source = forums.saved(tmp_path / "new.jsonl", [question(40), question(3, 1), question(4)])
    links = tmp_path / "links.csv"
    links.write_text("id,related_id,kind\n40,3,linked\n")

    def add():
        summary = json.loads(
            cli("add", source, "--links", links, "--index", index.path, "--json").stdout
        )
        return [summary[key] for key in ("added", "replaced", "unchanged", "links")]

    assert add() == [1, 1, 1, 1]
    once = forums.files(index.path)
    assert add() == [0, 0, 3, 0]
    assert forums.files(index.path) == once


def test_adding_is_one_commit_and_changes_no_other_file(index):
    def commits():
        return int.from_bytes(store.read_bytes()[24:28])  # SQLite's counter of changes.

    store = Folder(index.path).current() / "store.sqlite"
    before, count = forums.files(index.path), commits()
    index.add([question(40), question(3, 1), Link("40", "3")])
    assert {file for file, _ in forums.files(index.path).items() ^ before.items()} == {store}
    assert commits() == count + 1


def test_an_edit_keeps_its_links_and_its_date(index):
    index.add([replace(question(3, 1), created=None)])
    assert index.question("3") == question(3, 1)
    assert frozenset(("3", "23")) in contents(index.path)[1]


def test_removal_takes_the_links_the_reviews_and_the_stored_text(index):
    index.review("3", "4", duplicate=True)
    assert cli("remove", "3", "3", "--index", index.path).output == "Removed 1 question.\n"
    assert word(3).encode() not in (Folder(index.path).current() / "store.sqlite").read_bytes()
    index.add([question(3)])
    info = index.info()
    assert (info["links"]["duplicate"], info["reviews"]["duplicate"]) == (len(forums.LINKS) - 1, 0)


def test_removing_an_unknown_id_removes_nothing(index):
    before = forums.files(index.path)
    with pytest.raises(UnknownQuestionError, match="'99', so nothing was removed"):
        index.remove(["3", "99"])
    assert forums.files(index.path) == before


@pytest.mark.parametrize("command", [["add"], ["index", "--encoder", "none"]])
@pytest.mark.parametrize("bad", ['{"id": "41", "title": ', '{"id": "40", "title": "Clash"}'])
def test_bad_input_changes_nothing(index, tmp_path, monkeypatch, command, bad):
    monkeypatch.setattr(update, "CHANGES_AT_ONCE", 1)
    source = forums.saved(tmp_path / "new.jsonl", [question(3, 1), question(39), question(40)])
    source.write_text(source.read_text() + bad)
    before = forums.files(index.path)
    result = cli(*command, source, "--index", index.path)
    assert result.exit_code == 1
    assert "line 4" in result.output
    assert forums.files(index.path) == before


def test_links_may_join_questions_of_different_batches(index, monkeypatch):
    monkeypatch.setattr(update, "CHANGES_AT_ONCE", 2)
    summary = index.add([Link("40", "44"), *map(question, range(40, 45))])
    assert (summary.added, summary.links, index.check()) == (5, 1, [])


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["unlink"], "have no link"),
        (["reviews", "--withdraw"], "have no review"),
        (["reviews", "--duplicate"], "no question with the id"),
    ],
)
def test_an_id_that_was_typed_in_another_encoding_is_unknown(index, command, said):
    assert said in cli(*command, "caf\udce9", "1", "--index", index.path).output


def test_a_dry_run_explains_an_index_that_the_system_refuses(tmp_path):
    source = forums.saved(tmp_path / "new.jsonl", [question(40)])
    assert "too long" in cli("add", source, "--dry-run", "--index", tmp_path / ("x" * 300)).output


def test_asking_after_comments_leaves_an_index_with_no_site_public(index):
    for ask in (index.poll_reactions, index.stats, lambda: index.refresh("1")):
        with pytest.raises(AskalikeError, match="follows no site"):
            ask()
    assert not index.private


def test_rows_without_ids_replace_no_other_question(index):
    with pytest.raises(AskalikeError, match="has no ids"):
        index.add([{"title": "First row"}])
    assert index.question("1") == question(1)


def issues(repository, version=0):
    url = "https://github.com/{}/issues/{}".format
    return [replace(question(n, version), url=url(repository, n), created=None) for n in range(4)]


def test_another_sites_questions_replace_none_but_a_site_may_move(index):
    index.add(issues("owner/app"))
    before = forums.files(index.path)
    with pytest.raises(AskalikeError, match=r"owner/api/issues/0 would replace .*--prefix-ids"):
        index.add([question(40), *issues("owner/api", version=1)])
    assert forums.files(index.path) == before
    assert index.add([*issues("owner/renamed")[1:], issues("owner/renamed", 1)[0]]).replaced == 4


def test_authors_are_stored_and_stay_when_a_source_leaves_them_out(index):
    reply = Reply(question(41).created, "Less salt", author="bob")
    asked = replace(question(40), author="ann", staff=True, locked=True, replies=(reply,))
    index.add([asked])
    index.add([{"id": "40", "title": "Retitled"}])
    index.rebuild()
    stored = index.question("40")
    assert (stored, stored.replies) == (replace(asked, title="Retitled"), (reply,))


def test_every_change_is_logged_with_both_ends_of_a_pair(index):
    def logged(write):
        position = store.last_change()
        write()
        return {change.id for change in store.changes(position)}

    store, reply = forum_of(index).store, Reply(question(41).created, "Less salt")
    assert store.last_change() == 0
    assert logged(lambda: index.add([question(40), question(3, 1), question(4)])) == {"40", "3"}
    assert logged(lambda: index.add([replace(question(5), replies=(reply,))])) == {"5"}
    assert logged(lambda: index.add([Link("1", "2")])) == {"1", "2"}
    assert logged(lambda: index.review("6", "7", duplicate=True)) == {"6", "7"}
    assert logged(lambda: index.remove("6")) == {"6", "7", "26"}


def test_an_emptied_index_answers_and_fills_again(index):
    index.remove(map(str, range(SIZE)))
    assert [found(index, "kitchen", model) for model in RETRIEVERS] == [[], [], []]
    with pytest.raises(AskalikeError, match="no questions left"):
        index.rebuild()
    index.add([question(3), question(4)])
    assert [set(found(index, "kitchen", model)) for model in RETRIEVERS] == [{"3", "4"}] * 3


def test_info_advises_a_rebuild_once_a_fifth_has_changed(index):
    index.add(map(question, range(40, 40 + SIZE // 5)))
    assert "rebuild" not in cli("info", "--index", index.path).output
    index.add([question(3, 1)])
    assert "askalike rebuild" in cli("info", "--index", index.path).output
    index.rebuild()
    assert index.info()["changed_since_build"] == 0


def test_rebuild_keeps_changes_reviews_models_and_the_precision(index):
    index.add([question(40)], links=[Link("40", "1", "linked", question(41).created)])
    index.remove("5")
    index.review("1", "2", duplicate=False)
    index.train("svm-idf-20")
    index.train(precision=0.8)
    before, ranked = contents(index.path), index.related("burnt bread", model="svm-idf-20")
    assert cli("rebuild", "--index", index.path).exit_code == 0
    info = index.info()
    assert (contents(index.path), forums.leftovers(index.path)) == (before, set())
    assert (info["reviews"]["distinct"], info["fusion"]["precision"]) == (1, 0.8)
    assert index.related("burnt bread", model="svm-idf-20")[0].score == ranked[0].score


def test_rebuild_learns_the_words_that_came_after_the_build(index):
    index.add([Question("a", "Kombucha mould"), Question("b", "Kombucha fizz")])
    assert found(index, "kombucha", "embeddings") == []
    index.rebuild()
    assert set(found(index, "kombucha", "embeddings", k=2)) == {"a", "b"}


@pytest.mark.parametrize("name", ["Fragen für Köche 論壇", "50% #1?mode=ro"])
def test_any_folder_name_works_and_a_folder_can_be_moved(tmp_path, name):
    with forums.build(tmp_path / name / name) as index:
        index.add([question(40)])
    with Index.open(index.path.rename(tmp_path / f"{name}.moved")) as index:
        index.remove("3")
        assert (found(index, word(40), "fusion")[0], index.check()) == ("40", [])
