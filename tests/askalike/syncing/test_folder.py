"""What a sync keeps in the folder, and how it gets on with other writers."""

import json
import shutil
import threading
from dataclasses import replace

import pytest
from filelock import FileLock

from askalike import AskalikeError, Index, IndexBusyError, Question
from indexer.storage.synced import SOURCES_FILE, STATE_FILE
from tests.askalike import forums
from tests.askalike.forums import cli, files
from tests.askalike.syncing.mirror import Mirror, fill, on
from tests.stand_in import Answer

pytestmark = on("discourse")


@pytest.fixture
def synced(site, mirror):
    fill(site, 6)
    site.comment(2, "See here", link_counts=[{"url": f"{site.url}/t/1", "internal": True}])
    site.tick(hours=1)
    mirror.sync()
    del site.requests[:]
    return mirror


def fetched(site):
    return sorted(
        request.path.rpartition("/")[2] for request in site.requests if "/t/" in request.path
    )


def test_the_command_builds_and_then_updates_and_stores_no_token(site, mirror):
    fill(site, 6)
    arguments = ("sync", site.url, "--index", mirror.path, "--encoder", "none")
    first = cli(*arguments)
    assert first.stdout.startswith("Added 6 questions") and "Fetching questions" in first.stderr
    site.delete(1)
    assert cli(*arguments).stdout.endswith("Removed 1.\n")
    assert cli(*arguments).stdout == "The index is up to date.\n"
    assert json.loads(cli(*arguments, "--json", "--full").stdout)["removed"] == 0
    assert not any(site.token.encode() in content for content in files(mirror.path).values())


def test_the_cursor_survives_a_rebuild_and_a_move_of_the_folder(site, synced, tmp_path):
    with Index.open(synced.path) as index:
        index.rebuild()
    moved = Mirror(site, shutil.move(synced.path, tmp_path / "restored"))
    site.open("The oven door squeaks")
    assert (moved.changes(), fetched(site)) == ((1, 0, 0), ["7.json"])


def test_an_index_made_anew_from_an_old_export_is_mended(site, synced):
    old = synced.questions()
    old["3"] = replace(old["3"], title="As it was")
    old["4"] = replace(old["4"], id="40", url=f"{site.url}/t/40")
    Index.build([*old.values(), Question("faq", "Ours")], synced.path, encoder=None).close()
    assert (synced.changes(), fetched(site)) == ((1, 1, 1), ["3.json", "4.json", "40.json"])
    with Index.open(synced.path) as index:
        index.remove("faq")
    synced.assert_fresh()


def test_an_index_of_an_export_without_addresses_is_taken_over(site, mirror):
    fill(site, 3)
    export = [Question(str(key), topic["title"]) for key, topic in site.topics.items()]
    Index.build(export, mirror.path, encoder=None).close()
    assert mirror.changes() == (0, 3, 0)


@pytest.mark.parametrize("was_synced", [True, False])
def test_another_forums_index_is_left_alone(site, synced, was_synced):
    if not was_synced:
        shutil.rmtree(synced.path)
    forums.build(synced.path).close()
    before = synced.everything()
    with pytest.raises(AskalikeError, match="holds other questions"):
        synced.sync()
    assert synced.everything() == before


def test_a_folder_that_is_no_index_is_left_alone(site, mirror):
    mirror.path.mkdir()
    (mirror.path / "thesis.txt").write_text("Mine")
    with pytest.raises(AskalikeError, match="not an askalike index"):
        mirror.sync()
    assert [file.name for file in mirror.path.iterdir()] == ["thesis.txt"]


def test_an_index_that_has_outgrown_its_build_is_rebuilt(site, synced):
    fill(site, 3)
    assert "rebuilt" in synced.sync(rebuild=True).notes[-1]
    with Index.open(synced.path) as index:
        assert not index.info()["rebuild_advised"]


def test_while_a_sync_fetches_others_may_write_but_not_sync(site, synced):
    site.open("The oven door squeaks")

    def meanwhile(request):
        if "/t/" in request.path:
            with Index.open(synced.path) as index:
                index.review("1", "3", duplicate=True)
            with pytest.raises(IndexBusyError, match="is syncing"):
                synced.sync()

    site.before = meanwhile
    assert (synced.changes(), fetched(site)) == ((1, 0, 0), ["7.json"])


