"""Learning again as an index grows. The caller holds the folder's lock.

Each step waits for the index to grow by a fixed share, so all of them together cost a fixed
multiple of the last one.
"""

from dataclasses import replace

from askalike import building
from askalike.results import Summary
from indexer.errors import AskalikeError, explained_os_errors
from indexer.storage.folder import Folder
from indexer.storage.forum import Forum
from indexer.workers import Workers
from reranker.rankers.fusion.model import stored_fusion
from reranker.rankers.fusion.training import pools_of
from reranker.rankers.lessons import Lessons
from reranker.verdicts import teaching
from reranker.verdicts.judge import stored_judge

# A rebuild is due when the rows written reach this multiple of those that the index was built with.
GROWTH = 1.5
_AFTER_A_FAILURE = 1.1
_FEWEST_LINKS = 20


def is_due(forum: Forum) -> bool:
    return _needs_rebuilding(forum) or _needs_training(forum)


def keep_up(folder: Folder, forum: Forum, added: Summary) -> Summary:
    """The addition has been made, so a failure here is a note in its summary, and no error."""
    try:
        with explained_os_errors(folder.path):
            if not is_due(forum) or folder.is_being_built():
                return added
            note = (_rebuild if _needs_rebuilding(forum) else _train)(folder, forum)
    except AskalikeError as error:
        note = f"The index has grown, but could not learn from that. {error}"
    return replace(added, notes=(*added.notes, note))


def _needs_rebuilding(forum: Forum) -> bool:
    store, built = forum.store, forum.profiler.vocabulary.questions
    is_grown = store.fact("next_row") >= max(GROWTH * built, store.fact("next_try"))
    return is_grown and store.count() > 0


def _needs_training(forum: Forum) -> bool:
    return bool(
        forum.store.fact("new_links") >= max(_FEWEST_LINKS, forum.store.fact("learnt_links"))
    )


def _rebuild(folder: Folder, forum: Forum) -> str:
    store = forum.store
    # Noted first, so that a rebuild which keeps failing, or being killed, does not follow every
    # addition. A new generation starts with no tries.
    with store.database.transaction(write=True):
        if tries := store.fact("tries"):
            store.set_fact("next_try", _AFTER_A_FAILURE * store.fact("next_row"))
        store.set_fact("tries", tries + 1)
    file = building.word_vectors_file(forum.settings)
    summary = building.rebuild(folder, forum, forum.settings, vectors_file=file)
    return f"Much had been added, so the index was rebuilt on its {summary.added:,} questions."


def _train(folder: Folder, forum: Forum) -> str:
    """Nobody asked for it, so it is marked as a build, for which other writers wait."""
    with folder.marked(), Workers() as workers:
        lessons, pools = Lessons.of(forum, stored_fusion(forum).relevant), pools_of(forum, workers)
        judge = teaching.teach(
            lessons, stored_judge(forum).setting, forum.settings.seed, pools=pools
        )
    outcome = teaching.description(stored_fusion(forum), judge)
    return f"The links had doubled, so fusion was trained again. {outcome}"
