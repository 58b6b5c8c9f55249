"""What is written while an index is built anew is accepted, and is in the new index."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from askalike import AskalikeError, Index, IndexBusyError, Link, Reply
from indexer import build
from indexer.previous import Previous
from tests.askalike import forums
from tests.askalike.forums import SIZE, contents, found, question, word

pytestmark = pytest.mark.usefixtures("quick_fits")

NOW = datetime(2021, 1, 1, tzinfo=UTC)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with forums.build(tmp_path_factory.mktemp("during") / "index") as index:
        index.review("5", "6", duplicate=True)
        index.review("7", "8", duplicate=True)
        return index.path


def once_before(monkeypatch, module, name, action):
    step = getattr(module, name)

    def interrupted(*arguments):
        monkeypatch.setattr(module, name, step)
        action()
        return step(*arguments)

    monkeypatch.setattr(module, name, interrupted)


def once_after(monkeypatch, module, name, action):
    step = getattr(module, name)

    def followed(*arguments):
        monkeypatch.setattr(module, name, step)
        step(*arguments)
        action()

    monkeypatch.setattr(module, name, followed)


def write_all_kinds(index):
    answered = replace(question(4), closed=NOW, replies=(Reply(NOW, "Less salt"),))
    index.add([question(40), question(41), question(3, 1), answered, Link("40", "1")])
    index.remove(["2", "41"])
    index.unlink("0", "20")
    index.review("5", "6", duplicate=False)
    index.review("40", "9", duplicate=True)
    index.withdraw("7", "8")
    index.train(false_alarms=2)


def state(index):
    whole = [index.question(id) for id in sorted(contents(index.path)[0])]
    dial = index.info()["fusion"]["false_alarms"]
    return contents(index.path), [each.replies for each in whole], index.reviews(), dial


@pytest.mark.parametrize("how", ["rebuild", "build"])
@pytest.mark.parametrize(
    "moment",
    [
        (once_before, build, "staged"),
        (once_before, build, "write_corpus"),
        (once_after, Previous, "catch_up"),
    ],
    ids=["before reading", "halfway", "at the last moment"],
)
def test_every_kind_of_write_is_carried_over(index, monkeypatch, how, moment):
    def write():
        with Index.open(index.path) as other:
            write_all_kinds(other)
            expected.append(state(other))

    expected, (once, *step), generation = [], moment, index._opened.folder.current()
    once(monkeypatch, *step, write)
    summary = index.rebuild() if how == "rebuild" else forums.build(index.path).summary
    assert index._opened.folder.current() != generation
    assert [state(index)] == expected
    assert [found(index, text) for text in (word(40), word(3, 1), word(3))] == [["40"], ["3"], []]
    assert (index.check(), forums.leftovers(index.path)) == ([], set())
    assert "Dropped" not in "".join(summary.notes)


def test_what_was_carried_over_and_then_undone_is_gone(index, monkeypatch):
    def write():
        index.add([question(40), Link("1", "2")])
        index.review("3", "4", duplicate=True)

    def undo():
        index.remove("40")
        index.unlink("1", "2")
        index.withdraw("3", "4")

    before = state(index)
    once_before(monkeypatch, build, "staged", write)
    once_after(monkeypatch, Previous, "catch_up", undo)
    index.rebuild()
    assert (state(index), index.check()) == (before, [])


def test_a_second_build_is_refused_and_growth_starts_none(index, monkeypatch):
    def rivals():
        for rival in (index.rebuild, lambda: forums.build(index.path, version=1)):
            with pytest.raises(IndexBusyError):
                rival()
        assert index.add(map(question, range(40, 40 + SIZE))).notes == ()

    once_before(monkeypatch, build, "write_corpus", rivals)
    index.rebuild()
    assert (index.info()["questions"], index.check()) == (2 * SIZE, [])


def test_a_build_that_fails_keeps_what_was_written_meanwhile(index, monkeypatch):
    def write_and_stop():
        index.add([question(40)])
        raise KeyboardInterrupt

    once_before(monkeypatch, build, "write_corpus", write_and_stop)
    with pytest.raises(KeyboardInterrupt):
        index.rebuild()
    assert (found(index, word(40)), forums.leftovers(index.path)) == (["40"], set())


def test_writes_by_row_number_are_refused_while_other_rows_replace_them(tmp_path, monkeypatch):
    def write():
        with pytest.raises(IndexBusyError):
            Index.open(path).remove("1")
        refused.append(True)

    path, rows, refused = tmp_path / "index", [{"title": "Sour"}, {"title": "Flat"}], []
    Index.build(rows, path, encoder=None).close()
    monkeypatch.setattr("indexer.storage.folder._WAIT_FOR_A_BUILD", 0.1)
    once_before(monkeypatch, build, "write_corpus", write)
    Index.build(rows[::-1], path).close()
    assert refused


def test_rows_with_no_ids_do_not_replace_an_index_that_was_written_to(index, monkeypatch):
    once_before(monkeypatch, build, "write_corpus", lambda: index.remove("1"))
    with pytest.raises(AskalikeError, match="written to meanwhile"):
        Index.build([{"title": "Sour"}, {"title": "Flat"}], index.path)
    assert (index.info()["questions"], index.check()) == (SIZE - 1, [])


def test_a_link_that_waits_for_a_question_removed_meanwhile_is_kept(index, monkeypatch):
    def write():
        index.remove("20")
        index.add([Link("0", "20")])

    once_before(monkeypatch, build, "write_corpus", write)
    index.rebuild()
    assert index.info()["waiting"]["links"] == 1


def test_reviews_outlive_links_that_cannot_be_read(index):
    reviews = index.reviews()
    index._opened.forum().store.database.all("DROP TABLE links")
    forums.build(index.path).close()
    assert index.reviews() == reviews
