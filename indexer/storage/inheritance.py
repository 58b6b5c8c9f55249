"""What a new generation takes over from the last one, and an account of what it does not."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from zlib import crc32

from indexer.errors import counted, some
from indexer.storage.baseline import Baseline
from indexer.storage.store import Store

# The highest id that is only the number of a row in a source without ids, or 0.
_ROW_NUMBERS = "row_numbers"
_TEXTS = "SELECT id, CAST(title AS BLOB), CAST(body AS BLOB), created FROM questions"
_BATCH = 2048


def mark_row_numbers(store: Store) -> None:
    """Call when a source had no ids."""
    batches = store.database.batches("SELECT id FROM questions", _BATCH)
    store.set_fact(_ROW_NUMBERS, max((_number(id) for b in batches for (id,) in b), default=0))


def has_row_numbers(store: Store) -> bool:
    return bool(store.fact(_ROW_NUMBERS))


def inherit_all(old: Baseline, new: Store) -> list[str]:
    """For a generation that was built from the old one, and so lacks nothing."""
    new.reviews.add(old.reviews)
    new.set_fact(_ROW_NUMBERS, old.store.fact(_ROW_NUMBERS))
    return []


def inherit(old: Baseline, new: Store) -> list[str]:
    """Move the reviews on to a generation built from other sources. Returns notes for the user.

    A row's number names another question in another file, so there a review follows the text.
    """
    highest = max(old.store.fact(_ROW_NUMBERS), new.fact(_ROW_NUMBERS))
    moved = _followed(old.store, new) if highest else {}

    def successor(question_id: str) -> str | None:
        return moved.get(question_id) if 0 < _number(question_id) <= highest else question_id

    def dropped() -> Iterator[str]:
        for ids in old.times():
            stored = new.titles(list(filter(None, map(successor, ids))))
            yield from (each for each in ids if successor(each) not in stored)

    reviews = old.reviews
    kept = [
        replace(review, id=one, related_id=other)
        for review in reviews
        if (one := successor(review.id)) and (other := successor(review.related_id))
    ]
    new.reviews.add(kept)
    pairs = {frozenset((link.id, link.related_id)) for link in new.links.all()}
    old_pairs = {(link.id, link.related_id) for link in old.links}
    return list(
        _notes(
            questions=list(dropped()),
            links=sum(frozenset(map(successor, pair)) not in pairs for pair in old_pairs),
            reviews=len(reviews) - len(kept),
            waiting=new.reviews.counts()["waiting"],
        )
    )


def _number(question_id: str) -> int:
    """Also after the prefix of `--prefix-ids`. 0 if it can't be a row's."""
    digits = question_id.rpartition(":")[2]
    return int(digits) if digits.isdecimal() and len(digits) < 10 else 0


def _followed(old: Store, new: Store) -> dict[str, str]:
    """The new id of each old question that can be told by its title, date and, if need be, body.

    Questions that are alike in all three follow each other in order.
    """
    old_groups, new_groups = _by_title(old), _by_title(new)
    found: dict[str, str] = {}
    for key, before in old_groups.items():
        after = new_groups.get(key, {})
        if len(before) == len(after) == 1:  # Its body may have been edited.
            twins = [(*before.values(), *after.values())]
        else:
            twins = [(ids, after.get(body, [])) for body, ids in before.items()]
        for old_ids, new_ids in twins:
            found |= dict(zip(old_ids, new_ids, strict=False))
    return found


def _by_title(store: Store) -> dict[Hashable, dict[int, list[str]]]:
    groups: dict[Hashable, dict[int, list[str]]] = defaultdict(dict)
    for rows in store.database.batches(f"{_TEXTS} ORDER BY row", _BATCH):
        for question_id, title, body, created in rows:
            groups[title, created].setdefault(crc32(body), []).append(question_id)
    return groups


def _notes(questions: Collection[str], links: int, reviews: int, waiting: int) -> Iterator[str]:
    if questions:
        yield (
            f"Dropped {counted(len(questions), 'question')} of the earlier index that the sources "
            f"lack: {some(list(questions))}. To keep what an index has, use `askalike add`."
        )
    if links:
        yield f"Dropped {counted(links, 'link')} of the earlier index that the sources lack."
    if reviews:
        yield (
            f"Dropped {counted(reviews, 'review')} of questions that have no id and were not found "
            "again by their title and date."
        )
    if waiting:
        yield (
            f"Kept {counted(waiting, 'review')} of questions that are not indexed. Each counts "
            "again when its questions return."
        )
