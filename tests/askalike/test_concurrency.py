"""Readers beside a writer, and writers beside each other."""

import fcntl
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from askalike import AskalikeError, Index, IndexBusyError
from askalike.search.matches import Search
from indexer.storage import database
from indexer.storage.folder import Pointer
from reranker.candidates import Candidates
from tests.askalike import forums
from tests.askalike.forums import PROCESSES, SIZE, cli, found, question, word

pytestmark = pytest.mark.usefixtures("quick_fits")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with forums.build(tmp_path_factory.mktemp("concurrency") / "index") as index:
        return index.path


@contextmanager
def repeating(action, threads):
    """Raises what the action raised."""
    done = threading.Event()

    def repeat():
        while not done.is_set():
            action()

    with ThreadPoolExecutor(threads) as pool:
        running = [pool.submit(repeat) for _ in range(threads)]
        try:
            yield
        finally:
            done.set()
    for future in running:
        future.result()


def replace_everything(path, how, versions):
    for version in versions:
        if how == "build":
            forums.build(path, version).close()
        else:
            with Index.open(path) as index:
                index.add(forums.questions(version))


@pytest.mark.parametrize("how", ["build", "add"])
def test_readers_see_the_old_or_the_new_and_never_a_mix(index, how):
    seen = set()

    def read():
        for model in ("engine", "embeddings"):
            matches = index.related("kitchen", model=model, k=100)
            [version] = {match.title[-2] for match in matches}
            assert len(matches) == SIZE
            seen.add(version)
        assert index.check() == []

    with repeating(read, threads=2):
        assert forums.in_child(replace_everything, index.path, how, range(1, 5)) == 0
    assert len(seen) > 1


def test_a_query_whose_generation_is_removed_starts_again(index, monkeypatch):
    answer = Search.new

    def swap_then_answer(*arguments):
        monkeypatch.undo()
        forums.build(index.path, version=1).close()
        return answer(*arguments)

    monkeypatch.setattr(Search, "new", swap_then_answer)
    assert found(index, word(3, 1)) == ["3"]


def add_impatiently(path):
    database._WAIT_SECONDS = 10
    with Index.open(path) as index:
        index.add([question(40)])
        index.remove("3")


def test_queries_that_always_overlap_let_another_process_write(index, monkeypatch):
    retrieve = Candidates.retrieve

    def slowly(*arguments):
        time.sleep(0.05 + threading.get_ident() % 97 / 2000)
        return retrieve(*arguments)

    monkeypatch.setattr(Candidates, "retrieve", slowly)
    with repeating(lambda: found(index, "bread", k=1), threads=8):
        assert forums.in_child(add_impatiently, index.path) == 0
    assert found(index, word(40)) == ["40"]


def test_a_failed_command_holds_no_lock_while_its_error_is_kept(index, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Candidates, "retrieve", interrupt)
    monkeypatch.setattr(database, "_WAIT_SECONDS", 1)
    with pytest.raises(KeyboardInterrupt) as kept:
        index.train("svm-idf-20")
    with Index.open(index.path) as other:
        other.remove("3")
    monkeypatch.undo()
    assert kept.tb and found(index, word(3)) == []


def test_threads_of_one_index_take_turns_to_write(index):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: index.add([question(number)]), range(40, 44)))
    assert (index.info()["questions"], index.check()) == (SIZE + 4, [])


def add_for_ever(path, writing):
    def records():
        yield question(40)
        writing.set()
        time.sleep(600)

    Index.open(path).add(records())


def test_a_second_writer_is_refused_until_the_first_is_dead(index, tmp_path, monkeypatch):
    for name in ("_WAIT_SECONDS", "_WAIT_TO_BUILD"):
        monkeypatch.setattr(f"indexer.storage.folder.{name}", 0.05)
    source, writing = forums.saved(tmp_path / "new.jsonl", [question(41)]), PROCESSES.Event()
    first = PROCESSES.Process(target=add_for_ever, args=(index.path, writing))
    first.start()
    try:
        assert writing.wait(120)
        for command in (["add", source], ["index", source], ["remove", 3], ["train"], ["rebuild"]):
            result = cli(*command, "--index", index.path)
            assert result.exit_code == 1
            assert "Another askalike is writing" in result.output
        assert (found(index, word(3)), index.check()) == (["3"], [])
    finally:
        first.kill()
        first.join()
    index.remove("3")
    assert (index.info()["questions"], forums.leftovers(index.path)) == (SIZE - 1, set())


def test_a_backup_under_flock_keeps_writers_out(index, tmp_path):
    with (index.path / "writer.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(IndexBusyError):
            index.remove("3")
        backup = shutil.copytree(index.path, tmp_path / "backup")
    index.remove("3")
    with Index.open(backup) as restored:
        assert (found(restored, word(3)), restored.check()) == (["3"], [])


@pytest.mark.parametrize("pointer_is_written", [False, True])
def test_of_two_first_builds_one_is_refused(tmp_path, monkeypatch, pointer_is_written):
    write = Pointer.write

    def meet_a_rival(pointer, folder):
        monkeypatch.undo()
        if pointer_is_written:
            write(pointer, folder)
        with pytest.raises(IndexBusyError):
            forums.build(folder, version=1)
        with pytest.raises(AskalikeError, match="askalike index"):
            Index.open(folder)
        if not pointer_is_written:
            write(pointer, folder)

    monkeypatch.setattr(Pointer, "write", meet_a_rival)
    with forums.build(tmp_path / "index") as index:
        assert (found(index, word(3)), index.check()) == (["3"], [])
