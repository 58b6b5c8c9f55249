"""Building an index from sources, or from itself. The caller holds the folder's lock.

The build lets go of the lock for its long middle part. What others write meanwhile is copied into
the new index before it is published.
"""

import logging
from collections.abc import Mapping
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from askalike.options import Sources, listed_sources
from askalike.purge import purge
from askalike.results import Summary
from askalike.training import fit_models
from askalike.update import notes_of
from indexer import migrations
from indexer.build import Build, publish, started, write_generation
from indexer.errors import AskalikeError, DamagedError
from indexer.previous import Previous
from indexer.records import Question
from indexer.removal import without_removed
from indexer.sources import ReadOptions, Record, Tally
from indexer.sources.cleaning import all_cleaned
from indexer.sources.reading import read_with_markup
from indexer.storage.choices import Choices
from indexer.storage.files import flush_all
from indexer.storage.folder import FORMAT, Folder
from indexer.storage.forum import Forum
from indexer.storage.integrity import source_problems
from indexer.storage.settings import BuildSettings
from indexer.vectors import encoder_files
from indexer.vectors.word_vectors import WordVectors
from indexer.workers import Workers
from reranker.rankers.labels import Labels

_DEFAULTS = BuildSettings("english", encoder_files.DEFAULT_ENCODER)
_FLAGS = {name: f"--{name}" for name in ("language", "encoder", "vectors", "seed")} | {
    "server": "--elasticsearch, with the alias"
}
_UNREAD = "The earlier index could not be read, so its reviews and removals may be lost. {}"
_log = logging.getLogger("askalike")


def build_from(
    folder: Folder,
    sources: Sources,
    links: Sources | None,
    reading: ReadOptions,
    named: Mapping[str, Any],
    may_be_empty: bool = False,
    dask: str | None = None,
) -> Summary:
    """Index the sources, in place of any index that the folder has.

    `named` has the `BuildSettings` that the user gave. The others are the earlier index's.
    """
    tally = Tally()
    read = read_with_markup(listed_sources(sources), listed_sources(links), reading, tally, True)
    if "vectors" in named and not Path(named["vectors"]).is_file():
        raise AskalikeError(
            f"{named['vectors']} is not a file. Give --vectors a word2vec or GloVe file."
        )
    with started(folder) as scratch, _workers(dask) as workers, ExitStack() as stack:
        records = all_cleaned(map(_with_markup, read), workers)
        previous, settings, notes = None, _DEFAULTS, []
        try:
            if folder.pointer().generation:
                previous = stack.enter_context(closing(Previous(folder.current(), scratch)))
                if previous.store.tombstones.all():
                    records = without_removed(records, previous.store, tally)
                previous.takes_writes &= not previous.store.metadata("row_numbers")
                settings = previous.settings()
        except DamagedError as error:
            if previous:
                previous.takes_writes = False
            else:
                notes = [_UNREAD.format(error)]
        settings = replace(settings, **named)
        job = Build(
            *(records, tally, settings, *_start(previous, settings, "encoder" in named)),
            reused=previous.store if previous else None,
            skip_clashes=reading.skip_bad,
            may_be_empty=may_be_empty,
            workers=workers,
        )
        summary = _build(folder, scratch, job, previous, is_rebuild=False)
    return replace(summary, notes=(*summary.notes, *notes, *_kept_settings(settings, named)))


def rebuild(folder: Folder, named: Mapping[str, Any], dask: str | None = None) -> Summary:
    """Build from the folder's own questions. That also upgrades a folder of an old format."""
    with started(folder) as scratch, closing(Previous(folder.current(), scratch)) as previous:
        if previous.is_old_format:
            _log.warning("Upgrading %s to format %d, which takes a rebuild.", folder.path, FORMAT)
        elif problems := source_problems(previous.store):
            raise AskalikeError("\n".join(problems))
        elif not previous.store.count():
            raise AskalikeError(
                f"{folder.path} has no questions left to rebuild from. Add some first."
            )
        return _rebuild(folder, scratch, previous, named, dask)


def upgraded_copy(generation: Path, copy: Folder) -> None:
    """Upgrade into another folder, with the embedded engine. The original is only read."""
    with (
        copy.building(),
        started(copy) as scratch,
        closing(Previous(generation, scratch)) as previous,
    ):
        _rebuild(copy, scratch, previous, {"server": None}, None)


