"""Bringing into an index the changes that are pending in its sync state.

Each step is safe to repeat, and a change stays pending until the index has it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from itertools import chain
from typing import Any

from askalike import update, upkeep
from askalike.build import build_from
from askalike.open_folder import OpenFolder
from askalike.purge import purge as purge_folder
from askalike.results import Summary
from askalike.syncing.contents import digest_of
from indexer import writer
from indexer.batches import batched
from indexer.sources import ReadOptions, Record
from indexer.storage.folder import Folder
from indexer.storage.forum import Forum
from indexer.storage.sync_state import SyncState
from indexer.storage.synced import Sources

_PATIENCE_SECONDS = 60


def build(folder: Folder, states: Sequence[SyncState], settings: dict[str, Any]) -> Summary:
    """The first build. A site with no questions gets an index too, so that it can be served."""
    sources, lasts = Sources.read(folder.path), [(state, state.last_pending()) for state in states]
    links = [link for state in states for link in state.links(sources)]
    with folder.building():
        questions = chain.from_iterable(state.pending_questions(last) for state, last in lasts)
        summary = build_from(
            folder, questions, links or None, ReadOptions(), settings, may_be_empty=True
        )
    with closing(Forum.open(folder)) as forum:
        for state, last in lasts:
            state.mark_applied(last, _digests(forum, state.pending_ids(last, removed=False)))
            state.put(generation=forum.generation.name)
    return summary if summary.added else Summary(notes=("There are no questions yet.",))


def catch_up(opened: OpenFolder, states: Sequence[SyncState], rebuild: bool) -> Summary:
    build = opened.folder.current().name
    if all(not state.last_pending() and state.get("generation") == build for state in states):
        return Summary()
    with writing_in_turn(opened) as forum:
        summaries = []
        for state in states:
            is_new_build = state.get("generation") != forum.generation.name
            summaries.append(apply(opened.folder, forum, state, all_links=is_new_build))
            state.put(generation=forum.generation.name)
        summary = total(summaries)
        return upkeep.keep_up(opened.folder, forum, summary) if rebuild else summary


def purge(opened: OpenFolder, edits: bool) -> None:
    """Erase what is left of removed questions and, with `edits`, of replaced text."""
    if opened.read(lambda forum: forum.store.unpurged.is_due(edits)):
        with writing_in_turn(opened) as forum:
            purge_folder(opened.folder, forum, edits)


def apply(folder: Folder, forum: Forum, state: SyncState, all_links: bool = False) -> Summary:
    """Write one source's pending changes to the index. The caller holds the writer's lock."""
    last, sources = state.last_pending(), Sources.read(folder.path)
    changed, gone = (state.pending_ids(last, removed) for removed in (False, True))
    removed = writer.drop(forum, gone)
    retracted = state.retracted(last)
    forum.store.links.delete_pairs(retracted)
    links = state.links(sources, {*changed, *gone, *(one for one, _ in retracted)})
    if all_links:
        links = list({*links, *state.links(sources)})
    summary = Summary()
    if changed or links:
        whole = (Record(question, question.id) for question in state.pending_questions(last))
        summary = update.add(forum, whole if changed else None, links or None, ReadOptions())
    state.mark_applied(last, _digests(forum, changed))
    return replace(summary, removed=removed)


def total(summaries: Sequence[Summary]) -> Summary:
    counts: dict[str, Any] = {
        name: sum(getattr(summary, name) for summary in summaries)
        for name in ("added", "replaced", "unchanged", "links", "removed")
    }
    left_out = sum((Counter(summary.left_out) for summary in summaries), Counter[str]())
    notes = tuple(note for summary in summaries for note in summary.notes)
    return Summary(**counts, left_out=dict(left_out), notes=notes)


def writing_in_turn(opened: OpenFolder) -> AbstractContextManager[Forum]:
    """Wait longer for the lock, since a server that follows the same site often holds it."""
    return opened.writing(patience=_PATIENCE_SECONDS)


def _digests(forum: Forum, ids: Iterable[str]) -> dict[str, int]:
    return {
        question.id: digest_of(question)
        for batch in batched(ids, 1000)
        for question in forum.store.questions(batch, with_replies=True).values()
    }
