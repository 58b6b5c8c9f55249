"""Building an index from sources, or from itself. The caller holds the folder's lock.

Other writers have it for most of the time, and what they write is carried into the new index.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from askalike.options import Sources, listed_sources
from askalike.results import Summary
from askalike.writing import notes_of
from indexer.build import Builder, builder
from indexer.errors import AskalikeError, IndexBusyError
from indexer.filling import Build
from indexer.records import LinkKind, Question
from indexer.sources import ReadOptions, Record, Tally
from indexer.sources.cleaning import all_cleaned
from indexer.sources.reading import read_with_markup
from indexer.storage.baseline import Baseline
from indexer.storage.columns import date_of
from indexer.storage.folder import Folder
from indexer.storage.forum import Forum
from indexer.storage.inheritance import has_row_numbers, inherit, inherit_all, mark_row_numbers
from indexer.storage.integrity import changed_files, source_problems
from indexer.storage.settings import BuildSettings
from indexer.storage.store import Store
from indexer.update import carry_over
from indexer.vectors import encoder_files
from indexer.vectors.profile import ENCODER_FOLDER
from indexer.vectors.word_vectors import WordVectors
from indexer.workers import Workers
from reranker.rankers.fusion.model import stored_fusion
from reranker.rankers.fusion.training import pools_of
from reranker.rankers.lessons import Lessons
from reranker.verdicts import teaching
from reranker.verdicts.dial import Setting
from reranker.verdicts.judge import stored_judge

_DEFAULTS = BuildSettings("english", encoder_files.DEFAULT_ENCODER)
_FLAGS = {name: f"--{name}" for name in ("language", "encoder", "vectors", "seed")} | {
    "server": "--elasticsearch, with the alias"
}
_WORD_FILES = ("words.json", "words.safetensors")
_BASELINE = "baseline.sqlite"
_UNREAD = "The earlier index could not be read, so its reviews may be lost. {}"
# The kind of link and the dial that the user chose for fusion.
Choices = tuple[LinkKind, Setting]


@dataclass(frozen=True)
class _Work:
    """`workers` may be a cluster's. Training opens the index, so it needs the `local` ones."""

    builder: Builder
    workers: Workers
    local: Workers
    stack: ExitStack

    def baseline(self) -> Baseline:
        store = Store.open(self.builder.folder.current())
        self.stack.callback(store.database.close)
        return self.stack.enter_context(closing(Baseline(store, self.builder.scratch / _BASELINE)))


@contextmanager
def _started(folder: Folder, dask: str | None) -> Iterator[_Work]:
    with builder(folder) as own, ExitStack() as stack:
        workers = local = stack.enter_context(Workers())
        if dask is not None:
            from indexer.dask_workers import DaskWorkers

            workers = stack.enter_context(DaskWorkers(dask))
        yield _Work(own, workers, local, stack)


def build_from(
    folder: Folder,
    sources: Sources,
    links: Sources | None,
    reading: ReadOptions,
    named: dict[str, Any],
    may_be_empty: bool = False,
    dask: str | None = None,
) -> Summary:
    """`named` are the `BuildSettings` that the user gave. The others stay as they are."""
    tally = Tally()
    read = read_with_markup(listed_sources(sources), listed_sources(links), reading, tally, True)
    if "vectors" in named and not Path(named["vectors"]).is_file():
        raise AskalikeError(
            f"{named['vectors']} is not a file. Give --vectors a word2vec or GloVe file."
        )
    with _started(folder, dask) as work:
        with ExitStack() as stack:
            old = None
            with suppress(AskalikeError):
                old = stack.enter_context(closing(Forum.open(folder)))
            settings = replace(old.settings if old else _DEFAULTS, **named)
            encoder = _encoder(old, settings, fetch="encoder" in named)
            vectors = word_vectors_file(settings) or _word_vectors(old, settings)
        records = all_cleaned(map(_with_markup, read), work.workers)
        job = Build(records, tally, settings, encoder, vectors, reading.skip_bad, may_be_empty)
        summary = _built(work, job, *_inheritance(work))
    kept = [
        f"{flag} {value.alias if name == 'server' else value}"
        for name, flag in _FLAGS.items()
        if name not in named and (value := getattr(settings, name)) != getattr(_DEFAULTS, name)
    ]
    note = [f"Kept from the earlier index: {', '.join(kept)}."] if kept else []
    return replace(summary, notes=(*summary.notes, *note))


def rebuild(
    folder: Folder,
    old: Forum,
    settings: BuildSettings,
    fetch_encoder: bool = False,
    vectors_file: Path | None = None,
    dask: str | None = None,
) -> Summary:
    with _started(folder, dask) as work:
        if problems := source_problems(old):
            raise AskalikeError("\n".join(problems))
        if not old.store.count():
            raise AskalikeError(
                f"{folder.path} has no questions left to rebuild from. Add some first."
            )
        encoder = _encoder(old, settings, fetch_encoder)
        vectors = vectors_file or _word_vectors(old, settings)
        baseline = work.baseline()
        job = Build(_stored_records(baseline), Tally(), settings, encoder, vectors)
        followed = baseline if baseline.can_follow else None
        return _built(work, job, lambda new: _taken_over(inherit_all, baseline, new), followed)


