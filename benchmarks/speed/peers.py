"""The peers. They get askalike's cleaned text for free, and are cut to the same length."""

import json
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.measuring import median_ms, peak_mb, seconds

TOKENS = 128
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
# Far more than 128 tokens, so that no peer spends time on text that it will cut.
CHARACTERS = 1536


def text_of(question):
    return f"{question['title']} {question['body'][:CHARACTERS]}"


def read(path):
    return json.loads(Path(path).read_text())


def download():
    from sentence_transformers import CrossEncoder, SentenceTransformer

    SentenceTransformer(ENCODER)
    CrossEncoder(CROSS_ENCODER)


class Dense:
    """sentence-transformers' defaults: float32, batches of 32 sorted by length, exact search."""

    def __init__(self, folder):
        from sentence_transformers import SentenceTransformer

        self.file = Path(folder) / "dense" / "vectors.npy"
        self.model = SentenceTransformer(ENCODER, device="cpu")
        self.model.max_seq_length = TOKENS

    def build(self, questions):
        self.file.parent.mkdir(exist_ok=True)
        np.save(self.file, self.model.encode(list(map(text_of, questions))))

    @cached_property
    def vectors(self):
        import torch

        return torch.from_numpy(np.load(self.file))

    def scores(self, question):
        vector = self.model.encode(text_of(question), convert_to_tensor=True)
        return (self.vectors @ vector).numpy()


class Sparse:
    """bm25s with English stop words and stemming, and the title counted three times."""

    def __init__(self, folder):
        import Stemmer

        self.folder, self.stemmer = Path(folder) / "sparse", Stemmer.Stemmer("english")

    def build(self, questions):
        import bm25s

        index = bm25s.BM25()
        index.index(self._tokens(questions), show_progress=False)
        index.save(self.folder)

    @cached_property
    def index(self):
        import bm25s

        return bm25s.BM25.load(self.folder, mmap=True)

    def scores(self, question):
        return self.index.get_scores(self._tokens([question])[0] or [""])

    def _tokens(self, questions):
        import bm25s

        texts = [f"{question['title']} " * 3 + question["body"] for question in questions]
        return bm25s.tokenize(texts, stemmer=self.stemmer, return_ids=False, show_progress=False)


RETRIEVERS = {"dense": Dense, "sparse": Sparse}


def build(folder, retriever):
    questions, built = read(Path(folder) / "questions.json"), RETRIEVERS[retriever](folder)
    return seconds(lambda: built.build(questions))


def answer(folder, retriever, reranks, most=None):
    """Replay the test queries, each over the questions before it, and time each one."""
    searcher, queries = RETRIEVERS[retriever](folder), read(Path(folder) / "queries.json")[:most]
    if reranks:
        from sentence_transformers import CrossEncoder

        reranker = CrossEncoder(CROSS_ENCODER, max_length=2 * TOKENS, device="cpu")
        texts = read(Path(folder) / "texts.json")
    rankings = {}

    def ask(query):
        scores = searcher.scores(query)[: query["older"]]
        best = np.argpartition(-scores, 10)[:10]
        scores = scores[best]
        if reranks:
            scores = reranker.predict([(text_of(query), texts[row]) for row in best])
        rankings[query["id"]] = best[np.argsort(-scores, kind="stable")].tolist()

    return {"ms": median_ms(ask, queries), "memory": peak_mb(), "rankings": rankings}
