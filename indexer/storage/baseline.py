"""What an index held when a build began, and what has been written to it since."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from indexer.errors import AskalikeError
from indexer.records import Link, Review
from indexer.storage.columns import LISTED, listed
from indexer.storage.database import Database
from indexer.storage.folder import FORMAT
from indexer.storage.store import Store

_SCHEMA = "CREATE TABLE questions (row INTEGER PRIMARY KEY, id, time)"
_KEEP = "REPLACE INTO questions VALUES (?, ?, ?)"
_BATCH = 2048
Pair = tuple[str, str]


@dataclass(frozen=True)
class Changes:
    """The ids of questions that were `written` or `removed`, and the labels that came and went."""

    written: list[str]
    removed: list[str]
    links: list[Link]
    unlinked: list[Pair]
    reviews: list[Review]
    withdrawn: list[Pair]

    def __bool__(self) -> bool:
        return any(vars(self).values())


class Baseline:
    """Writers do nothing for it: it is a copy of the ids, in a scratch file, and of the labels.

    Make it under the writer's lock. It `can_follow` no store that is damaged or of format 1.
    """

    def __init__(self, store: Store, scratch: Path) -> None:
        self.store = store
        self._copy = Database.create(scratch, _SCHEMA, disposable=True)
        for rows in store.database.batches("SELECT row, id, time FROM questions", _BATCH):
            self._copy.each(_KEEP, rows)
        self.reviews, self.links = store.reviews.all(), list[Link]()
        try:
            self.links = store.links.all()
            self._revision, self._gone = self._marks()
            self.can_follow = store.format == FORMAT and self._revision <= store.fact("revision")
        except AskalikeError:
            self.can_follow = False

    def times(self) -> Iterator[dict[str, int]]:
        """The questions, oldest first, in batches."""
        return map(
            dict, self._copy.batches("SELECT id, time FROM questions ORDER BY time, row", _BATCH)
        )

    def advance(self) -> Changes:
        """What has changed since the last call. A written question may be gone when it is read."""
        store, links, reviews = self.store, self.links, self.reviews
        with store.database.transaction():
            written = store.database.all(
                "SELECT row, questions.id, time FROM states CROSS JOIN questions USING (row) "
                "WHERE revision > ? ORDER BY time, row",
                self._revision,
            )
            statement = f"SELECT id FROM questions WHERE row {LISTED}"
            gone = {id for (id,) in self._copy.all(statement, listed(store.gone(self._gone)))}
            gone.difference_update(store.titles(gone))
            self.links, self.reviews = store.links.all(), store.reviews.all()
            self._revision, self._gone = self._marks()
        self._copy.each(_KEEP, written)
        standing = {(link.id, link.related_id, link.kind) for link in self.links}
        unlinked = {
            (k.id, k.related_id) for k in links if (k.id, k.related_id, k.kind) not in standing
        }
        known = {*links, *reviews}

        def is_new(label: Link | Review) -> bool:
            """Removing a question removes its labels, so any that wait for it are given again."""
            pair = label.id, label.related_id
            return label not in known or pair in unlinked or not gone.isdisjoint(pair)

        return Changes(
            [question for _, question, _ in written],
            sorted(gone),
            list(filter(is_new, self.links)),
            sorted(unlinked),
            list(filter(is_new, self.reviews)),
            [(each.id, each.related_id) for each in {*reviews}.difference(self.reviews)],
        )

    def close(self) -> None:
        self._copy.close()
        self.store.database.close()

    def _marks(self) -> tuple[int, int]:
        value = self.store.database.value
        revision, gone = "SELECT max(revision) FROM states", "SELECT max(position) FROM gone"
        return int(value(revision) or 0), int(value(gone) or 0)
