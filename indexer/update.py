"""Adding, replacing and removing questions in place. The caller holds the folder's lock.

The store's commit is the one moment at which a change happens. The engine gains rows before it and
loses rows after it, and meanwhile the store lists those rows as stray, so that searches skip them.
"""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from operator import attrgetter
from types import EllipsisType

from indexer.batches import batched
from indexer.engines.interface import Document, Search
from indexer.errors import AskalikeError, ReviewConflictError, UnknownQuestionError
from indexer.records import Link, Question, Review
from indexer.storage.baseline import Baseline
from indexer.storage.columns import columns_of, time_of
from indexer.storage.forum import Forum
from indexer.storage.replies import profiled
from indexer.storage.staging import Staged
from indexer.storage.store import Entry

# The verdict that a moderator saw on a pair: None for none, or `...` if any may be replaced.
Seen = bool | EllipsisType | None
CHANGES_AT_ONCE = 1000
_log = logging.getLogger("askalike")


def put(
    forum: Forum, batch: Sequence[Staged], links: Iterable[Link], left_out: Counter[str]
) -> Counter[str]:
    """Insert or replace, all or none. Counts `added`, `replaced`, `unchanged` and new `links`.

    A question whose state or replies alone have changed keeps its row.
    """
    store, ids = forum.store, {each.question.id for each in batch}
    damaged = store.damaged_ids("questions", ids)
    stored = store.questions(ids.difference(damaged), with_replies=True)
    old, to_mend = store.entries_by_id(ids), set(store.damaged_questions(ids))
    questions = [_completed(each, stored.get(each.question.id)) for each in batch]
    sound = {id: question for id, question in stored.items() if id not in to_mend}
    changed = [q for q in questions if q != sound.get(q.id) or q.replies != sound[q.id].replies]
    same_text = {
        q.id: q for q in changed if q.id in old and q.id in stored and _same_text(q, stored[q.id])
    }
    rewritten = [question for question in changed if question.id not in same_text]
    replied = [q for q in changed if q.id not in sound or q.replies != sound[q.id].replies]
    replies = profiled(replied, forum.profiler) if replied else []
    _drop_stray(forum)
    entries = _indexed(forum, rewritten, old, stored) if rewritten else []
    with store.database.transaction(write=True):
        if changed:
            _retire(forum, [old[question.id].row for question in rewritten if question.id in old])
            store.insert(rewritten, entries)
            store.set_states(list(same_text.values()), [old[id].row for id in same_text])
            store.replies.delete([question.id for question in replied])
            store.replies.insert(replies)
        if new_links := store.links.add(links, left_out):
            store.set_fact("new_links", store.fact("new_links") + new_links)
    _tidy(forum)
    replaced, unchanged = sum(q.id in old for q in changed), len(batch) - len(changed)
    return Counter(
        added=len(changed) - replaced, replaced=replaced, unchanged=unchanged, links=new_links
    )


def _completed(staged: Staged, stored: Question | None) -> Question:
    """With the stored value of each field that its source does not give."""
    question = staged.question
    if stored is None:
        return question
    kept = {name: getattr(stored, name) for name in staged.unstated}
    if "replies" in kept:
        # A question that comes again brings its replies as they read today.
        times = {reply.created for reply in question.replies}
        others = [reply for reply in stored.replies if reply.created not in times]
        kept["replies"] = tuple(sorted([*others, *question.replies], key=attrgetter("created")))
    # An edit that gives no date does not make a question new.
    kept.setdefault("created", question.created or stored.created)
    return replace(question, **kept)


def _same_text(one: Question, other: Question) -> bool:
    return columns_of(one) == columns_of(other)


def put_review(forum: Forum, one: str, other: str, duplicate: bool | None, seen: Seen) -> None:
    """With no verdict, withdraw the pair's. Saying the same again keeps the first one's date."""
    reviews = forum.store.reviews
    old = reviews.of_pair(one, other)
    if old and seen is not ... and old.duplicate not in (seen, duplicate):
        raise ReviewConflictError(old)
    if duplicate is None:
        reviews.delete_pairs([(one, other)])
    elif forum.store.question(one) == forum.store.question(other):
        raise AskalikeError("A question can't be reviewed against itself. Name two different ids.")
    else:
        reviews.add([Review(one, other, bool(duplicate))])


