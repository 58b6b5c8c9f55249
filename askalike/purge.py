"""Erasing from a folder's files what only removed questions had. The caller holds the lock."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from indexer.errors import AskalikeError, explained_os_errors
from indexer.migrations import sync_state as old_sync_state
from indexer.purge import learnt_texts, purge_generation
from indexer.storage import sync_state
from indexer.storage.folder import Folder
from indexer.storage.forum import Forum
from indexer.storage.tombstones import TombstoneTable
from indexer.vectors.profile import Profiler
from reranker.rankers.published.stored import Stored
from reranker.rankers.saved import Manifest, save_files

# Where a published model lists the words and phrases that it was trained on.
_WORD_LISTS = ("words", "phrases")


def purge(folder: Folder, forum: Forum, edits: bool = False) -> None:
    """Does nothing unless something was removed or, with `edits`, some text was replaced."""
    if not forum.store.unpurged.is_due(edits):
        return
    try:
        with explained_os_errors(folder.path):
            _purge(folder, forum)
    except AskalikeError as error:
        raise type(error)(
            f"What was removed is out of the index, but not yet erased from its files. {error} "
            "The next `remove`, `sync` or `rebuild` tries again."
        ) from error


def _purge(folder: Folder, forum: Forum) -> None:
    # Another process may have purged the analyser since this one read it.
    forum.profiler = Profiler.read(forum.generation)
    models = dict(_models_with_word_lists(folder))
    listed = (text for model in models.values() for text in _listed(model))
    texts = {*learnt_texts(forum.profiler), *listed}
    lost = forum.store.unpurged.with_lost_words(texts, forum.profiler.language)
    for path, model in models.items():
        if not lost.isdisjoint(_listed(model)):
            save_files(path.name, _without(model, lost).write, path)
    _forget_pending(folder, forum.store.tombstones)
    if not folder.is_being_built():
        folder.resume.unlink(missing_ok=True)
    scratch = folder.new_generation()
    try:
        purge_generation(forum, lost, scratch)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _models_with_word_lists(folder: Folder) -> Iterator[tuple[Path, Stored]]:
    for path in sorted(folder.models.glob("*/")):
        # A damaged model is for `check` to report. Saving it again would hide the damage.
        with suppress(OSError, ValueError):
            manifest = Manifest.read(path)
            model = Stored.read(path / manifest.subfolder)
            if _listed(model) and not manifest.damaged(path):
                yield path, model


def _listed(model: Stored) -> list[str]:
    return [text for name in _WORD_LISTS if name in model.values for text in model.strings(name)]


def _without(model: Stored, lost: Collection[str]) -> Stored:
    """The model with the lost words blanked. Deleting them would shift its table's rows."""
    lists = {name: model.strings(name) for name in _WORD_LISTS if name in model.values}
    return model | Stored(
        {n: ["" if t in lost else t for t in texts] for n, texts in lists.items()}
    )


def _forget_pending(folder: Folder, tombstones: TombstoneTable) -> None:
    """Erase removed posts from what an interrupted sync has fetched but not yet indexed."""
    old_sync_state.upgrade(folder.path)
    sync_state.forget(
        folder.path, lambda each: next(iter(tombstones.without_removed([each])), None)
    )
