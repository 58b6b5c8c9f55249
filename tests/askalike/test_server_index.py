"""An index folder whose search engine is a real server."""

import shutil
import socket
import tempfile
from pathlib import Path

import pytest
import urllib3

from askalike import AskalikeError, EngineError, Index, Question, Server, sync
from indexer.engines.server import settings as server_settings
from indexer.storage.folder import Folder
from tests.askalike import forums
from tests.askalike.comments.tracker import fill
from tests.askalike.forums import SIZE, ask_server, cli, contents, found, question, word
from tests.fault_proxy import FaultProxy, Response
from tests.indexer.engines.forum import random_forum

pytestmark = pytest.mark.usefixtures("quick_fits")


@pytest.fixture
def server(server_url):
    with forums.place_on(server_url) as server:
        yield server


@pytest.fixture
def proxy(server_url):
    with FaultProxy(server_url) as proxy:
        yield proxy


@pytest.fixture
def index(tmp_path, server, proxy):
    behind_proxy = Server(proxy.url, index=server.index)
    with forums.build(tmp_path / "index", elasticsearch=behind_proxy) as index:
        yield index


def count_on(server):
    return ask_server(server.urls, f"{server.index}/_count")["count"]


def cut_off(request, forward):
    return None


def test_three_shards_rank_and_score_as_the_embedded_engine_does(server, tmp_path):
    documents, searches = random_forum(60, longest_body=200)
    questions = [Question(each.id, each.title, each.body) for each in documents]
    names = [
        "C++",
        "C#",
        "Python 3.11.2",
        "Python 3.2.11",
        "café",
        "std::vec::Vec",
        "E0308",
        "啤酒",
    ]
    questions += [Question(name, f"Read a file with {name}") for name in names]
    # The last has more words than the 1,024 clauses that a server takes.
    questions.append(Question("long", "Long", " ".join(f"x{n}" for n in range(1200))))
    asked = [*(" ".join(search.stems) for search in searches[:12]), *names]
    asked = [Question("", title) for title in asked] + questions[-1:]
    sharded = Server(server.urls, index=server.index, shards=3)
    with (
        Index.build(questions, tmp_path / "here", encoder=None) as embedded,
        Index.build(questions, tmp_path / "there", encoder=None, elasticsearch=sharded) as served,
    ):
        for each in asked:
            hits, expected = (
                index.related(each.title, each.body, model="engine") for index in (served, embedded)
            )
            assert [hit.id for hit in hits] == [hit.id for hit in expected] != []
            relative = [hit.score / expected[0].score for hit in expected]
            assert [hit.score / hits[0].score for hit in hits] == pytest.approx(relative, rel=1e-4)


def test_changes_reach_the_server_and_an_open_index(index, server, tmp_path):
    assert found(index, word(3)) == ["3"]
    source = forums.saved(tmp_path / "new.jsonl", [question(40), question(3, 1)])
    for command in (["add", source], ["add", source], ["remove", 4, 5]):
        assert forums.in_child(forums.command, *command, "--index", index.path) == 0
    assert set(found(index, f"{word(40)} {word(3, 1)} {word(4)}")) == {"40", "3"}
    assert (count_on(server), index.check()) == (SIZE - 1, [])


def test_a_build_swaps_the_alias_in_one_request_and_drops_the_old_index(index, server, proxy):
    [old] = forums.server_indices(server)
    proxy.requests.clear()
    index.rebuild()
    [swap], [new] = proxy.sent("_aliases"), forums.server_indices(server)
    actions = [
        (verb, a["index"]) for each in swap.lines()[0]["actions"] for verb, a in each.items()
    ]
    assert actions == [("remove", old), ("add", new)]


def test_a_dead_server_changes_nothing(index, proxy, tmp_path):
    source = forums.saved(tmp_path / "new.jsonl", [question(40), question(3, 1)])
    before = contents(index.path)
    proxy.inject("/", cut_off)
    for command in (["add", source], ["remove", 4], ["rebuild"], ["query", "bread"], ["check"]):
        result = cli(*command, "--index", index.path)
        assert result.exit_code == 1
        assert proxy.url in result.output
    proxy.heal()
    assert (contents(index.path), index.check()) == (before, [])


def test_a_write_whose_reply_is_lost_is_never_found(index, proxy):
    proxy.inject("_bulk", lambda request, forward: forward(request) and None)
    with pytest.raises(EngineError):
        index.add([question(3, 1)])
    assert (found(index, word(3)), found(index, word(3, 1)), index.check()) == (["3"], [], [])


