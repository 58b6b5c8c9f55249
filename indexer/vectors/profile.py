"""Everything that retrieval and ranking know about a question, computed once."""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import safetensors.numpy
from numpy.typing import NDArray

from indexer.batches import batched
from indexer.errors import AskalikeError
from indexer.progress import step
from indexer.records import Question
from indexer.text.bag import Bag, bags_of
from indexer.text.boilerplate import Boilerplate
from indexer.text.completion import Completion, Spellings, add_uses, uses_in
from indexer.text.giveaways import Giveaways
from indexer.text.language import TEXT_VERSION, Language
from indexer.text.logs import without_frames
from indexer.text.vocabulary import Holdings, Text, Vocabulary
from indexer.vectors.encoder import Encoder
from indexer.vectors.unit import codes
from indexer.vectors.word_vectors import WordVectors

ENCODER_FOLDER = "encoder"
_ARRAYS, _SETTINGS = "words.safetensors", "words.json"
PROFILER_FILES = (_ARRAYS, _SETTINGS, ENCODER_FOLDER)
_LARGEST_SAMPLE = 60_000
_BATCH = 2048
_SPELT_BODIES = 2_000


@dataclass(frozen=True, slots=True)
class Profile:
    """`title` has its give-aways hidden, and `words` is the IDF-weighted embedding.

    `encoded` is the encoder's vector of the whole text, then of the title. It may be empty.
    Arrays are kept as their bytes, which are quick to store, fetch and join.
    """

    title: str
    words: bytes
    encoded: bytes
    bag: bytes


@dataclass(frozen=True)
class Count:
    """What a batch of questions adds to a forum's vocabulary, sample and spellings."""

    holdings: Holdings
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
        return cls(Holdings.of(texts), list(texts[-first % sampled :: sampled]), uses)


def counts_of(questions: Collection[Question], language: Language) -> Iterator[Count]:
    for at, batch in enumerate(batched(questions, _BATCH)):
        texts = [Text.of(question, language) for question in batch]
        yield Count.of(batch, texts, language, at * _BATCH, len(questions))


@dataclass(frozen=True)
class Profiler:
    """What was learnt from a forum's text alone, with which any question is profiled."""

    language: Language
    giveaways: Giveaways
    vocabulary: Vocabulary
    word_vectors: WordVectors
    encoder: Encoder | None
    spellings: Spellings = field(default_factory=lambda: Spellings.of(Counter()))

    @classmethod
    def learn(
        cls,
        counts: Iterable[Count],
        language: Language,
        giveaways: Giveaways,
        encoder: Encoder | None,
        start: Path | WordVectors | None = None,
        seed: int = 0,
    ) -> Self:
        """Add up the counts, and train word vectors on their sample."""
        sample: list[Text] = []
        uses: Counter[str] = Counter()

        def holdings() -> Iterator[Holdings]:
            for count in counts:
                sample.extend(count.sample)
                add_uses(uses, count.uses)
                yield count.holdings

        vocabulary = Vocabulary.count(holdings())
        with step("Training word vectors"):
            vectors = WordVectors.learn(sample, vocabulary, language, start, seed)
        return cls(language, giveaways, vocabulary, vectors, encoder, Spellings.of(uses))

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

    def bags_without_frames(self, questions: Sequence[Question]) -> list[Bag]:
        """The words of questions whose give-aways are hidden, outside their stack frames."""
        told = (replace(question, body=without_frames(question.body)) for question in questions)
        return bags_of([Text.of(question, self.language) for question in told], self.vocabulary)

    def profile(
        self,
        questions: Sequence[Question],
        known: Sequence[bytes | None] | None = None,
        texts: Sequence[Text] | None = None,
    ) -> list[Profile]:
        """Of questions whose give-aways are hidden. Pass what is `known` of their encodings."""
        bags = bags_of(texts or [Text.of(q, self.language) for q in questions], self.vocabulary)
        known = known or [None] * len(questions)
        new = [q for q, vectors in zip(questions, known, strict=True) if vectors is None]
        fresh = iter(self.encoder.encode(new) if self.encoder and new else ())
        encoded = [next(fresh, b"") if vectors is None else vectors for vectors in known]
        embedded = codes(self.word_vectors.embed(bags))
        return [
            Profile(question.title, words.tobytes(), vectors, bag.tobytes())
            for question, words, vectors, bag in zip(
                questions, embedded, encoded, bags, strict=True
            )
        ]

    def write(self, folder: Path) -> None:
        """Store all but the encoder, which is already installed in the folder."""
        arrays: dict[str, NDArray[Any]] = {
            "terms": self.vocabulary.terms,
            "holders": self.vocabulary.holders,
            "vector_terms": self.word_vectors.terms,
            "vectors": self.word_vectors.table,
            "spellings": self.spellings.text,
            "spelling_uses": self.spellings.uses,
        }
        settings = {
            "language": self.language.name,
            "text_version": self.language.version,
            "boilerplate": {
                kind: sorted(texts) for kind, texts in vars(self.giveaways.boilerplate).items()
            },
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
        try:
            return cls._read(folder)
        except (OSError, ValueError, LookupError, TypeError, safetensors.SafetensorError) as error:
            raise AskalikeError(
                f"{folder / _ARRAYS} or {_SETTINGS} beside it is missing or damaged. "
                "Run `askalike rebuild`, or train the model again."
            ) from error

    @classmethod
    def _read(cls, folder: Path) -> Self:
        arrays = safetensors.numpy.load_file(folder / _ARRAYS)
        settings = json.loads((folder / _SETTINGS).read_bytes())
        sizes = (settings[name] for name in ("questions", "mean_title_length", "mean_body_length"))
        fingerprint = settings["encoder_hash"]
        version = settings.get("text_version", 1)
        if version not in range(1, TEXT_VERSION + 1):
            raise AskalikeError(
                f"{folder / _SETTINGS} has text version {version}, and this askalike reads up to "
                f"version {TEXT_VERSION}. Upgrade askalike."
            )
        forms = dict(settings.get("boilerplate", {}))
        boilerplate = Boilerplate(**{kind: frozenset(texts) for kind, texts in forms.items()})
        return cls(
            Language(settings["language"], version),
            Giveaways(settings["key_prefixes"], boilerplate, version),
            Vocabulary(arrays["terms"], arrays["holders"], *sizes),
            WordVectors(arrays["vector_terms"], arrays["vectors"]),
            Encoder(folder / ENCODER_FOLDER, fingerprint) if fingerprint else None,
            Spellings(arrays["spellings"], arrays["spelling_uses"])
            if "spellings" in arrays
            else Spellings.of(Counter()),
        )
