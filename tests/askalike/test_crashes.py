"""Writers that die: at the steps that matter most, and at random moments."""

import pkgutil
import signal

import pytest

from askalike import AskalikeError, Index, Link
from benchmarks.crashes import COMMANDS, FULL_DISK, SIGNALS, Trials
from indexer import build
from indexer.storage.folder import Folder
from indexer.vectors.encoder import Encoder
from tests.askalike import forums
from tests.askalike.forums import SIZE, contents, found, question, word

pytestmark = [pytest.mark.usefixtures("quick_fits"), pytest.mark.search_server]
# The other commands write only to the folder, whatever the engine.
USE_THE_SERVER = ("index", "add", "grow", "remove", "train")


@pytest.fixture(params=["embedded", "server"])
def server(request):
    if request.param == "embedded":
        yield None
        return
    with forums.place_on(request.getfixturevalue("server_url")) as server:
        yield server


@pytest.mark.parametrize("fault", [*SIGNALS, FULL_DISK])
def test_a_command_stopped_at_random_leaves_the_old_state_or_the_new(tmp_path, server, fault):
    trials = Trials(tmp_path, server)
    commands = ["add"] if fault != "SIGKILL" else USE_THE_SERVER if server else COMMANDS
    assert {trials.stop(command, fault) for command in commands} <= {"old", "new"}


def die_at(step, write, path, server):
    owner, _, name = step.rpartition(".")
    setattr(pkgutil.resolve_name(owner), name, forums.die)
    write(path, server)


def edit(path, _):
    Index.open(path).add([question(3, 1), Link("3", "4")])


def build_anew(path, server):
    forums.build(path, version=1, elasticsearch=server)


def killed(*arguments):
    return forums.in_child(die_at, *arguments) == -signal.SIGKILL


def test_an_edit_happens_at_its_commit_and_not_before(tmp_path, server):
    with forums.build(tmp_path / "index", elasticsearch=server) as index:
        for step, version in (
            ("indexer.writer._retire", 0),
            ("indexer.storage.links.LinkTable.add", 0),
            ("indexer.writer._tidy", 1),
        ):
            assert killed(step, edit, index.path, server)
            assert (found(index, word(3, version)), found(index, word(3, 1 - version))) == (
                ["3"],
                [],
            )
            assert (frozenset("34") in contents(index.path)[1]) == bool(version)
            assert (len(found(index, "kitchen")), index.check()) == (SIZE, [])


def die_after_swap(path, server):
    publish = Folder.publish
    Folder.publish = lambda *arguments: forums.die(publish(*arguments))
    build_anew(path, server)


@pytest.mark.parametrize("is_first", [True, False])
def test_the_next_writer_finishes_a_build_that_died_after_its_swap(tmp_path, server, is_first):
    path = tmp_path / "index"
    if not is_first:
        forums.build(path, elasticsearch=server).close()
    assert forums.in_child(die_after_swap, path, server) == -signal.SIGKILL
    with Index.open(path) as index:
        assert (found(index, word(3, 1)), index.check()) == (["3"], [])
        index.remove("3")
    assert not forums.leftovers(path)
    if server:
        [aliases] = forums.server_indices(server).values()
        assert server.index in aliases


def test_a_first_build_that_died_says_so_and_is_cleared_away(tmp_path, server):
    path = tmp_path / "index"
    assert killed("indexer.build.write_corpus", build_anew, path, server)
    with pytest.raises(AskalikeError, match="has not finished"):
        Index.open(path)
    forums.build(path, elasticsearch=server).close()
    assert not forums.leftovers(path)
    assert not server or len(forums.server_indices(server)) == 1


def train(path, _):
    Index.open(path).train("svm-idf-20")


def test_a_model_whose_first_save_died_is_not_damage(tmp_path):
    with forums.build(tmp_path / "index") as index:
        assert killed("reranker.rankers.saved.Manifest.write", train, index.path, None)
        assert (index.check(), "svm-idf-20" in index.models()) == ([], False)


def test_no_question_is_embedded_twice_by_a_resumed_build_or_a_rebuild(tmp_path, monkeypatch):
    encode, embedded = Encoder.encode, []

    def interrupted_once(encoder, questions):
        if len(embedded) == 4 and not interruptions:
            interruptions.append(True)
            raise KeyboardInterrupt
        # The dial's half-typed titles have no body, and are always encoded afresh.
        embedded.extend(each.title for each in questions if each.body)
        return encode(encoder, questions)

    interruptions = []
    monkeypatch.setattr(Encoder, "encode", interrupted_once)
    monkeypatch.setattr(build, "_BATCH", 4)
    questions, path = forums.questions(size=8), tmp_path / "index"
    with pytest.raises(KeyboardInterrupt):
        Index.build(questions, path)
    with Index.build(questions, path) as index:
        index.rebuild()
        assert embedded == [each.title for each in questions]
        assert (index.check(), forums.leftovers(path)) == ([], set())
        model = next(path.glob("*/encoder/*.onnx"))
        model.write_bytes(b"damaged")
        assert index.check() == [f"{model} is missing or damaged. Run `askalike rebuild`."]
        index.rebuild()
        assert (index.check(), found(index, "burnt bread", "fusion")[0]) == ([], "0")
