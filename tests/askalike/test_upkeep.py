"""An index learns again as it grows."""

import signal

import pytest

from askalike import AskalikeError, Index, Link, Question, upkeep
from askalike import build as api
from indexer import build
from indexer.storage.folder import Folder
from indexer.vectors.encoder import Encoder
from tests.askalike import forums
from tests.askalike.forums import SIZE, cli, contents, found, question, word
from tests.stored import TINY_ENCODER

pytestmark = pytest.mark.usefixtures("quick_fits")

KOMBUCHA = [Question("a", "Kombucha mould"), Question("b", "Kombucha fizz")]
HALF_MORE = [*KOMBUCHA, *map(question, range(40, 38 + SIZE // 2))]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with forums.build(tmp_path_factory.mktemp("growth") / "index", language="french") as index:
        return index.path


def knows_kombucha(index):
    return set(found(index, "kombucha", "embeddings", k=2)) == {"a", "b"}


def test_growing_by_half_teaches_the_new_words_and_loses_nothing(index, tmp_path):
    index.review("1", "2", duplicate=False)
    index.train(precision=0.8)
    (index.path / "sync.sqlite").write_bytes(b"a cursor")
    assert index.add([*HALF_MORE[:-1], Link("1", "absent")]).notes == ()
    assert not knows_kombucha(index)
    reviews, source = index.reviews(), forums.saved(tmp_path / "last.jsonl", HALF_MORE[-1:])
    assert "rebuilt" not in cli("add", source, "--no-rebuild", "--index", index.path).output
    before = contents(index.path)
    assert "rebuilt on its 45 questions" in cli("add", source, "--index", index.path).output
    info = index.info()
    assert (knows_kombucha(index), index.check()) == (True, [])
    assert (contents(index.path), index.reviews()) == (before, reviews)
    assert (info["language"], info["fusion"]["precision"]) == ("french", 0.8)
    assert (info["waiting"]["links"], forums.leftovers(index.path)) == (1, {"sync.sqlite"})


def test_all_rebuilds_together_take_in_three_times_the_questions(index, monkeypatch):
    def noted(*arguments):
        summary = built(*arguments)
        sizes.append(summary.added)
        return summary

    built, sizes = api.rebuild, []
    monkeypatch.setattr(api, "rebuild", noted)
    for start in range(SIZE, 120, 15):
        index.add(map(question, range(start, start + 15)))
    assert sizes == [45, 75, 120]


def test_queries_go_on_and_no_question_is_encoded_again(tmp_path, monkeypatch):
    def encode_noted(encoder, questions):
        # The dial's half-typed titles have no body, and are always encoded afresh.
        encoded.extend(each.title for each in questions if each.body)
        return encode(encoder, questions)

    def ask_and_write(*arguments):
        answers.append(found(reader, word(52)))
        write_corpus(*arguments)

    encode, write_corpus, encoded, answers = Encoder.encode, build.write_corpus, [], []
    path = forums.build(tmp_path / "forum", encoder=TINY_ENCODER).path
    monkeypatch.setattr(Encoder, "encode", encode_noted)
    monkeypatch.setattr(build, "write_corpus", ask_and_write)
    with Index.open(path) as index, Index.open(path) as reader:
        index.add(map(question, range(50, 70)))
        assert (answers, index.info()["changed_since_build"]) == ([["52"]], 0)
        assert encoded == [question(number).title for number in range(50, 70)]


def test_a_rebuild_that_fails_spoils_no_addition_and_waits_after_its_second_try(index, monkeypatch):
    def full_disk(*_):
        raise AskalikeError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(build, "write_corpus", full_disk)
        notes = [index.add(HALF_MORE).notes for _ in range(3)]
    assert ["disk is full" in "".join(each) for each in notes] == [True, True, False]
    assert (found(index, word(40)), index.check()) == (["40"], [])
    index.add(map(question, range(60, 65)))
    assert knows_kombucha(index)


def die_before_the_swap(path):
    Folder.publish = forums.die
    Index.open(path).add(HALF_MORE)


def test_a_rebuild_that_is_killed_is_finished_by_adding_again(index):
    assert forums.in_child(die_before_the_swap, index.path) == -signal.SIGKILL
    assert (found(index, word(40)), index.check(), knows_kombucha(index)) == (["40"], [], False)
    index.add(HALF_MORE)
    assert (knows_kombucha(index), forums.leftovers(index.path)) == (True, set())


def test_the_models_are_fitted_again_after_growing_by_a_tenth(index, monkeypatch):
    def noted(forum, choices):
        sizes.append(forum.store.count())
        return fit_models(forum, choices)

    fit_models, sizes = upkeep.fit_models, []
    monkeypatch.setattr(upkeep, "fit_models", noted)
    for number in range(SIZE, SIZE + 9):
        assert index.add([question(number)]).notes == ()
    assert sizes == [33, 37]


def test_fusion_is_trained_again_when_the_links_have_doubled(index):
    links = [Link(str(number), str(number + step)) for step in (1, 2, 3) for number in range(20)]
    notes = [index.add(links[start : start + 10]).notes for start in range(0, 60, 10)]
    assert ["trained again" in "".join(each) for each in notes] == [0, 1, 0, 0, 1, 0]