def _rebuild(
    folder: Folder, scratch: Path, previous: Previous, named: Mapping[str, Any], dask: str | None
) -> Summary:
    settings = replace(previous.settings(), **named)
    with _workers(dask) as workers:
        job = Build(
            *(previous.records(), Tally(), settings),
            *_start(previous, settings, "encoder" in named),
            reused=previous.store,
            may_be_empty=True,
            workers=workers,
        )
        return _build(folder, scratch, job, previous, is_rebuild=True)


def _build(
    folder: Folder,
    scratch: Path,
    job: Build,
    previous: Previous | None,
    is_rebuild: bool,
) -> Summary:
    """Write every question, fit the models, catch up with other writers, and publish."""
    live = previous if previous and previous.takes_writes else None
    with ExitStack() as stack:
        with folder.unlocked() if live else nullcontext():
            generation = write_generation(folder, scratch, job)
            forum = stack.enter_context(closing(Forum(generation, folder.pointer().owner)))
            losses = _handed_over(previous, forum, is_rebuild) if previous else []
            choices = previous.choices() if previous else Choices()
            labels = replace(Labels.of(forum, choices.relevant), workers=job.workers)
            fitted = fit_models(forum, choices, labels)
            summary = _summary(forum, job.tally, fitted, losses)
            if live:
                # Most of the work is done here, so that other writers wait only for the rest.
                flush_all(generation)
                live.catch_up(forum)
        if live:
            live.catch_up(forum)
            if live.choices() != choices:
                fit_models(forum, live.choices())
        if previous and folder.models.exists():  # Saved models may still list removed words.
            with suppress(DamagedError):
                forum.store.unpurged.copy_from(previous.store.unpurged)
        purge(folder, forum)
    publish(folder, generation)
    if previous and previous.is_old_format:
        migrations.finish(folder.path)
    return summary


def _workers(dask: str | None) -> Workers:
    if dask is None:
        return Workers()
    from indexer.dask_workers import DaskWorkers

    return DaskWorkers(dask)


def _start(
    previous: Previous | None, settings: BuildSettings, fetch_encoder: bool
) -> tuple[Path | None, Path | WordVectors | None]:
    """The encoder's folder, and what the word vectors start from.

    The index's own copy of the encoder needs no network. Of the user's word vectors it has kept
    only the words that it had, so their file is read again if it is still there.
    """
    own = previous.encoder() if previous and not fetch_encoder else None
    encoder = own or encoder_files.locate(settings.encoder)
    if not settings.vectors:
        return encoder, None
    if Path(settings.vectors).is_file():
        return encoder, Path(settings.vectors)
    return encoder, previous.word_vectors() if previous else None


def _handed_over(previous: Previous, forum: Forum, is_rebuild: bool) -> list[str]:
    """Copy over the reviews and tombstones. Damage stops a rebuild, but not a new build."""
    try:
        return previous.hand_over(forum.store, is_rebuild)
    except DamagedError as error:
        if is_rebuild:
            raise
        return [_UNREAD.format(error)]


def _summary(forum: Forum, tally: Tally, fitted: str, losses: list[str]) -> Summary:
    notes = [*notes_of(tally), fitted]
    if replies := forum.store.replies.count():
        notes.append(f"{replies:,} replies were stored with their questions. They are never hits.")
    if (clock := forum.store.metadata("clock")) != "dates":
        notes.append(f"The questions have no dates, so their age goes by {clock}.")
    links = forum.store.links.counts()
    return Summary(
        added=forum.store.count(),
        links=links.total() - links["waiting"],
        left_out=dict(+tally.left_out),
        notes=(*notes, *losses),
    )


def _kept_settings(settings: BuildSettings, named: Mapping[str, Any]) -> list[str]:
    kept = [
        f"{flag} {value.alias if name == 'server' else value}"
        for name, flag in _FLAGS.items()
        if name not in named and (value := getattr(settings, name)) != getattr(_DEFAULTS, name)
    ]
    return [f"Kept from the earlier index: {', '.join(kept)}."] if kept else []


def _with_markup(record: Record) -> Record:
    """Mark a caller's own `Question` for cleaning, since it may be in any markup."""
    is_own = isinstance(record.item, Question) and not record.item.plain
    return replace(record, markup="any") if is_own else record