def test_a_server_that_dies_after_the_commit_does_not_fail_the_change(index, server, proxy, caplog):
    proxy.inject("_bulk", cut_off)
    index.remove("3", purge=False)
    assert "The change was made" in caplog.text
    assert (found(index, word(3)), index.check(), count_on(server)) == ([], [], SIZE)
    proxy.heal()
    index.remove("4")
    assert count_on(server) == SIZE - 2


def test_a_purge_that_the_server_refuses_is_an_error_and_is_tried_again(index, server, proxy):
    proxy.inject("_reindex", lambda request, forward: Response.of(403, {"error": "not now"}))
    with pytest.raises(EngineError, match="out of the index, but not yet erased"):
        index.remove("3")
    proxy.heal()
    proxy.requests.clear()
    index.purge()
    assert (len(proxy.sent("_reindex")), count_on(server), index.check()) == (1, SIZE - 1, [])


def test_an_old_index_that_could_not_be_dropped_goes_at_the_next_build(index, server, proxy):
    [old] = forums.server_indices(server)
    proxy.inject(old, lambda request, forward: Response.of(403, {"error": "not now"}))
    index.rebuild()
    assert len(forums.server_indices(server)) == 2
    proxy.heal()
    index.rebuild()
    assert len(forums.server_indices(server)) == 1


def test_rebuild_restores_a_lost_server_index(index, server):
    index.add([question(40)])
    ask_server(server.urls, *forums.server_indices(server), "DELETE")
    with pytest.raises(EngineError, match="askalike rebuild"):
        found(index, "bread")
    assert "askalike rebuild" in index.check()[0]
    index.rebuild()
    assert (found(index, word(40)), count_on(server), index.check()) == (["40"], SIZE + 1, [])


def test_a_restored_backup_answers_and_rebuild_brings_the_server_back_to_it(
    index, server, tmp_path
):
    backup = shutil.copytree(index.path, tmp_path / "backup")
    index.add([question(40)])
    index.remove("3")
    index.close()
    shutil.rmtree(index.path)
    with Index.open(shutil.copytree(backup, index.path)) as restored:
        assert "40" not in found(restored, question(40).title, "fusion")
        assert "lack 1 of the questions, and include 1" in restored.check()[0]
        restored.rebuild()
        assert (found(restored, word(3)), restored.check()) == (["3"], [])
        restored.add([question(41)])
    assert (count_on(server), len(forums.server_indices(server))) == (SIZE + 1, 1)


def forget_home(server):
    """Leave the server's index as an earlier release made it."""
    [(name, about)] = ask_server(server.urls, f"{server.index}/_mapping").items()
    del about["mappings"]["_meta"]["home"]
    body = {"_meta": about["mappings"]["_meta"]}
    assert urllib3.request("PUT", f"{server.urls}/{name}/_mapping", json=body).status == 200


@pytest.mark.parametrize("original", ["in place", "moved", "on another host", "of a past release"])
def test_nothing_done_to_a_copy_harms_the_original(index, server, tmp_path, monkeypatch, original):
    path, before = index.path, forums.server_indices(server)
    index.close()
    copy = shutil.copytree(path, tmp_path / "copy")
    if original == "of a past release":
        forget_home(server)
    elif original != "in place":
        path = path.rename(tmp_path / "moved")
    if original == "on another host":
        copy = copy.rename(index.path)
        monkeypatch.setattr(socket, "gethostname", lambda: "staging")
    Folder(copy).new_generation()  # As an interrupted build leaves, for the next writer to clear.
    source = forums.saved(tmp_path / "new.jsonl", [question(40), question(3, 1)])

    assert word(3) in cli("query", word(3), "--index", copy).output
    for command in ["add", source], ["remove", 4]:
        assert "is a copy of another" in cli(*command, "--index", copy).stderr
    flags = ["--elasticsearch", server.urls, "--es-index", server.index]
    for command in ["index", source, *flags], ["remove", 3], ["rebuild"], ["check"]:
        assert cli(*command, "--index", copy).exit_code == 0
    assert len(forums.server_indices(server)) == 2
    assert cli("rebuild", "--embedded", "--index", copy).exit_code == 0

    assert (forums.server_indices(server), count_on(server)) == (before, SIZE)
    monkeypatch.undo()
    with Index.open(path) as index:
        assert (found(index, word(4)), index.check()) == (["4"], [])
        index.add([question(40)])
        index.rebuild()
    assert (count_on(server), len(forums.server_indices(server))) == (SIZE + 1, 1)


