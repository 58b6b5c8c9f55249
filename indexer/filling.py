"""Filling a new generation: one pass to learn the forum's words, and one to profile and index.

Workers do what takes each question alone. This process reads, learns and writes.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from indexer.batches import batched_by_size
from indexer.engines.interface import Document, Engine, stemmed
from indexer.errors import AskalikeError
from indexer.progress import track
from indexer.records import Question
from indexer.sources import Record, Tally
from indexer.storage.database import Database
from indexer.storage.folder import Folder
from indexer.storage.forum import Forum, spaces_of
from indexer.storage.integrity import checksums
from indexer.storage.replies import profiled
from indexer.storage.resume import EncoderCache
from indexer.storage.settings import BuildSettings
from indexer.storage.staging import Staged, Staging, staged
from indexer.storage.store import Entry, Store
from indexer.storage.vector_search import write_vectors
from indexer.text.giveaways import Giveaways
from indexer.text.language import Language
from indexer.text.vocabulary import Text
from indexer.vectors.encoder import Encoder
from indexer.vectors.profile import ENCODER_FOLDER, PROFILER_FILES, Count, Profile, Profiler
from indexer.vectors.word_vectors import WordVectors
from indexer.workers import Shared, Workers

_BATCH, _BATCH_CHARACTERS = 256, 2_000_000
# What the first pass leaves for the second, in the questions' order.
_ANALYSES = """CREATE TABLE analyses (
    row INTEGER PRIMARY KEY, stems, title, body, title_terms, body_terms, tag_terms
)"""
Row = tuple[Any, ...]


@dataclass(frozen=True)
class Build:
    """`encoder` is the folder of the encoder's files. Word vectors start from `vectors`."""

    records: Iterable[Record]
    tally: Tally
    settings: BuildSettings
    encoder: Path | None
    vectors: Path | WordVectors | None = None
    skip_clashes: bool = False
    may_be_empty: bool = False
    workers: Workers = field(default_factory=Workers)


def fill(folder: Folder, generation: Path, scratch: Path, job: Build) -> None:
    with ExitStack() as stack:
        engine = job.settings.create_engine(generation, folder.pointer().owner)
        stack.enter_context(closing(engine))
        staging = stack.enter_context(staged(scratch / "staging.sqlite"))
        staging.take(track(job.records, "Reading"), job.tally, job.skip_clashes)
        if not (staging.count or job.may_be_empty):
            raise AskalikeError("The input has no questions. Check it with --dry-run.")
        store = Store.create(generation)
        stack.enter_context(closing(store.database))
        analyses = Database.create(scratch / "analyses.sqlite", _ANALYSES, disposable=True)
        stack.enter_context(closing(analyses))
        profiler = _learn(staging, analyses, generation, job)
        profiler.write(generation)
        cache = None
        if profiler.encoder:
            cache = stack.enter_context(closing(EncoderCache(folder.resume, profiler.encoder)))
            _reuse_vectors(folder, profiler.encoder, cache)
        shared = Shared(Profiler.read, generation, PROFILER_FILES)
        done = job.workers.map(_profiled, _to_profile(staging, analyses, cache), shared, profiler)
        _index(done, staging.count, cache, store, engine)
        write_vectors(generation, store, spaces_of(profiler))
        with store.database.transaction(write=True):
            store.links.add(staging.links(), job.tally.left_out)
            store.reviews.add(staging.reviews)
            store.set_fact("settings", asdict(job.settings))
            store.set_fact("clock", staging.clock)
            store.set_fact("next_row", staging.count)
            store.set_fact("built", datetime.now(UTC).isoformat(timespec="seconds"))
            store.set_fact("checksums", checksums(generation))


