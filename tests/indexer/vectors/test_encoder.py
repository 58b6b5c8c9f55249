import os
import socket
import subprocess
import sys

import pytest

from askalike import AskalikeError, Index, Question
from indexer.vectors.encoder import Encoder
from indexer.vectors.encoder_files import DEFAULT_ENCODER, locate
from indexer.vectors.unit import decoded
from tests.sample_forum import QUESTIONS, QUESTIONS_FILE, forum_of


def test_a_paraphrase_with_no_shared_word_is_nearer_than_another_subject(sample):
    titles = ["My car won't start", "Automobile engine fails to turn over", "Baking rye bread"]
    encoded = forum_of(sample).profiler.encoder.encode([Question("", title) for title in titles])
    asked, paraphrase, other = decoded(encoded, parts=2)[:, 0]
    assert asked @ paraphrase > asked @ other + 0.3


def test_a_question_has_the_same_vectors_alone_and_in_a_batch_on_any_number_of_cores(
    sample, monkeypatch
):
    encoder, questions, found = forum_of(sample).profiler.encoder, QUESTIONS[:30], []
    for threads in ("1", "2"):
        monkeypatch.setenv("ASKALIKE_THREADS", threads)
        found += [[encoder.encode([each])[0] for each in questions], encoder.encode(questions)]
    assert found == found[:1] * 4


def test_the_default_encoder_keeps_the_settings_that_its_hash_covers(sample):
    [settings] = sample.path.glob("*/encoder/encoder.json")
    assert settings.read_text() == '{"tokens": 64, "pooling": "mean", "gist": true}'


def test_an_encoder_from_a_folder_is_recorded_by_its_hash(sample, tmp_path):
    index = Index.build(QUESTIONS[:5], tmp_path / "index", encoder=locate(DEFAULT_ENCODER))
    assert index.info()["encoder"]["hash"] == sample.info()["encoder"]["hash"]


def test_another_encoder_is_never_mixed_with_the_stored_vectors(sample_copy):
    [settings] = sample_copy.path.glob("*/encoder/encoder.json")
    settings.write_text('{"tokens": 128, "pooling": "first"}')
    with pytest.raises(AskalikeError, match="not the one that made the stored vectors"):
        sample_copy.related("sour espresso")


@pytest.mark.parametrize(
    ("files", "cause"),
    [({}, "no model.onnx"), ({"model.onnx": "x", "tokenizer.json": "{}"}, "can't be run")],
)
def test_a_folder_that_is_no_encoder_is_refused(tmp_path, files, cause):
    (tmp_path / "model").mkdir()
    for name, content in files.items():
        (tmp_path / "model" / name).write_text(content)
    with pytest.raises(AskalikeError, match=cause):
        Index.build(QUESTIONS[:5], tmp_path / "index", encoder=tmp_path / "model")


def test_an_encoder_that_cannot_be_fetched_names_the_other_choices(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        done = subprocess.run(
            [
                sys.executable,
                "-m",
                "askalike",
                "index",
                QUESTIONS_FILE,
                "--index",
                tmp_path / "new",
            ],
            env=os.environ | hub | {"HF_HOME": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 1
    assert "--encoder FOLDER" in done.stderr
    assert "--encoder none" in done.stderr
    assert not (tmp_path / "new").exists()


def test_a_brief_encoder_reads_a_short_question_as_written_and_a_long_one_for_its_gist(tmp_path):
    source = locate(DEFAULT_ENCODER)
    plain, brief = (Encoder.install(source, tmp_path / str(b), briefly=b) for b in (False, True))
    short = Question("", "Crash on start", "It stops, with `0x7fff5fbff8a0`.")
    assert brief.encode([short]) == plain.encode([short])
    frames = "".join(f" at org.app.Main.run{n}(Main.java:{n})" for n in range(20))
    long = Question("", "Crash", f"It fails, fails: 0x7fff5fbff8a0 {frames} (the disk isn't there)")
    [read], [told] = (
        brief.encode([long]),
        plain.encode([Question("", "Crash", "It fails the disk isn't there")]),
    )
    assert read == told
    # An index made before, or with another encoder, goes on as it was through a rebuild.
    assert Encoder.install(plain.folder, tmp_path / "again", True).fingerprint == plain.fingerprint
