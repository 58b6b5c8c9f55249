"""Rebuilding and refitting automatically as an index grows. The caller holds the folder's lock.

Each step waits for the index to grow by a fixed share. So the steps get rarer, and all of them
together cost a fixed multiple of the last one.
"""

from dataclasses import replace

from askalike import build
from askalike.results import Summary
from askalike.training import fit_models
from indexer.errors import AskalikeError, explained_damage, explained_os_errors
from indexer.storage.choices import Choices
from indexer.storage.folder import Folder
from indexer.storage.forum import Forum

# A step is due when the rows written reach this multiple of those at the last such step.
GROWTH, _REFIT = 1.5, 1.1
_FEWEST_LINKS = 20


def is_due(forum: Forum) -> bool:
    store = forum.store
    with store.database.transaction():
        rows = store.metadata("next_row")
        is_grown = rows >= _REFIT * store.metadata("fitted_rows")
        if not (is_grown or _needs_rebuild(forum) or _links_have_doubled(forum)):
            return False
        # After two tries that failed or were killed, wait for a tenth more.
        is_put_off = store.metadata("upkeep_tries") > 1 and rows < _REFIT * store.metadata(
            "upkeep_rows"
        )
        return not is_put_off and store.last_row() >= 0


def keep_up(folder: Folder, forum: Forum, added: Summary) -> Summary:
    """Rebuild or refit if that is due. The addition is made, so a failure is only a note."""
    try:
        with explained_os_errors(folder.path), explained_damage(folder.path):
            if not is_due(forum) or folder.is_being_built():
                return added
            notes = _catch_up(folder, forum)
    except AskalikeError as error:
        notes = [f"The index has grown, but could not learn from that. {error}"]
    return replace(added, notes=(*added.notes, *notes))


def _needs_rebuild(forum: Forum) -> bool:
    rows = forum.store.metadata("next_row") + forum.store.metadata("removed_rows")
    return bool(rows >= GROWTH * forum.profiler.vocabulary.questions)


def _links_have_doubled(forum: Forum) -> bool:
    new = forum.store.metadata("new_links")
    return bool(new >= _FEWEST_LINKS and new >= forum.store.metadata("fitted_links"))


def _catch_up(folder: Folder, forum: Forum) -> list[str]:
    store = forum.store
    with store.database.transaction(write=True):
        store.set_metadata("upkeep_tries", store.metadata("upkeep_tries") + 1)
        store.set_metadata("upkeep_rows", store.metadata("next_row"))
    if _needs_rebuild(forum):
        count = build.rebuild(folder, {}).added
        return [f"Much had been added, so the index was rebuilt on its {count:,} questions."]
    has_doubled = _links_have_doubled(forum)
    # Nobody asked for it, so it is marked as a build, for which other writers wait.
    with folder.marked():
        fitted = fit_models(forum, Choices.of(store))
    return [f"The links had doubled, so fusion was trained again. {fitted}"] if has_doubled else []