def test_a_sync_waits_its_turn_to_write(site, synced):
    site.open("The oven door squeaks")
    other = FileLock(synced.path / "writer.lock", thread_local=False)
    other.acquire()
    threading.Timer(1.5, other.release).start()
    assert synced.changes() == (1, 0, 0)


@pytest.mark.parametrize("name", [STATE_FILE, SOURCES_FILE])
def test_a_damaged_file_is_named_with_its_remedy(synced, name):
    (synced.path / name).write_bytes(b"not a database" * 99)
    with pytest.raises(AskalikeError, match=f"{name} is damaged.* Delete it"):
        synced.sync()
    assert synced.is_private() == (name == SOURCES_FILE)
    (synced.path / name).unlink()
    assert synced.is_private() == (name == SOURCES_FILE)
    assert (synced.sync().unchanged, synced.is_private()) == (6, False)


def test_a_topic_that_is_unlisted_for_a_minute_keeps_its_reviews_and_links(site, synced):
    with Index.open(synced.path) as index:
        index.review("1", "3", duplicate=True)
        before = index.reviews(), synced.everything()
        site.edit(1, visible=False)
        assert synced.changes() == (0, 0, 1)
        site.edit(1, visible=True)
        assert synced.changes() == (1, 0, 0)
        assert (index.reviews(), synced.everything()) == before


def test_a_removed_question_stays_out_until_it_is_added_by_name(site, synced):
    with Index.open(synced.path) as index:
        index.remove("3")
        site.comment(3, "Still quixotic")
        assert (synced.changes(), synced.changes(refetch=True)) == ((0, 0, 0), (0, 0, 0))
        assert index.refresh("3").added == 0 and not synced.holds("quixotic")
        index.add([Question("3", "Back again")], rebuild=False)
    assert synced.changes(full=True) == (0, 1, 0)


def test_a_limit_spreads_the_first_sync_over_runs_and_removes_nothing(site, mirror):
    fill(site, 7)
    assert "has more to fetch" in mirror.sync(limit=3).notes[0]
    assert set(mirror.questions()) == {"5", "6", "7"}
    assert [mirror.changes(limit=3) for _ in range(3)] == [(3, 0, 0), (1, 0, 0), (0, 0, 0)]
    assert len(fetched(site)) == 7


def test_one_unreadable_question_is_counted_and_the_rest_go_in(site, mirror):
    fill(site, 3)
    site.edit(2, tags=[f"tag{number}" for number in range(20_000)])
    summary = mirror.sync()
    assert (summary.added, summary.left_out) == (2, {"bad records": 1})
    assert summary.notes[0].startswith("Skipped 2: the record has more than")


@pytest.mark.parametrize("body", [[], {"topic_list": {"topics": [{"id": 1}]}}, "text"])
def test_answers_of_another_shape_are_an_error_and_no_deletion(site, synced, body):
    site.before = lambda request: Answer(200, body) if "latest" in request.path else None
    result = cli("sync", site.url, "--index", synced.path)
    assert result.exit_code == 1 and "does not answer as a discourse site" in result.stderr
    assert len(synced.questions()) == 6


def test_a_listing_that_comes_back_empty_removes_nothing(site, synced):
    empty = Answer(200, {"topic_list": {"topics": []}})
    site.before = lambda request: empty if "latest" in request.path else None
    assert synced.changes(full=True) == (0, 0, 0)


def test_removing_a_question_erases_what_a_failed_sync_had_fetched_of_it(site, synced):
    site.comment(3, "Still quixotic")
    site.before = lambda request: Answer(500) if request.get("order") == "created" else None
    with pytest.raises(AskalikeError, match="got 500"):
        synced.sync()
    assert synced.holds("quixotic")
    with Index.open(synced.path) as index:
        index.remove("3")
    assert not synced.holds("quixot")


def test_no_file_keeps_the_words_of_a_deleted_question_or_a_redacted_reply(site, mirror):
    fill(site, 4)
    doomed = site.open("A quixotic kettle", "Quixotic, so quixotic. " * 9)
    reply = site.comment(2, "My password is xylophonic. " * 9)
    mirror.sync()
    site.delete(doomed)
    mirror.sync()
    assert mirror.holds("xylophon") and not mirror.holds("quixot")
    reply["cooked"] = "<p>Redacted</p>"
    mirror.sync(full=True)
    assert not mirror.holds("xylophon")
