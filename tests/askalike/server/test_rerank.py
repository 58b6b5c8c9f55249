import math

import cohere
import pytest

from askalike import Index

QUERY = "Grey liquid on my sourdough starter"
TEXTS = ["Which grinder for espresso?", "Feeding a starter", "My sourdough starter has grey liquid"]


@pytest.mark.parametrize("client", [cohere.Client, cohere.ClientV2])
def test_the_cohere_client_gets_the_python_apis_scores(reader, sample, client):
    with Index.open(sample) as index:
        scores = index.rerank(QUERY, TEXTS)
    reply = client("unused", base_url=reader.url, httpx_client=reader).rerank(
        model="rerank-v3.5", query=QUERY, documents=TEXTS, top_n=2
    )
    ranked = [(result.index, result.relevance_score) for result in reply.results]
    assert ranked == [(2, scores[2]), (1, scores[1])]


def test_the_cohere_client_may_send_objects_and_get_them_back(reader):
    client = cohere.Client("unused", base_url=reader.url, httpx_client=reader)
    documents = [{"subject": text, "text": TEXTS[0]} for text in TEXTS]
    reply = client.rerank(
        query=QUERY, documents=documents, rank_fields=["subject"], return_documents=True
    )
    assert [result.document.text for result in reply.results] == TEXTS[::-1]


def test_jinas_shape_takes_objects_with_text(reader):
    asked = {"model": "jina-reranker-v2", "query": QUERY, "documents": [{"text": t} for t in TEXTS]}
    reply = reader.post("/v1/rerank", json=asked).json()
    assert [result["index"] for result in reply["results"]] == [2, 1, 0]
    assert {"model", "usage"} <= set(reply)


def test_elasticsearchs_request_gets_only_the_keys_that_its_parser_knows(reader):
    asked = {"model": "m", "query": QUERY, "documents": TEXTS, "return_documents": True}
    reply = reader.post("/v1/rerank", json=asked | {"top_n": 22, "max_chunks_per_doc": 3})
    keys = [set(result) for result in reply.json()["results"]]
    assert keys == [{"index", "relevance_score", "document"}] * 3


def test_discourses_request_gets_a_list_best_first(reader):
    reply = reader.post("/rerank", json={"query": QUERY, "texts": TEXTS, "truncate": True}).json()
    assert [rank["index"] for rank in reply] == [2, 1, 0]
    assert all(set(rank) == {"index", "score"} and 0 < rank["score"] < 1 for rank in reply)
    asked = {"query": QUERY, "texts": TEXTS, "raw_scores": True, "return_text": True}
    raw = reader.post("/rerank", json=asked).json()[0]
    assert raw["text"] == TEXTS[2]
    assert 1 / (1 + math.exp(-raw["score"])) == pytest.approx(reply[0]["score"])


@pytest.mark.parametrize(("texts", "order"), [([], []), (["", "", QUERY], [2, 0, 1])])
def test_empty_texts_rank_last_in_the_order_given(reader, texts, order):
    reply = reader.post("/rerank", json={"query": QUERY, "texts": texts})
    assert [rank["index"] for rank in reply.json()] == order


@pytest.mark.parametrize(
    ("path", "asked", "cause"),
    [
        ("/v2/rerank", {"documents": ["a"] * 1001}, "1000"),
        ("/rerank", {"texts": ["a"] * 1001}, "1000"),
        ("/v1/rerank", {"documents": [{"image": "a.png"}]}, "rank_fields"),
        ("/v1/rerank", {"documents": TEXTS, "top_n": 0}, "top_n"),
        ("/v1/rerank", {"documents": TEXTS, "query": " "}, "query"),
    ],
)
def test_bad_input_gets_a_422_with_the_cause(reader, path, asked, cause):
    reply = reader.post(path, json={"query": QUERY} | asked)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]