def test_a_copy_is_synced_only_once_it_has_its_own_server_index(github, server, tmp_path):
    fill(github, 5)
    sync(github.url, tmp_path / "index", encoder=None, elasticsearch=server)
    copy = shutil.copytree(tmp_path / "index", tmp_path / "copy")
    github.delete(1)
    github.open("Why does rye dough stick?", "It is like glue.")
    with pytest.raises(AskalikeError, match="is a copy of another"):
        sync(github.url, copy, full=True)
    assert cli("rebuild", "--index", copy).exit_code == 0
    sync(github.url, copy, full=True)
    with Index.open(copy) as synced, Index.open(tmp_path / "index") as original:
        assert (found(synced, "glue"), synced.check()) == (["6"], [])
        assert (found(original, "glue"), original.check()) == ([], [])


def test_a_rebuilt_copy_outlasts_the_originals_rebuild(index, tmp_path):
    with Index.open(shutil.copytree(index.path, tmp_path / "copy")) as copy:
        copy.rebuild()
        index.rebuild()
        assert (found(copy, word(3)), copy.check()) == (["3"], [])


def test_a_folder_that_moves_to_another_disk_keeps_its_server_index(index, server, tmp_path):
    memory = Path("/dev/shm")
    if not memory.is_dir() or memory.stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("no second disk")
    index.close()
    with (
        tempfile.TemporaryDirectory(dir=memory) as disk,
        Index.open(shutil.move(index.path, disk)) as moved,
    ):
        moved.add([question(40)])
        moved.rebuild()
    assert (count_on(server), len(forums.server_indices(server))) == (SIZE + 1, 1)


@pytest.mark.parametrize("content", ["", "[]", '{"hosts": [], "alias": "x"}'])
def test_rebuild_repairs_the_note_of_the_server(index, server, content):
    (Folder(index.path).current() / "server.json").write_text(content)
    assert "server.json is missing or damaged" in index.check()[0]
    index.rebuild()
    assert (index.check(), len(forums.server_indices(server))) == ([], 1)


def test_rebuild_moves_between_engines_even_from_a_dead_server(index, server, proxy):
    ranked = found(index, "burnt bread")
    assert cli("rebuild", "--embedded", "--index", index.path).exit_code == 0
    assert (found(index, "burnt bread"), forums.server_indices(server)) == (ranked, {})
    flags = forums.server_flags(Server(proxy.url, index=server.index))
    assert cli("rebuild", *flags, "--index", index.path).exit_code == 0
    assert (found(index, "burnt bread"), count_on(server)) == (ranked, SIZE)
    proxy.inject("/", cut_off)
    index.rebuild(embedded=True)
    assert found(index, "burnt bread") == ranked


def test_an_index_of_another_program_or_folder_is_left_alone(index, server, tmp_path):
    ask_server(server.urls, f"{server.index}-theirs", "PUT")
    before = forums.server_indices(server)
    for name, maker in ((server.index, "index folder"), (f"{server.index}-theirs", "program")):
        with pytest.raises(EngineError, match=f"another {maker}"):
            forums.build(tmp_path / "rival", elasticsearch=Server(server.urls, index=name))
    assert (forums.server_indices(server), (tmp_path / "rival").exists()) == (before, False)
    index.rebuild()
    assert f"{server.index}-theirs" in forums.server_indices(server)


def test_two_forums_with_one_folder_name_share_a_cluster(server, tmp_path):
    # The default alias starts with "askalike-" and the folder's name.
    name = server.index.removeprefix("askalike-") + " 論壇"
    with (
        forums.build(tmp_path / "a" / name, 0, elasticsearch=server.urls) as first,
        forums.build(tmp_path / "b" / name, 1, elasticsearch=server.urls) as second,
    ):
        first.remove("3")
        first.rebuild()
        assert (found(first, word(4)), found(second, word(3, 1))) == (["4"], ["3"])
        assert len(forums.server_indices(server)) == 2


def test_a_password_is_sent_and_never_stored_or_printed(
    server, proxy, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(server_settings, "_typed", {})
    source, path = forums.saved(tmp_path / "all.jsonl", forums.questions()), tmp_path / "index"
    url = proxy.url.replace("://", "://someone:hunter2@")
    build = [
        "index",
        source,
        "--encoder",
        "none",
        "--elasticsearch",
        url,
        "--es-index",
        server.index,
    ]
    results = [cli(*command, "--index", path) for command in (build, ["info"], ["info", "--json"])]
    assert [result.exit_code for result in results] == [0, 0, 0]
    assert all("authorization" in request.headers for request in proxy.requests)
    proxy.inject("/", cut_off)
    results += [cli(*command, "--index", path) for command in (build, ["check"], ["query", "soup"])]
    assert "hunter2" not in "".join(result.output for result in results) + caplog.text
    assert b"hunter2" not in b"".join(forums.files(path).values())
