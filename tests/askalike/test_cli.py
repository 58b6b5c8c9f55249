import csv
import gzip
import json
import re
import subprocess
import sys

import pytest

from askalike import Index, Question
from tests.askalike.forums import cli
from tests.sample_forum import LINKS_FILE, QUESTIONS, QUESTIONS_FILE
from tests.shared_data import shared


def printed_json(*arguments):
    result = cli(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def imported_by(*arguments):
    code = "import sys, askalike.cli; askalike.cli.main(standalone_mode=False); print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).split())


def test_help_imports_nothing_heavy():
    assert not imported_by("--help") & {"numpy", "faiss", "tantivy", "rich.console", "fastapi"}


def test_a_default_query_imports_no_training_library(sample):
    modules = imported_by("query", "flat loaf", "--index", sample.path)
    assert "onnxruntime" in modules
    assert not modules & {"torch", "gensim", "sklearn", "scipy", "pandas", "huggingface_hub"}


def test_index_ends_with_what_it_indexed_and_left_out(tmp_path):
    (tmp_path / "more.csv").write_text("id,related_id,kind\n1,1,duplicate\n1,999,linked\n")
    links = ["--links", LINKS_FILE, "--links", tmp_path / "more.csv"]
    result = cli("index", QUESTIONS_FILE, *links, "--index", tmp_path / "new", "--encoder", "none")
    assert "192 questions, 59 duplicate links and 16 other links" in result.stdout
    assert "1  links from a question to itself" in result.stdout
    assert "1  links to a question that is not indexed" in result.stdout
    assert "Reading" in result.stderr


def test_a_dry_run_shows_the_mapping_and_writes_nothing(tmp_path):
    (tmp_path / "tickets.csv").write_text("Ref;Problem\n7;Printer jams\n")
    columns = ["--column", "id=Ref", "--column", "title=Problem"]
    result = cli(
        "index", tmp_path / "tickets.csv", *columns, "--dry-run", "--index", tmp_path / "x"
    )
    assert ["title", "<-", "Problem"] in [line.split() for line in result.stdout.splitlines()]
    assert "Printer jams" in result.stdout
    assert not (tmp_path / "x").exists()


@pytest.mark.usefixtures("quick_fits")
def test_json_has_the_documented_keys(sample):
    at = ["--index", sample.path]
    [hit] = printed_json("query", "flat loaf", "--tag", "sourdough", "-k", 1, *at)["results"]
    assert {"id", "title", "url", "score", "probability", "duplicate"} <= set(hit)
    [hit] = printed_json("query", "--id", 5, "--model", "engine", "-k", 1, *at)["results"]
    assert isinstance(hit["id"], str)
    assert "probability" not in hit
    assert printed_json("info", *at)["links"] == {"duplicate": 59, "linked": 16}
    systems = printed_json("evaluate", *at)["systems"]
    assert {"map", "mrr", "precision", "recall", "f1", "accuracy"} <= set(systems["fusion"])
    assert len(printed_json("models")) == 11 + 5


def test_explain_lists_each_features_part_of_the_score_and_of_the_log_odds(sample):
    output = cli("query", "flat loaf", "--index", sample.path, "--explain", "-k", 1).stdout
    assert "encoder.cosine" in output
    for section in output.partition("= score")[::2]:
        *parts, total = map(float, re.findall(r"(?m)^ +([+-]\d+\.\d\d) ", section))
        assert sum(parts) == pytest.approx(total, abs=0.08)


def test_semevals_test_pairs_are_evaluated_and_the_exported_run_scores_the_same(tmp_path):
    pairs = shared("semeval2016/pairs")
    files = ["--train", pairs / "train-part2.jsonl", "--test", pairs / "test2016.jsonl"]
    outputs = ["--runs", tmp_path, "--report", tmp_path / "report.html"]
    systems = printed_json("evaluate", *files, "--model", "svm-avg-30", *outputs)["systems"]
    scored = printed_json("score", tmp_path / "gold.relevancy", tmp_path / "svm-avg-30.pred")
    assert systems["engine"]["map"] == pytest.approx(0.7475, abs=5e-5)
    assert scored["map"] == pytest.approx(systems["svm-avg-30"]["map"])
    assert "svm-avg-30" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_hostile_title_stays_text_in_a_terminal_and_a_spreadsheet(tmp_path):
    title = "=cmd|kettle [bold]rattles\x1b]0;owned\x07 \x9b2J\u202e"
    hostile = [Question("@1", title), Question("-2", title)]
    Index.build([*QUESTIONS[:9], *hostile], tmp_path / "index", encoder=None)
    at = ["--index", tmp_path / "index"]
    for output in (cli("query", "kettle", *at).stdout, cli("duplicates", *at).stdout):
        assert "[bold]rattles" in output
        assert not set(output) & set("\x1b\x07\x9b\u202e")
    [row] = csv.DictReader(cli("duplicates", *at, "--csv").stdout.splitlines())
    assert (row["keep_id"], row["id"], row["title"][:5]) == ("'@1", "'-2", "'=cmd")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"id,title\n", "no questions"),
        (gzip.compress(QUESTIONS_FILE.read_bytes())[:3000], "dump"),
        (b"\x89PNG\r\n\x1a\n\x00\x00", "dump"),
        (b"id,title\n1,One\n1,Other\n", "line 3"),
    ],
    ids=["missing", "empty", "header", "truncated", "picture", "clash"],
)
def test_a_bad_file_is_refused_and_leaves_the_index_as_it_was(
    sample_copy, tmp_path, content, cause
):
    if content is not None:
        (tmp_path / "dump").write_bytes(content)
    result = cli("index", tmp_path / "dump", "--index", sample_copy.path, "--encoder", "none")
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
    assert (sample_copy.info()["questions"], sample_copy.check()) == (len(QUESTIONS), [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("query x --index .", "not an askalike index"),
        ("query x --id 1 --index INDEX", "either a TITLE"),
        ("query --id 999 --index INDEX", "no question with the id"),
        ("evaluate --index INDEX --model bert", "Unknown model"),
        ("evaluate --index INDEX --encoder none", "--encoder is for labelled pairs"),
        ("evaluate --test nowhere.tsv", "nowhere.tsv"),
        ("evaluate", "Give --index"),
        ("train --index INDEX --model engine", "can't be trained"),
        ("train --index INDEX --model nn --precision 0.8", "--precision is for fusion"),
        ("train --index INDEX --depth 20", "--depth is for the other models"),
        ("query x --index INDEX --model engine --precision 0.8", "--precision is for fusion"),
        ("index x --dry-run --json", "not both"),
        ("index x --index new --encoder no:such", "--encoder none"),
        ("train --pairs x.tsv", "--out"),
        ("index x --index new --shards 3", "needs --elasticsearch"),
        ("index x --index new --column title", "FIELD=NAME"),
        ("score gold run", "gold"),
    ],
)
def test_a_bad_command_names_its_cause(sample, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    result = cli(*(sample.path if word == "INDEX" else word for word in arguments.split()))
    assert result.exit_code != 0
    assert cause in result.stderr


def test_ctrl_c_while_a_library_loads_gives_no_traceback(monkeypatch, tmp_path):
    def interrupted(*arguments, **options):
        raise ImportError("initialization failed") from KeyboardInterrupt()

    monkeypatch.setattr(Index, "build", interrupted)
    result = cli("index", QUESTIONS_FILE, "--index", tmp_path / "index")
    assert (result.exit_code, result.output.strip()) == (1, "Aborted!")
