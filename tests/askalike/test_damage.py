"""Each file of an index, damaged in each way."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from askalike import AskalikeError, Index, StorageError
from indexer.storage.folder import Folder
from tests.askalike import forums
from tests.askalike.forums import cli, contents, found, question, word

pytestmark = pytest.mark.usefixtures("quick_fits")

MODEL = "svm-idf-20"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("damage") / "index"
    questions = map(question, [*range(5), 7, 15, *range(20, 25)])
    with Index.build(questions, path, links=forums.LINKS[:5], encoder=None) as index:
        index.add([question(40)])
        index.remove("15")
        index.review("1", "2", duplicate=False)
        index.train(MODEL)
    return path


@pytest.fixture
def path(original, tmp_path):
    return shutil.copytree(original, tmp_path / "index")


def truncate(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def flip(file):
    """One bit that matters, so not in the store's free space."""
    data = bytearray(file.read_bytes())
    data[data.index(b"kitchen") if file.suffix == ".sqlite" else -len(data) // 8] ^= 1
    file.write_bytes(data)


def delete(file):
    file.unlink()


def run_every_command(path):
    """None may raise, and one that fails must say why."""
    source = forums.saved(path.parent / "more.jsonl", [question(50), question(3, 1)])
    for arguments in (
        ["info"],
        *(["query", "burnt bread", "--model", m] for m in ("fusion", "embeddings", MODEL)),
        ["query", "--id", "3"],
        ["duplicates", "--newest", 2],
        ["evaluate", "--model", "engine"],
        ["train"],
        ["add", source],
        ["remove", "4"],
    ):
        result = cli(*arguments, "--index", path)
        assert result.exit_code == 0 or "Error: " in result.output, arguments


def one_of_each_kind(folder):
    """The corpus's files are of one kind where their folders and suffixes are."""
    files = (f for f in sorted(folder.rglob("*")) if f.is_file() and f.stat().st_size)
    return {
        f"{part}{f.suffix}" if (part := corpus_part(f)) else f.name: f.relative_to(folder)
        for f in files
    }


def corpus_part(file):
    return next((part for part in ("postings", "corpus") if part in file.parts[-3:]), None)


DERIVED = [
    *("corpus.bin", "corpus.offsets", "corpus.npy", "corpus.faiss", "postings.npy"),
    *("words.json", "words.safetensors"),
]
OF_THE_MODEL = ["arrays.safetensors", "askalike-model.json", "values.json"]
ESSENTIAL = ["askalike.json", "store.sqlite"]


def test_these_tests_know_every_kind_of_file(original):
    assert set(one_of_each_kind(original)) == {*DERIVED, *OF_THE_MODEL, *ESSENTIAL}


@pytest.mark.parametrize("damage", [truncate, flip, delete])
@pytest.mark.parametrize("kind", DERIVED + OF_THE_MODEL + ESSENTIAL)
def test_check_names_the_file_and_its_remedy_works(path, kind, damage):
    file = path / one_of_each_kind(path)[kind]
    damage(file)
    result = cli("check", "--index", path)
    assert result.exit_code == 1
    assert file.name in result.output
    run_every_command(path)
    if kind in DERIVED:
        assert "askalike rebuild" in result.output
        before = contents(path)
        with Index.open(path) as index:
            index.rebuild()
            assert index.check() == []
            assert contents(path) == before
            assert index.info()["reviews"]["distinct"] == 1
            assert found(index, word(40), MODEL) == ["40"]
    elif kind in OF_THE_MODEL:
        with Index.open(path) as index:
            index.train(MODEL)
            assert index.check() == []


@pytest.mark.parametrize("kind", DERIVED + OF_THE_MODEL + ESSENTIAL)
def test_a_query_on_damaged_files_fails_with_the_error_that_a_server_keeps_to_itself(path, kind):
    truncate(path / one_of_each_kind(path)[kind])
    with pytest.raises(StorageError), Index.open(path) as index:
        for model in ("fusion", MODEL):
            index.related("burnt bread", model=model)


def change_store(path, statement):
    with closing(sqlite3.connect(Folder(path).current() / "store.sqlite")) as store, store:
        store.execute(statement)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE profiles SET words = x'00' WHERE id = '3'",
        "UPDATE profiles SET bag = x'00' WHERE id = '3'",
        "UPDATE profiles SET id = 'other' WHERE id = '3'",
        "DELETE FROM profiles WHERE id = '3'",
        "DELETE FROM changes",
        *(
            f"UPDATE metadata SET value = '7' WHERE name = '{name}'"
            for name in ("models", "checksums", "next_row", "choices", "clock")
        ),
    ],
)
def test_rebuild_repairs_the_derived_parts_of_the_store(path, statement):
    change_store(path, statement)
    with Index.open(path) as index:
        assert "askalike rebuild" in index.check()[0]
        run_every_command(path)
        before = contents(path)
        index.rebuild()
        assert (index.check(), contents(path)) == ([], before)


