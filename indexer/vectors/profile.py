"""Everything that retrieval and ranking know about a question, computed once."""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import safetensors.numpy
from numpy.typing import NDArray

from indexer.batches import batched
from indexer.errors import StorageError
from indexer.progress import step
from indexer.records import Question
from indexer.text.bag import bags_of, norms_of
from indexer.text.boilerplate import Boilerplate
from indexer.text.language import Language
from indexer.text.leaks import LeakFilter
from indexer.text.spelling import Completion, Spellings, add_uses, uses_in
from indexer.text.vocabulary import TermCounts, Text, Vocabulary
from indexer.vectors.encoder import Encoder
from indexer.vectors.unit import codes
from indexer.vectors.word_vectors import WordVectors

ENCODER_FOLDER = "encoder"
_ARRAYS, _SETTINGS = "words.safetensors", "words.json"
PROFILER_FILES = (_ARRAYS, _SETTINGS, ENCODER_FOLDER)
_LARGEST_SAMPLE = 60_000
_BATCH = 2048
_SPELT_BODIES = 2_000


class Profile(NamedTuple):
    """A question's terms and vectors, as bytes, which are quick to store, fetch and join.

    `title` is in UTF-8, and `words` is the IDF-weighted embedding. `encoded` is the encoder's
    vector of the whole text and then of the title, or empty. `bag` and `norms` are as in `bag.py`.
    """

    title: bytes
    words: bytes
    encoded: bytes
    bag: bytes
    norms: bytes


class Profiles(NamedTuple):
    """Several profiles, field by field."""

    title: Sequence[bytes]
    words: Sequence[bytes]
    encoded: Sequence[bytes]
    bag: Sequence[bytes]
    norms: Sequence[bytes]

    @classmethod
    def of(cls, profiles: Sequence[Profile]) -> Self:
        return cls(*([profile[at] for profile in profiles] for at in range(len(cls._fields))))


@dataclass(frozen=True)
class Count:
    """What a batch of questions adds to a forum's vocabulary, sample and spellings."""

    term_counts: TermCounts
    sample: list[Text]
    uses: Counter[str]

    @classmethod
    def of(
        cls,
        questions: Sequence[Question],
        texts: Sequence[Text],
        language: Language,
        first: int,
        total: int,
    ) -> Self:
        """The batch starts at the `first` of a `total`, over which the samples are even."""
        sampled, spelt = (math.ceil(total / size) for size in (_LARGEST_SAMPLE, _SPELT_BODIES))
        bodies = (question.body for question in questions[-first % spelt :: spelt])
        uses = uses_in([*(question.title for question in questions), *bodies], language)
        return cls(TermCounts.of(texts), list(texts[-first % sampled :: sampled]), uses)


def counts_of(questions: Collection[Question], language: Language) -> Iterator[Count]:
    for at, batch in enumerate(batched(questions, _BATCH)):
        texts = [Text.of(question, language) for question in batch]
        yield Count.of(batch, texts, language, at * _BATCH, len(questions))


