"""External systems, in one replay of the sample forum."""

import json
import secrets
from contextlib import closing
from datetime import timedelta

import httpx
import pytest

from askalike import AskalikeError, Question, Template
from indexer.engines.server.template import TemplateSearch
from tests.askalike.forums import cli
from tests.indexer.engines.forum import Server
from tests.sample_forum import QUESTIONS

pytestmark = pytest.mark.usefixtures("quick_fits")

STORED = {question.id: question for question in QUESTIONS}
MATCH = '{"multi_match": {"query": "{{query}}", "fields": ["title^3", "body"]}}'
OLDER = '{"range": {"created": {"lt": "{{before}}"}}}'
TEMPLATES = {
    "plain": f'{{"size": 3, "query": {MATCH} }}',
    "dated": f'{{"query": {{"bool": {{"must": {MATCH}, "filter": {OLDER} }} }} }}',
}


def hits_in(path):
    hits = {}
    for line in path.read_text().splitlines():
        hits.setdefault(line.split()[0], []).append(line.split()[2])
    return hits


@pytest.fixture(scope="module")
def index(plain_sample):
    return plain_sample


@pytest.fixture(scope="module")
def exported(index, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    assert cli("export", "--index", index.path, "--out", folder, "--replay").exit_code == 0
    return folder


@pytest.fixture(scope="module")
def gold(exported):
    gold = {}
    for line in (exported / "qrels/test.tsv").read_text().splitlines()[1:]:
        gold.setdefault(line.split()[0], []).append(line.split()[1])
    return gold


@pytest.fixture(scope="module")
def evaluated(index, gold, tmp_path_factory):
    """`mine.run` has the newest question, the query itself, and then a right answer."""
    folder = tmp_path_factory.mktemp("out")
    lines = (
        f"{query} Q0 {hit} 0 {-place} mine\n"
        for query, hits in gold.items()
        for place, hit in enumerate(dict.fromkeys([QUESTIONS[-1].id, query, hits[0]]))
    )
    (folder / "mine.run").write_text("".join(lines))
    (folder / "code.py").write_text("def last(query, texts): return range(len(texts))")
    result = cli(
        *("evaluate", "--index", index.path, "--json", "--runs", folder / "runs"),
        *("--model", f"{folder}/code.py:last", "--model", "fusion", "--baseline", "MINE"),
        *("--own-run", folder / "mine.run", "--retriever", "embeddings", "--depth", "4"),
        *("--per-query", folder / "queries.json"),
    )
    return json.loads(result.stdout), folder


def test_every_model_reranks_the_retrievers_first_hits(evaluated):
    first, last, fusion, engine = (
        hits_in(evaluated[1] / f"runs/{name}.run")
        for name in ("embeddings", "last", "fusion", "engine")
    )
    assert last == {query: hits[3::-1] for query, hits in first.items()}
    assert all({*fusion[query]} == {*hits} for query, hits in last.items())
    assert {len(hits) for hits in engine.values()} == {10}


def test_hits_from_the_future_are_reported_and_not_scored(evaluated, gold):
    result, newer = evaluated[0], len(gold.keys() - {QUESTIONS[-1].id})
    assert result["systems"]["mine"]["mrr"] == 1
    assert f"mine gave {newer} hits that are not older" in " ".join(result["notes"])


def test_every_system_is_tested_against_the_baseline(evaluated):
    first, *others = evaluated[0]["systems"].items()
    assert first[0] == "mine"
    assert {system["baseline"] for _, system in others} == {"mine"}


def test_breakdowns_and_each_querys_values_add_up_to_the_means(evaluated, gold):
    result, rows = evaluated[0], json.loads((evaluated[1] / "queries.json").read_text())
    total = result["systems"]["engine"]["map"] * len(gold)
    assert sum(row["map"] for row in rows if row["system"] == "engine") == pytest.approx(total)
    for by in ("year", "age"):
        groups = result["breakdowns"][by].values()
        sums = (group["queries"] * group["systems"]["engine"]["map"] for group in groups)
        assert sum(sums) == pytest.approx(total)
    row = next(row for row in rows if len(gold[row["query_id"]]) == 1)
    query, original = STORED[row["query_id"]], STORED[gold[row["query_id"]][0]]
    assert (row["year"], row["tags"]) == (query.created.year, list(query.tags))
    assert row["age_days"] == pytest.approx((query.created - original.created) / timedelta(1))


def test_the_export_is_the_replays_own(exported, gold, evaluated, index):
    assert gold == hits_in(evaluated[1] / "runs/qrels.txt")
    corpus = map(json.loads, (exported / "corpus.jsonl").read_text().splitlines())
    times = {each["_id"]: each["metadata"]["time"] for each in corpus}
    assert times.keys() == STORED.keys()
    assert all(times[hit] < times[query] for query, hits in gold.items() for hit in hits)
    with pytest.raises(AskalikeError, match="exists already"):
        index.export_replay(exported)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--baseline nn", "Choose engine, embeddings, fusion"),
        ("--retriever encoder", "has no encoder"),
        ("--own-run engine.run", "Two systems are named 'engine'"),
        ("--own-run absent.run", "absent.run"),
        ("--own-run other.run", "has none of the queries"),
        ("--template other.run", "--template needs --search"),
        ("--id-field key", "--id-field needs --template"),
        ("--queries other.run", "--queries needs --qrels"),
        ("--model absent.py:score", "absent.py can't be run"),
    ],
)
def test_a_mistake_is_refused_before_the_replay(index, tmp_path, monkeypatch, flags, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("askalike.evaluation.on_index.run_replay", None)
    (tmp_path / "other.run").write_text("x Q0 y 1 1 other\n")
    assert cause in cli("evaluate", "--index", index.path, *flags.split()).stderr


@pytest.fixture(scope="module")
def production(server_url):
    """The forum's own search index, which has other ids as `_id`."""
    with closing(Server(server_url, server_url)) as server:
        for each in QUESTIONS:
            document = {"title": each.title, "body": each.body, "post": {"key": each.id}}
            document["created"] = each.created.isoformat()
            server.call("PUT", f"/{server.alias}/_doc/{secrets.token_hex(6)}", document)
        server.call("POST", f"/{server.alias}/_refresh")
        yield f"{server_url}/{server.alias}"


@pytest.fixture
def templates(tmp_path):
    stored = json.dumps({"script": {"lang": "mustache", "source": TEMPLATES["plain"]}})
    for name, text in (TEMPLATES | {"stored": stored}).items():
        (tmp_path / f"{name}.json").write_text(text)
    return [tmp_path / f"{name}.json" for name in (*TEMPLATES, "stored")]


def test_a_template_finds_only_the_past(index, production, templates, tmp_path):
    given = [Template(path, production, id_field="post.key") for path in templates]
    evaluation = index.evaluate("engine", templates=given, baseline="plain")
    evaluation.write_runs(tmp_path)
    plain, dated, stored = (hits_in(tmp_path / f"{path.stem}.run") for path in templates)
    assert plain == dated == stored
    assert {len(hits) for hits in plain.values()} == {10}
    assert all(STORED[hit].created < STORED[q].created for q in plain for hit in plain[q])
    query = STORED[next(iter(plain))]
    body = TEMPLATES["plain"].replace('"{{query}}"', json.dumps(f"{query.title} {query.body}"))
    reply = httpx.post(f"{production}/_search", json=json.loads(body) | {"size": 200}, timeout=60)
    direct = [hit["_source"]["post"]["key"] for hit in reply.json()["hits"]["hits"]]
    assert plain[query.id] == [hit for hit in direct if STORED[hit].created < query.created][:10]
    assert "IDF has seen the future" in evaluation.to_dict()["notes"][-1]


def test_a_querys_text_stays_text_and_is_shortened_to_fit(production, templates):
    query = Question("", 'espresso"}}, "size": 0, \\ {{id}}\n', " ".join(map(str, range(2000))))
    with closing(TemplateSearch(templates[0], production, "post.key", None)) as search:
        hits, is_cut = search.search(query, None, 5)
    assert (len(hits), is_cut) == (5, True)


@pytest.mark.parametrize(
    ("text", "suffix", "field", "cause"),
    [
        (TEMPLATES["plain"], "", "_id", "Name the field that holds the ids"),
        (TEMPLATES["plain"], "", "key", "has no 'key'"),
        (TEMPLATES["plain"], "-absent", "_id", "Correct --search"),
        ('{"query": {"no_such": "{{query}}"}}', "", "_id", "failed on the query"),
        ('{"query": {"match": {"title": "{{words}}"}}}', "", "_id", "asks for no question's"),
    ],
)
def test_a_wrong_template_is_explained(index, production, tmp_path, text, suffix, field, cause):
    (path := tmp_path / "own.json").write_text(text)
    with pytest.raises(AskalikeError, match=cause):
        index.evaluate(templates=Template(path, production + suffix, id_field=field))