def _learn(staging: Staging, analyses: Database, generation: Path, job: Build) -> Profiler:
    language, total = Language(job.settings.language), staging.count
    giveaways = Giveaways.learn(staging.key_prefixes, staging.sample())
    folder = generation / ENCODER_FOLDER
    encoder = Encoder.install(job.encoder, folder, briefly=True) if job.encoder else None

    def counts() -> Iterator[Count]:
        work = partial(_analysed, giveaways, language, total)
        jobs = (
            (None, (first, [(q.title, q.body, q.tags) for q, *_ in batch]))
            for first, batch in _batches(staging, "Counting words")
        )
        for _, (rows, counted) in job.workers.map(work, jobs):
            analyses.each("INSERT INTO analyses VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
            yield counted

    return Profiler.learn(counts(), language, giveaways, encoder, job.vectors, job.settings.seed)


def _analysed(
    giveaways: Giveaways, language: Language, total: int, batch: tuple[int, Sequence[Row]]
) -> tuple[list[Row], Count]:
    first, texts = batch
    hidden = [giveaways.hide(Question("", *text)) for text in texts]
    terms = [Text.of(question, language) for question in hidden]
    rows = [
        (
            row,
            stemmed(Document(row, 0, "", q.title, q.body), language),
            q.title,
            q.body,
            *t.packed(),
        )
        for row, q, t in zip(count(first), hidden, terms)
    ]
    return rows, Count.of(hidden, terms, language, first, total)


@dataclass(frozen=True)
class _Batch:
    """`hidden` has the questions as models see them. `known` are their vectors from the cache."""

    first: int
    staged: list[Staged]
    stems: list[str]
    hidden: list[Question]
    known: list[bytes | None]


def _to_profile(
    staging: Staging, analyses: Database, cache: EncoderCache | None
) -> Iterator[tuple[_Batch, Row]]:
    for first, batch in _batches(staging, ""):
        rows = analyses.all("SELECT * FROM analyses WHERE row >= ? LIMIT ?", first, len(batch))
        hidden = [Question("", title, body) for _, _, title, body, *_ in rows]
        known: list[bytes | None] = cache.find(hidden) if cache else [None] * len(rows)
        replied = [replace(each.question, body="") for each in batch if each.question.replies]
        kept = _Batch(first, batch, [row[1] for row in rows], hidden, known)
        yield kept, ([row[2:] for row in rows], known, replied)


def _profiled(profiler: Profiler, batch: Row) -> tuple[list[Profile], list[Row]]:
    rows, known, replied = batch
    hidden = [Question("", title, body) for title, body, *_ in rows]
    texts = [Text.unpacked(*row[2:]) for row in rows]
    return profiler.profile(hidden, known, texts), profiled(replied, profiler)


def _index(
    done: Iterable[tuple[_Batch, tuple[list[Profile], list[Row]]]],
    total: int,
    cache: EncoderCache | None,
    store: Store,
    engine: Engine,
) -> None:
    def documents() -> Iterator[Document]:
        for batch, (profiles, replies) in done:
            if cache and (new := [at for at, vectors in enumerate(batch.known) if not vectors]):
                cache.keep([batch.hidden[at] for at in new], [profiles[at].encoded for at in new])
            entries = [
                Entry(row, each.question.id, each.time, profile)
                for row, each, profile in zip(count(batch.first), batch.staged, profiles)
            ]
            store.insert([each.question for each in batch.staged], entries)
            store.replies.insert(replies)
            for entry, hidden, stems in zip(entries, batch.hidden, batch.stems, strict=True):
                yield Document(entry.row, entry.time, entry.id, hidden.title, hidden.body, stems)

    engine.add(track(documents(), "Embedding and indexing", total))


def _batches(staging: Staging, step: str) -> Iterator[tuple[int, list[Staged]]]:
    """Each with the row of its first question."""
    first, questions = 0, track(staging.questions(), step, staging.count)
    for batch in batched_by_size(questions, _BATCH, _BATCH_CHARACTERS, lambda q: len(q[0].body)):
        yield first, batch
        first += len(batch)


def _reuse_vectors(folder: Folder, encoder: Encoder, cache: EncoderCache) -> None:
    """Take over what the same encoder made for the current generation, if that can be read."""
    with suppress(AskalikeError), closing(Forum.open(folder)) as old:
        store, theirs = old.store, old.profiler.encoder
        if not (theirs and theirs.fingerprint == encoder.fingerprint):
            return
        for batch in store.entries_from(0):
            ids = {entry.id for entry in batch}
            # Writers may be at work, and a text must be read together with its vectors.
            with store.database.transaction():
                for table in ("profiles", "questions"):
                    ids = ids.difference(store.damaged_ids(table, ids))
                entries, questions = store.entries_by_id(ids), store.questions(ids)
            hidden = [
                old.profiler.giveaways.hide(questions[id]) for id in entries if id in questions
            ]
            cache.keep(hidden, [entries[question.id].profile.encoded for question in hidden])
