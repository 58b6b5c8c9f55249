"""The peers. They get askalike's cleaned text for free, and are cut to the same length."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.measuring import median_ms, peak_mb, seconds

TOKENS = 128
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
# Far more than 128 tokens, so that no peer spends time on text that it will cut.
CHARACTERS = 1536
# Embedding takes time in proportion to the texts, so sentence-transformers is timed on so few.
TIMED_SHARE = 8
AGE_WEIGHTS = np.linspace(0, 0.1, 21)


def text_of(question):
    return f"{question['title']} {question['body'][:CHARACTERS]}"


def read(path):
    return json.loads(Path(path).read_text())


def download():
    from sentence_transformers import CrossEncoder, SentenceTransformer

    SentenceTransformer(ENCODER)
    CrossEncoder(CROSS_ENCODER)


class Dense:
    """sentence-transformers' defaults: float32, batches of 32 sorted by length, exact search.

    To spare the run a second pass of the same model, it searches the vectors that `Lean` made.
    """

    share = TIMED_SHARE

    def __init__(self, folder):
        from sentence_transformers import SentenceTransformer

        self.file = Path(folder) / "lean" / "vectors.npy"
        self.model = SentenceTransformer(ENCODER, device="cpu")
        self.model.max_seq_length = TOKENS

    def build(self, questions):
        self.model.encode(list(map(text_of, questions)))

    @cached_property
    def vectors(self):
        import torch

        return torch.from_numpy(np.load(self.file))

    def scores(self, question):
        vector = self.model.encode(text_of(question), convert_to_tensor=True)
        return (self.vectors @ vector).numpy()


class Lean:
    """The strongest simple set-up: our int8 encoder in onnxruntime, exact search, and recency.

    The weight of the age is the best for the training queries.
    """

    share = 1

    def __init__(self, folder):
        import onnxruntime
        from tokenizers import Tokenizer

        self.folder, model = Path(folder), Path(read(Path(folder) / "model.json"))
        self.file = self.folder / "lean" / "vectors.npy"
        self.session = onnxruntime.InferenceSession(model / "onnx/model_quantized.onnx")
        self.tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
        self.tokenizer.enable_truncation(TOKENS)
        self.tokenizer.no_padding()

    def build(self, questions):
        """A text on each core is faster than padded batches on all of them."""
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(self.session._model_path, options)
        self.file.parent.mkdir(exist_ok=True)
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            np.save(self.file, vectors := np.array(list(threads.map(self._encode, questions))))
        totals = np.zeros(len(AGE_WEIGHTS))
        for row, older, relevant in read(self.folder / "training.json"):
            cosines = vectors[:older] @ vectors[row]
            scores = cosines - AGE_WEIGHTS[:, None] * self._log_ages(older)
            ranks = 1 + (scores > scores[:, relevant].max(axis=1, keepdims=True)).sum(axis=1)
            totals += (ranks <= 10) / ranks
        np.save(self.file.with_name("weight.npy"), AGE_WEIGHTS[totals.argmax()])

    @cached_property
    def stored(self):
        return np.load(self.file, "r"), np.load(self.file.with_name("weight.npy"))

    @cached_property
    def days(self):
        return np.load(self.folder / "days.npy")

    def scores(self, question):
        (vectors, weight), older = self.stored, question["older"]
        # BLAS's idle threads would spin on the encoder's cores.
        cosines = np.einsum("ij,j->i", vectors, self._encode(question))
        return cosines[:older] - weight * self._log_ages(older)

    def _log_ages(self, older):
        return np.log1p(self.days[older - 1] - self.days[:older])

    def _encode(self, question):
        ids = np.array([self.tokenizer.encode(text_of(question)).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector = self.session.run(None, inputs)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)


class Sparse:
    """bm25s with English stop words and stemming, and the title counted three times."""

    share = 1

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


RETRIEVERS = {"lean": Lean, "dense": Dense, "sparse": Sparse}


def build(folder, retriever):
    questions, built = read(Path(folder) / "questions.json"), RETRIEVERS[retriever](folder)
    return built.share * seconds(lambda: built.build(questions[:: built.share]))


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
