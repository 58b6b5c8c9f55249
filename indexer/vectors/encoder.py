"""A sentence encoder, run by onnxruntime."""

import json
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy

from indexer.errors import AskalikeError, StorageError
from indexer.records import Question
from indexer.text.addresses import without_addresses
from indexer.text.gist import gist
from indexer.vectors import encoder_files, model_files
from indexer.vectors.head import sentence_vectors
from indexer.vectors.transformer import CHARACTERS_PER_TOKEN, Transformer
from indexer.vectors.unit import Vectors, codes, decoded

_UNRELATED = (
    "How do I get candle wax out of a tablecloth?",
    "Puppy keeps biting my ankles",
    "Radiator stays cold at the bottom",
    "Knitted scarf curls at the edges",
    "What is the offside rule?",
    "Whom or who after a preposition?",
    "How are hurricanes named?",
    "How long do lentils need to soak?",
)


def read_text(question: Question) -> tuple[str, str]:
    """The title and the body that an encoder is given. An address would cost it many tokens."""
    return without_addresses(question.title), without_addresses(question.body)


def title_alone(encoded: bytes) -> bytes:
    """From what `encode` gave for a question, what it would give for its title with no body."""
    return encoded[len(encoded) // 2 :] * 2


class Encoder:
    """The encoder installed in a folder. It is loaded at first use, if its hash is as recorded."""

    def __init__(self, folder: Path, fingerprint: str) -> None:
        self.folder = folder
        self.fingerprint = fingerprint

    @classmethod
    def install(cls, source: Path, folder: Path, briefly: bool = False) -> Self:
        return cls(folder, encoder_files.install(source, folder, briefly))

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether a question's stored vectors also serve when it is asked. Nothing is loaded."""
        try:
            return "query_prompt" not in model_files.config(self.folder / encoder_files.SETTINGS)
        except AskalikeError:  # Loading tells of the damage, and of its remedy.
            return False

    @cached_property
    def is_default(self) -> bool:
        return encoder_files.is_default(self.folder / model_files.MODEL)

    def encode(self, questions: Sequence[Question]) -> list[bytes]:
        """For each question, the codes of its whole text and then of its title, to be stored."""
        return self._encode(questions, "prompt")

    def encode_queries(self, questions: Sequence[Question]) -> list[bytes]:
        """As `encode`, for questions that are asked."""
        if self.is_symmetric:
            return self.encode(questions)
        return self._encode(questions, "query_prompt")

    def unrelated_cosine(self) -> float:
        """The median cosine of texts that have nothing to do with each other."""
        vectors = decoded(self.encode([Question("", title) for title in _UNRELATED]), 2)[:, 0]
        cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
        return round(min(float(np.median(cosines)), 0.95), 2)

    def has_word(self, word: str) -> bool:
        """Whether it is one token, as common words are. Two letters always are, and don't count."""
        tokenizer = self._transformer.tokenizer
        return len(word) > 2 and len(tokenizer.encode(word, add_special_tokens=False)) == 1

    def can_read(self, text: str) -> bool:
        """Whether it knows the script. If not, all such texts get much the same vector."""
        if text.isascii():
            return True
        tokenizer = self._transformer.tokenizer
        tokens: list[str] = tokenizer.encode(text, add_special_tokens=False).tokens
        return 3 * tokens.count(getattr(tokenizer.model, "unk_token", "")) <= len(tokens)

    def _encode(self, questions: Sequence[Question], prompt: str) -> list[bytes]:
        if not questions:
            return []
        titles, bodies = zip(*map(read_text, questions), strict=True)
        wholes = tuple(map(self._whole, titles, bodies))
        places = {text: at for at, text in enumerate(dict.fromkeys(wholes + titles))}
        rows = codes(self._vectors(list(places), self._settings.get(prompt, "")))
        vectors = [row.tobytes() for row in rows]
        return [
            vectors[places[a]] + vectors[places[b]] for a, b in zip(wholes, titles, strict=True)
        ]

    def _whole(self, title: str, body: str) -> str:
        """A question that fits is always read as it is written."""
        tokens = self._settings["tokens"]
        text = f"{title} {body[: tokens * CHARACTERS_PER_TOKEN]}".strip()
        if not (self._settings.get("gist") and body):
            return text
        if len(text.split()) <= tokens and not self._tokens(text).overflowing:
            return text
        return " ".join([title, *gist(body, tokens)]).strip()

    def _vectors(self, texts: list[str], prompt: str) -> Vectors:
        settings, skipped = self._settings, 0
        if prompt and settings.get("skip_prompt"):
            special = self._tokens(prompt).special_tokens_mask
            skipped = len(special) - sum(special[-1:])
        finish = partial(sentence_vectors, settings, self._layers, skipped)
        try:
            return self._transformer.run([self._tokens(prompt + text) for text in texts], finish)
        except ValueError as error:
            raise self._transformer.unusable(error) from error

    def _tokens(self, text: str) -> Any:
        is_lowered = self._settings.get("lower_case")
        return self._transformer.tokenizer.encode(text.lower() if is_lowered else text)

    @cached_property
    def _settings(self) -> dict[str, Any]:
        if encoder_files.fingerprint(self.folder) != self.fingerprint:
            raise StorageError(
                f"The encoder in {self.folder} is not the one that made the stored vectors. "
                "Restore it from a backup, or run `askalike rebuild --encoder NAME`."
            )
        return dict(json.loads((self.folder / encoder_files.SETTINGS).read_bytes()))

    @cached_property
    def _layers(self) -> dict[str, Vectors]:
        path = self.folder / encoder_files.LAYERS
        return safetensors.numpy.load(path.read_bytes()) if "layers" in self._settings else {}

    @cached_property
    def _transformer(self) -> Transformer:
        settings = self._settings
        return Transformer(self.folder, settings["tokens"], "The encoder", settings.get("output"))
