import json

import ir_measures
import pytest

from askalike import AskalikeError, Index
from tests.askalike.forums import cli
from tests.sample_forum import LINKS, QUESTIONS

STORED = {question.id: question for question in QUESTIONS[:60]}
PAIRS = [(k.id, k.related_id) for k in LINKS if {k.id, k.related_id} <= STORED.keys()]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.fixture(scope="module")
def beir(tmp_path_factory):
    """Every query is also in the corpus, which has no titles. One has nothing relevant."""
    folder, asked = tmp_path_factory.mktemp("beir"), [*dict(PAIRS), "3"]
    texts = {id: f"{each.title}\n{each.body}" for id, each in STORED.items()}
    write_lines(folder / "corpus.jsonl", ({"_id": q, "title": "", "text": texts[q]} for q in texts))
    write_lines(folder / "queries.jsonl", ({"_id": q, "text": STORED[q].title} for q in asked))
    judged = [*((*pair, 2) for pair in PAIRS), *((q, "59", 1) for q in dict(PAIRS)), ("3", "4", 0)]
    (folder / "qrels").mkdir()
    rows = [("query-id", "corpus-id", "score"), *judged]
    (folder / "qrels/test.tsv").write_text("".join("\t".join(map(str, r)) + "\n" for r in rows))
    return folder, [ir_measures.Qrel(*row) for row in judged]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with Index.build(list(STORED.values()), tmp_path_factory.mktemp("i"), encoder=None) as built:
        yield built


def test_a_beir_folder_gets_the_graded_figures_of_ir_measures(beir, tmp_path):
    flags = ("--encoder", "none", "--runs", tmp_path, "--report", tmp_path / "r.html", "--json")
    systems = json.loads(cli("evaluate", "--collection", beir[0], *flags).stdout)["systems"]
    measures = {"ndcg": ir_measures.nDCG @ 10, "map": ir_measures.AP}
    assert list(systems) == ["engine", "embeddings", "fusion"]
    for name, ours in systems.items():
        run = list(ir_measures.read_trec_run(str(tmp_path / f"{name}.run")))
        assert all(hit.query_id != hit.doc_id for hit in run)
        for qrels in (beir[1], list(ir_measures.read_trec_qrels(str(tmp_path / "qrels.txt")))):
            theirs = ir_measures.calc_aggregate(measures.values(), qrels, run)
            assert [ours[m] for m in measures] == pytest.approx(
                [*map(theirs.get, measures.values())]
            )
    assert systems["fusion"]["ndcg"] > 0.3


def test_a_text_with_no_title_gets_its_opening_as_one(tmp_path):
    texts = ["Is it safe? I ask as it smells.", "It smells. " + "Very much so. " * 40]
    write_lines(tmp_path / "c.jsonl", ({"_id": n, "text": text} for n, text in enumerate(texts)))
    with Index.build(tmp_path / "c.jsonl", tmp_path / "index", encoder=None) as built:
        assert (built.question("0").title, built.question("0").body) == (texts[0], "")
        assert f"{built.question('1').title}|{built.question('1').body[:4]}" == "It smells.|Very"


def test_qrels_alone_ask_with_the_stored_questions(index, tmp_path):
    (qrels := tmp_path / "qrels.csv").write_text(
        "query_id,corpus_id\n" + "".join(f"{one},{other}\n" for one, other in PAIRS)
    )
    index.evaluate("engine", qrels=qrels).write_runs(tmp_path)
    query, run = PAIRS[0][0], ir_measures.read_trec_run(str(tmp_path / "engine.run"))
    assert [hit.doc_id for hit in run if hit.query_id == query] == [
        match.id for match in index.related_to(query, model="engine")
    ]


def test_a_query_may_find_a_judged_namesake_but_never_itself(index, tmp_path):
    queries = [{"id": "1", "title": STORED["1"].body}, {"id": "2", "title": STORED["2"].title}]
    (tmp_path / "qrels").write_text("1 0 1 1\n2 0 2 1\n")
    (tmp_path / "mine.run").write_text("1 Q0 1 1 1 x\n2 Q0 2 1 1 x\n")
    files = {"qrels": tmp_path / "qrels", "own_runs": tmp_path / "mine.run"}
    evaluation = index.evaluate(queries=queries, **files)
    assert [row["recall_at_10"] for row in evaluation.per_query()] == [1] * 4 + [0] * 4
    assert "call 1 queries relevant to themselves" in " ".join(evaluation.to_dict()["notes"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [("x 0 1 1", "queries x, which are not in"), ("1 0 x 1", "holds no question")],
)
def test_qrels_of_another_collection_are_refused(index, tmp_path, line, cause):
    (tmp_path / "qrels").write_text(line)
    with pytest.raises(AskalikeError, match=cause):
        index.evaluate(qrels=tmp_path / "qrels")


def test_a_folder_that_is_no_collection_says_what_it_lacks(tmp_path):
    assert "has no corpus.jsonl" in cli("evaluate", "--collection", tmp_path).stderr


def test_a_baseline_that_no_index_holds_is_refused_with_the_cause(sample, tmp_path):
    (qrels := tmp_path / "qrels.txt").write_text("31 0 1 1\n")
    with pytest.raises(AskalikeError, match="random is not one"):
        sample.evaluate("random", qrels=qrels)


def test_with_no_dates_a_hit_gains_nothing_from_its_place_in_the_order(tmp_path):
    """Of two that are equally alike, a live query prefers the newer, and a tie the first."""
    asked = "Kettle lid rattles when the water boils"
    titles = ["Kettle lid rattles", *(q.title for q in STORED.values()), "Kettle lid rattles"]
    (tmp_path / "qrels").write_text("q 0 0 1\n")
    questions = [{"id": n, "title": title} for n, title in enumerate(titles)]
    with Index.build(questions, tmp_path / "index", encoder=None) as index:
        assert index.related(asked)[0].id != "0"
        figures = index.evaluate(queries=[{"id": "q", "title": asked}], qrels=tmp_path / "qrels")
    assert figures.to_dict()["systems"]["fusion"]["mrr"] == 1