@dataclass(frozen=True)
class Profiler:
    """What was learnt from a forum's text alone, with which any question is profiled."""

    language: Language
    leaks: LeakFilter
    vocabulary: Vocabulary
    word_vectors: WordVectors
    encoder: Encoder | None
    spellings: Spellings
    # The encoder's cosine between unrelated texts, which differs widely from one to another.
    unrelated_cosine: float

    @classmethod
    def learn(
        cls,
        counts: Iterable[Count],
        language: Language,
        leaks: LeakFilter,
        encoder: Encoder | None,
        start: Path | WordVectors | None = None,
        seed: int = 0,
    ) -> Self:
        """Add up the counts, and train word vectors on their sample."""
        sample: list[Text] = []
        uses: Counter[str] = Counter()

        def term_counts() -> Iterator[TermCounts]:
            for count in counts:
                sample.extend(count.sample)
                add_uses(uses, count.uses)
                yield count.term_counts

        vocabulary = Vocabulary.count(term_counts())
        with step("Training word vectors"):
            vectors = WordVectors.learn(sample, vocabulary, language, start, seed)
        unrelated = encoder.unrelated_cosine() if encoder else 0.0
        return cls(language, leaks, vocabulary, vectors, encoder, Spellings.of(uses), unrelated)

    def completion(self, question: Question) -> Completion | None:
        """What a title with no body may be about to say."""
        if question.body.strip():
            return None
        return self.spellings.complete(question.title, self.language, self.vocabulary)

    def encode_typed(
        self, questions: Sequence[Question], completions: Sequence[Completion | None]
    ) -> list[bytes]:
        """The encoder reads the completion in place of a word that neither it nor the forum has."""
        if self.encoder is None:
            return [b""] * len(questions)
        read = list(questions)
        for at, completion in enumerate(completions):
            if completion and completion.sure and not self.encoder.has_word(completion.typed):
                title = read[at].title.removesuffix(completion.typed) + completion.word
                read[at] = replace(read[at], title=title)
        return self.encoder.encode_queries(read)

    def profile(
        self,
        questions: Sequence[Question],
        known: Sequence[bytes | None] | None = None,
        texts: Sequence[Text] | None = None,
    ) -> list[Profile]:
        """Of questions whose label leaks are hidden. Pass what is `known` of their encodings."""
        texts = texts or [Text.of(question, self.language) for question in questions]
        bags = bags_of(texts, self.vocabulary)
        known = known or [None] * len(questions)
        new = [q for q, vectors in zip(questions, known, strict=True) if vectors is None]
        fresh = iter(self.encoder.encode(new) if self.encoder and new else ())
        encoded = [next(fresh, b"") if vectors is None else vectors for vectors in known]
        embedded = codes(self.word_vectors.embed(bags))
        parts = zip(questions, embedded, encoded, bags, norms_of(texts, bags), strict=True)
        return [
            Profile(
                question.title.encode(), words.tobytes(), vectors, bag.tobytes(), norms.tobytes()
            )
            for question, words, vectors, bag, norms in parts
        ]

    def write(self, folder: Path) -> None:
        """Store all but the encoder, which is already installed in the folder."""
        arrays: dict[str, NDArray[Any]] = {
            "terms": self.vocabulary.terms,
            "frequencies": self.vocabulary.frequencies,
            "vector_terms": self.word_vectors.terms,
            "vectors": self.word_vectors.table,
            "spellings": self.spellings.text,
            "spelling_uses": self.spellings.uses,
        }
        settings = {
            "language": self.language.name,
            "boilerplate": {
                kind: sorted(texts) for kind, texts in vars(self.leaks.boilerplate).items()
            },
            "key_prefixes": self.leaks.key_prefixes,
            "hosts": self.leaks.hosts,
            "unrelated_cosine": self.unrelated_cosine,
            "questions": self.vocabulary.questions,
            "mean_title_length": self.vocabulary.mean_title_length,
            "mean_body_length": self.vocabulary.mean_body_length,
            "encoder_hash": self.encoder.fingerprint if self.encoder else None,
        }
        (folder / _ARRAYS).write_bytes(safetensors.numpy.save(arrays))
        (folder / _SETTINGS).write_text(json.dumps(settings), encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls._read(folder)
        except (OSError, ValueError, LookupError, TypeError, safetensors.SafetensorError) as error:
            raise StorageError(
                f"{folder / _ARRAYS} or {_SETTINGS} beside it is missing or damaged. "
                "Run `askalike rebuild`, or train the model again."
            ) from error

    @classmethod
    def _read(cls, folder: Path) -> Self:
        arrays = safetensors.numpy.load_file(folder / _ARRAYS)
        settings = json.loads((folder / _SETTINGS).read_bytes())
        sizes = (settings[name] for name in ("questions", "mean_title_length", "mean_body_length"))
        fingerprint = settings["encoder_hash"]
        forms = dict(settings["boilerplate"])
        boilerplate = Boilerplate(**{kind: frozenset(texts) for kind, texts in forms.items()})
        return cls(
            Language(settings["language"]),
            LeakFilter(settings["key_prefixes"], boilerplate, settings["hosts"]),
            Vocabulary(arrays["terms"], arrays["frequencies"], *sizes),
            WordVectors(arrays["vector_terms"], arrays["vectors"]),
            Encoder(folder / ENCODER_FOLDER, fingerprint) if fingerprint else None,
            Spellings(arrays["spellings"], arrays["spelling_uses"]),
            float(settings["unrelated_cosine"]),
        )