@pytest.mark.parametrize(
    "change", ["body = 'other'", "tags = '['", "title = CAST(title AS BLOB)", "body = x'ff' || ''"]
)
def test_a_damaged_question_is_named_and_mended_by_adding_it_again(path, change):
    before = contents(path)
    change_store(path, f"UPDATE questions SET {change} WHERE id = '7'")
    run_every_command(shutil.copytree(path, path.with_name("copy")))
    with Index.open(path) as index:
        assert "damaged text for 7." in index.check()[0]
        with pytest.raises(AskalikeError, match="damaged text for 7"):
            index.rebuild()
        index.add([question(7)])
        assert (index.check(), contents(path)) == ([], before)


@pytest.mark.parametrize("change", ["kind = 'linked'", "other = '9'", "created = 1"])
def test_a_damaged_link_is_found_and_never_rebuilt_from(path, change):
    change_store(path, f"UPDATE links SET {change} WHERE id = '3'")
    with Index.open(path) as index:
        assert "damaged links" in index.check()[0]
        with pytest.raises(AskalikeError, match="damaged links"):
            index.rebuild()


def test_each_page_of_the_store_is_checked(original, path):
    file = Folder(path).current() / "store.sqlite"
    whole = file.read_bytes()
    for start in range(0, len(whole), 4096):
        if page := whole[start : start + 4096].strip(b"\0"):
            file.write_bytes(whole[:start] + b"\xff" * 4096 + whole[start + 4096 :])
            result = cli("check", "--index", path)
            assert result.exit_code == 1, page
            assert "store.sqlite" in result.output


def test_an_unexpected_error_in_a_query_names_check_and_reads_no_other_file(path, monkeypatch):
    change_store(path, "UPDATE questions SET tags = '[' WHERE id = '7'")
    monkeypatch.delattr("indexer.storage.integrity.checksums")
    with pytest.raises(AskalikeError, match=r"JSONDecodeError.*askalike check"):
        Index.open(path).question("7")


def test_index_replaces_a_ruined_store(path):
    truncate(Folder(path).current() / "store.sqlite")
    with forums.build(path, version=1) as index:
        assert (index.check(), forums.leftovers(path)) == ([], set())


def test_a_pointer_to_no_generation_gets_nothing_cleared_away(path):
    generation = Folder(path).current()
    typed = {"format": 3, "owner": "a" * 16, "generation": "b" * 16}
    (path / "askalike.json").write_text(json.dumps(typed))
    run_every_command(path)
    (path / "askalike.json").write_text(json.dumps(typed | {"generation": generation.name}))
    with Index.open(path) as index:
        assert index.check() == []


def test_a_newer_format_is_refused_by_name_and_left_alone(path):
    (path / "askalike.json").write_text('{"format": 99, "anything": []}')
    before = forums.files(path)
    source = forums.saved(path.parent / "more.jsonl", [question(50)])
    for arguments in (["query", "a"], ["check"], ["rebuild"], ["add", source], ["index", source]):
        result = cli(*arguments, "--index", path)
        assert result.exit_code == 1
        assert "format 99" in result.output
        assert "Upgrade askalike" in result.output
    assert forums.files(path) == before