def remove_questions(forum: Forum, ids: Collection[str]) -> None:
    """Remove all of them or, if one is unknown, none."""
    _drop_stray(forum)
    entries = forum.store.entries_by_id(ids)
    if unknown := [question_id for question_id in ids if question_id not in entries]:
        raise UnknownQuestionError(
            f"The index has no question with the id {', '.join(map(repr, unknown[:10]))}, "
            "so nothing was removed."
        )
    # An engine that is down is found out here, while nothing has changed.
    forum.engine.search([Search({"any": 1}, 1)])
    with forum.store.database.transaction(write=True):
        forum.store.links.delete(ids)
        forum.store.reviews.delete(ids)
        forum.store.replies.delete(ids)
        _retire(forum, [entry.row for entry in entries.values()])
    _tidy(forum)


def remove_stored(forum: Forum, ids: Collection[str]) -> int:
    """Remove those of them that are stored, and count them."""
    if stored := list(forum.store.entries_by_id(ids)):
        remove_questions(forum, stored)
    return len(stored)


def carry_over(baseline: Baseline, forum: Forum) -> None:
    """Make in a new generation the changes that the old one has had since the last call."""
    changes, store = baseline.advance(), forum.store
    remove_stored(forum, changes.removed)
    for ids in batched(changes.written, CHANGES_AT_ONCE):
        found = baseline.store.questions(ids, with_replies=True)
        put(forum, [Staged(found[id]) for id in ids if id in found], (), Counter())
    with store.database.transaction(write=True):
        store.links.delete_pairs(changes.unlinked)
        if new_links := store.links.add(changes.links, Counter()):
            store.set_fact("new_links", store.fact("new_links") + new_links)
        store.reviews.delete_pairs(changes.withdrawn)
        for review in changes.reviews:
            store.reviews.put(review)


def _indexed(
    forum: Forum, questions: Sequence[Question], old: dict[str, Entry], stored: dict[str, Question]
) -> list[Entry]:
    """Give the questions new rows, and hand those to the engine as stray."""
    store = forum.store
    hidden = [forum.profiler.giveaways.hide(question) for question in questions]
    known = [
        old[q.id].profile.encoded
        if (was := stored.get(q.id)) and q.id in old and (q.title, q.body) == (was.title, was.body)
        else None
        for q in questions
    ]
    first_row, times = store.fact("next_row"), _times(forum, questions, old)
    entries = [
        Entry(first_row + at, questions[at].id, times[at], profile)
        for at, profile in enumerate(forum.profiler.profile(hidden, known))
    ]
    with store.database.transaction(write=True):
        store.set_fact("next_row", first_row + len(entries))
        store.set_stray([entry.row for entry in entries])
    forum.engine.add(
        Document(entry.row, entry.time, entry.id, question.title, question.body)
        for entry, question in zip(entries, hidden, strict=True)
    )
    return entries


def _times(forum: Forum, questions: Sequence[Question], old: dict[str, Entry]) -> list[int]:
    has_dates, now = forum.store.fact("clock") == "dates", forum.now()
    times = []
    for at, question in enumerate(questions):
        if has_dates and question.created:
            times.append(time_of(question.created))
        else:
            times.append(old[question.id].time if question.id in old else now + at)
    return times


def _retire(forum: Forum, rows: Sequence[int]) -> None:
    forum.store.delete(rows)
    forum.store.set_stray(rows)
    forum.store.set_fact("revision", forum.store.fact("revision") + 1)


def _tidy(forum: Forum) -> None:
    """The change has been made, so a failure here must not be reported as its failure."""
    try:
        _drop_stray(forum)
    except AskalikeError as error:
        _log.warning("The change was made, and the next one will tidy up after it. %s", error)


def _drop_stray(forum: Forum) -> None:
    if stray := forum.store.rows("stray"):
        forum.engine.remove(stray)
        forum.store.set_stray([])
