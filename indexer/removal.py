"""Removing questions, or all that one person wrote, for good. The caller holds the lock."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from indexer.batches import batched
from indexer.errors import UnknownQuestionError, some
from indexer.records import Question, Reply
from indexer.sources import Record, Tally
from indexer.storage.forum import Forum
from indexer.storage.row_numbers import is_row_number
from indexer.storage.store import Store
from indexer.storage.tombstones import author_key, erased_key, id_key, reply_key, text_key
from indexer.writer import removing

REMOVED = "questions that were removed from the index"
ERASED = "replies of authors who were removed"


def remove_questions(forum: Forum, ids: Collection[str], ignore_missing: bool) -> int:
    """With their replies, links and reviews. If one is unknown, none, unless `ignore_missing`."""
    store = forum.store
    places = store.places(ids)
    if not ignore_missing and (unknown := [repr(id) for id in ids if id not in places]):
        raise UnknownQuestionError(
            f"The index has no question with the id {some(unknown)}, so nothing was removed."
        )
    if places:
        keys = _keys_of_questions(store, places)
        with removing(forum, places):
            store.reviews.delete(places)
            store.tombstones.add(keys)
    return len(places)


def remove_authors(forum: Forum, authors: Collection[str], ignore_missing: bool = True) -> int:
    """Remove the questions and replies of those with these `author_key`s. Counts the questions."""
    store = forum.store
    written = [each for each in store.authors() if author_key(each[0]) in authors]
    if not (written or ignore_missing):
        raise UnknownQuestionError(
            "The index has no question or reply by that author, so nothing was removed. Give the "
            "name as the source has it."
        )
    names = {name for name, _, _ in written}
    places = store.places({id for _, id, has_asked in written if has_asked})
    threads = {id for _, id, has_asked in written if not has_asked}
    replied = store.questions(threads, with_replies=True).values()
    keys = [*authors, *map(erased_key, _keys_of_questions(store, places))]
    keys += [reply_key(q.id, each) for q in replied for each in q.replies if each.author in names]
    with removing(forum, places):
        store.reviews.delete(places)
        store.replies.delete_by(names)
        store.tombstones.add(keys)
        rows = store.places(threads)
        kept = [question for question in replied if question.id in rows]
        store.set_states(kept, [rows[question.id].row for question in kept])
    return len(places)


def _keys_of_questions(store: Store, ids: Collection[str]) -> list[str]:
    highest = store.metadata("row_numbers")
    numbered = {id for id in ids if is_row_number(id, highest)}
    readable = store.questions(numbered.difference(store.damaged_ids("questions", numbered)))
    return [text_key(readable[id]) if id in readable else id_key(id) for id in ids]


def without_removed(
    records: Iterable[Record], store: Store, tally: Tally, restore: bool = False
) -> Iterator[Record]:
    """The records that no tombstone keeps out. With `restore`, only removed authors stay out."""
    if not store.tombstones.exist():
        yield from records
        return
    for batch in batched(records, 500):
        with store.database.transaction():
            kept = [_kept(record, store, tally, restore) for record in batch]
        yield from filter(None, kept)


def _kept(record: Record, store: Store, tally: Tally, restore: bool) -> Record | None:
    item = record.item
    if isinstance(item, Reply):
        if store.tombstones.among(
            [author_key(item.author), reply_key(record.reply_to or "", item)]
        ):
            tally.left_out[ERASED] += 1
            return None
    elif isinstance(item, Question):
        for question in store.tombstones.without_removed([item], restore):
            tally.left_out[ERASED] += len(item.replies) - len(question.replies)
            return replace(record, item=question)
        tally.left_out[REMOVED] += 1
        if store.tombstones.among([author_key(item.author)]):
            tally.restricted.add(item.id)  # It may be stored from a source that named no author.
        return None
    return record
