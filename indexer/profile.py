"""Everything that retrieval and ranking know about a question, computed once."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy

from indexer.bag import Bag, bags_of
from indexer.giveaways import Giveaways
from indexer.language import Language
from indexer.records import Question
from indexer.vectors.encoder import Encoder
from indexer.vectors.unit import Codes, codes
from indexer.vectors.word_vectors import WordVectors
from indexer.vocabulary import Text, Vocabulary

ENCODER_FOLDER = "encoder"
_ARRAYS, _SETTINGS = "words.safetensors", "words.json"


@dataclass(frozen=True, slots=True)
class Profile:
    """`title` has its give-aways hidden, and `words` is the IDF-weighted embedding.

    `encoded` is the encoder's vector of the whole text, then of the title. It may be empty.
    """

    title: str
    bag: Bag
    words: Codes
    encoded: Codes


@dataclass(frozen=True)
class Profiler:
    """What was learnt from a forum's text alone, with which any question is profiled."""

    language: Language
    giveaways: Giveaways
    vocabulary: Vocabulary
    word_vectors: WordVectors
    encoder: Encoder | None

    def profile(
        self,
        questions: Sequence[Question],
        encode: Callable[[Sequence[Question]], Codes] | None = None,
    ) -> list[Profile]:
        """Profile questions whose give-aways are hidden. `encode` stands in for the encoder."""
        bags = bags_of([Text.of(q, self.language) for q in questions], self.vocabulary)
        encoded = (encode or self.encode)(questions)
        return [
            Profile(question.title, bag, codes(self.word_vectors.embed(bag)), vectors)
            for question, bag, vectors in zip(questions, bags, encoded, strict=True)
        ]

    def encode(self, questions: Sequence[Question]) -> Codes:
        if self.encoder is None or not questions:
            return np.empty((len(questions), 0), np.int8)
        return codes(self.encoder.encode(questions)).reshape(len(questions), -1)

    def write(self, folder: Path) -> None:
        """Store all but the encoder, which is already installed in the folder."""
        arrays = {
            "terms": self.vocabulary.terms,
            "holders": self.vocabulary.holders,
            "vector_terms": self.word_vectors.terms,
            "vectors": self.word_vectors.table,
        }
        settings = {
            "language": self.language.name,
            "key_prefixes": self.giveaways.key_prefixes,
            "questions": self.vocabulary.questions,
            "mean_title_length": self.vocabulary.mean_title_length,
            "mean_body_length": self.vocabulary.mean_body_length,
            "encoder_hash": self.encoder.fingerprint if self.encoder else None,
        }
        (folder / _ARRAYS).write_bytes(safetensors.numpy.save(arrays))
        (folder / _SETTINGS).write_text(json.dumps(settings), encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Self:
        arrays = safetensors.numpy.load_file(folder / _ARRAYS)
        settings = json.loads((folder / _SETTINGS).read_bytes())
        sizes = (settings[name] for name in ("questions", "mean_title_length", "mean_body_length"))
        fingerprint = settings["encoder_hash"]
        return cls(
            Language(settings["language"]),
            Giveaways(settings["key_prefixes"]),
            Vocabulary(arrays["terms"], arrays["holders"], *sizes),
            WordVectors(arrays["vector_terms"], arrays["vectors"]),
            Encoder(folder / ENCODER_FOLDER, fingerprint) if fingerprint else None,
        )