def word_vectors_file(settings: BuildSettings) -> Path | None:
    """If it is still there. The index has kept only the words that it had when it was built."""
    return Path(settings.vectors) if settings.vectors and Path(settings.vectors).is_file() else None


def _encoder(old: Forum | None, settings: BuildSettings, fetch: bool) -> Path | None:
    """The index's own copy needs no network. What is damaged is made afresh."""
    if old and not fetch and settings.encoder.lower() != "none" and _is_whole(old, ENCODER_FOLDER):
        return old.generation / ENCODER_FOLDER
    return encoder_files.locate(settings.encoder)


def _word_vectors(old: Forum | None, settings: BuildSettings) -> WordVectors | None:
    if old and settings.vectors and _is_whole(old, *_WORD_FILES):
        return old.profiler.word_vectors
    return None


def _is_whole(forum: Forum, *parts: str) -> bool:
    try:
        return not any(name.startswith(parts) for name in changed_files(forum))
    except AskalikeError:
        return False


def _inheritance(work: _Work) -> tuple[Callable[[Store], list[str]], Baseline | None]:
    """What takes over from the index that other sources replace, and whether to follow its writes.

    A row's number names another question in another file, so writes by such ids can't be followed.
    """
    if work.builder.folder.pointer().generation is None:
        return lambda _: [], None
    try:
        baseline = work.baseline()
        can_follow = baseline.can_follow and not has_row_numbers(baseline.store)
    except AskalikeError as error:
        if isinstance(error, IndexBusyError) or _BASELINE in str(error):
            raise
        notes = [_UNREAD.format(error)]
        return lambda _: notes, None
    return lambda new: _taken_over(inherit, baseline, new), baseline if can_follow else None


def _taken_over(
    take_over: Callable[[Baseline, Store], list[str]], old: Baseline, new: Store
) -> list[str]:
    try:
        return take_over(old, new)
    except AskalikeError as error:
        if str(new.database.path) in str(error) or isinstance(error, IndexBusyError):
            raise
        return [_UNREAD.format(error)]


def _built(
    work: _Work, job: Build, take_over: Callable[[Store], list[str]], followed: Baseline | None
) -> Summary:
    summary, taught = Summary(), None

    def teach(forum: Forum) -> None:
        """Again, if `train` has changed the user's choices meanwhile."""
        nonlocal taught
        if taught != (chosen := _choices(work.builder.folder)):
            relevant, setting = taught = chosen
            pools = pools_of(forum, work.local)
            teaching.teach(Lessons.of(forum, relevant), setting, job.settings.seed, pools=pools)

    def finish(forum: Forum) -> None:
        nonlocal summary
        if any(source.made_up_ids for source in job.tally.sources):
            mark_row_numbers(forum.store)
        losses = take_over(forum.store)
        teach(forum)
        summary = _summary(forum, job.tally, losses)

    def catch_up(forum: Forum) -> None:
        assert followed
        if not any(source.made_up_ids for source in job.tally.sources):
            carry_over(followed, forum)
        elif followed.advance():
            raise AskalikeError(
                "The index was written to meanwhile, and the sources have no ids to tell which "
                "questions were meant. It was left as it is. Run this again while nothing writes."
            )
        teach(forum)

    work.builder.build(replace(job, workers=work.workers), finish, catch_up if followed else None)
    return summary


def _choices(folder: Folder) -> Choices:
    with suppress(AskalikeError), closing(Forum.open(folder)) as old:
        return stored_fusion(old).relevant, stored_judge(old).setting
    return "duplicate", Setting()


def _summary(forum: Forum, tally: Tally, losses: list[str]) -> Summary:
    notes = [*notes_of(tally), teaching.description(stored_fusion(forum), stored_judge(forum))]
    if answers := forum.store.replies.count():
        notes.append(f"{answers:,} replies are never hits, but help to rank their questions.")
    if (clock := forum.store.fact("clock")) != "dates":
        notes.append(f"The questions have no dates, so their age goes by {clock}.")
    links = forum.store.links.counts()
    return Summary(
        added=forum.store.count(),
        links=links.total() - links["waiting"],
        left_out=dict(+tally.left_out),
        notes=(*notes, *losses),
    )


def _stored_records(baseline: Baseline) -> Iterator[Record]:
    store, is_dated = baseline.store, False
    place = str(store.database.path)
    with suppress(AskalikeError):  # A damaged clock is worked out again from the dates.
        is_dated = store.fact("clock") == "dates"
    for times in baseline.times():
        found = store.questions(times, with_replies=True)
        for id, time in times.items():
            # The stand-in for one that was removed meanwhile goes when that write is carried over.
            question = found.get(id) or Question(id, "", plain=True)
            yield Record(question, place, date_of(time) if is_dated else None)
    yield from (Record(link, place) for link in baseline.links)


def _with_markup(record: Record) -> Record:
    """A caller's own `Question` may be in any."""
    is_own = isinstance(record.item, Question) and not record.item.plain
    return replace(record, markup="any") if is_own else record
