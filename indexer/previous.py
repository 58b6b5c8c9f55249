"""The generation that a build replaces, and what the new one takes over from it.

Writers go on changing it during the build. Its change log says what to write to the new one too.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from indexer import migrations
from indexer.batches import batched
from indexer.errors import AskalikeError, DamagedError, counted, some
from indexer.removal import remove_authors
from indexer.sources import Record
from indexer.storage.choices import Choices
from indexer.storage.columns import date_of
from indexer.storage.forum import Forum
from indexer.storage.integrity import changed_files
from indexer.storage.row_numbers import is_row_number, new_ids
from indexer.storage.settings import BuildSettings
from indexer.storage.staging import Staged
from indexer.storage.store import OldFormatError, Store
from indexer.storage.tombstones import is_author_key
from indexer.vectors.profile import ENCODER_FOLDER, Profiler
from indexer.vectors.word_vectors import WordVectors
from indexer.writer import CHANGES_AT_ONCE, add_links, drop, put


class Previous:
    """Open it under the writer's lock. A store of an old format is converted in `scratch`.

    `takes_writes` says whether others may write during the build, which needs its change log.
    """

    def __init__(self, generation: Path, scratch: Path) -> None:
        self.generation = generation
        self.is_old_format = self.takes_writes = False
        self._position = 0
        try:
            self.store = Store.open(generation)
        except OldFormatError:
            self.store, self.is_old_format = migrations.converted(generation, scratch), True
        else:
            with suppress(DamagedError):
                self._position, self.takes_writes = self.store.last_change(), True
        self._last_row = self.store.last_row()

    def close(self) -> None:
        self.store.close()

    def settings(self) -> BuildSettings:
        return BuildSettings.of(self.store)

    def choices(self) -> Choices:
        with suppress(DamagedError):
            return Choices.of(self.store)
        return Choices()

    def encoder(self) -> Path | None:
        """The folder of its own copy, if it has one that is whole."""
        folder = self.generation / ENCODER_FOLDER
        return folder if folder.is_dir() and self._is_whole(ENCODER_FOLDER) else None

    def word_vectors(self) -> WordVectors | None:
        if not self._is_whole("words.json", "words.safetensors"):
            return None
        if self.is_old_format:
            return migrations.word_vectors(self.generation)
        return Profiler.read(self.generation).word_vectors

    def records(self) -> Iterator[Record]:
        """Its questions and links, for a rebuild. `catch_up` brings what is written meanwhile."""
        place, is_dated = str(self.generation), self._is_dated()
        for times in self.store.batches_of_times(self._last_row):
            found = self.store.questions(times, with_replies=True)
            for id in filter(found.__contains__, times):
                yield Record(found[id], place, date_of(times[id]) if is_dated else None)
        yield from (Record(link, place) for link in self.store.links.all())

    def hand_over(self, new: Store, is_rebuild: bool) -> list[str]:
        """Give the new store the reviews and tombstones. Returns notes on what it lacks."""
        old = self.store
        highest = 0 if is_rebuild else max(old.metadata("row_numbers"), new.metadata("row_numbers"))
        moved = new_ids(old, new) if highest else {}
        reviews = old.reviews.all()
        ends = {end for review in reviews for end in (review.id, review.related_id)}
        ids = {end: _successor(end, moved, highest) for end in ends}
        kept = [
            replace(review, id=one, related_id=other)
            for review in reviews
            if (one := ids[review.id]) and (other := ids[review.related_id])
        ]
        with new.database.transaction(write=True):
            new.reviews.add(kept, dates_undated=False)
            new.tombstones.replace_all(old.tombstones.all())
            if is_rebuild:
                new.set_metadata("row_numbers", old.metadata("row_numbers"))
        return (
            [] if is_rebuild else list(self._losses(new, moved, highest, len(reviews) - len(kept)))
        )

    def catch_up(self, forum: Forum) -> None:
        """Make in the new generation the changes that this one has had since the last call."""
        old, new = self.store, forum.store
        changes = old.changes(self._position)
        if changes and new.metadata("row_numbers") != old.metadata("row_numbers"):
            raise AskalikeError(
                "The index was written to meanwhile, and the sources have no ids to tell which "
                "questions were meant. It was left as it is. Run this again while nothing writes."
            )
        written = dict.fromkeys(change.id for change in changes if change.kind == "question")
        is_dated = self._is_dated()
        for ids in batched(written, CHANGES_AT_ONCE):
            with old.database.transaction():
                found, places = old.questions(ids, with_replies=True), old.places(ids)
            drop(forum, {*ids} - found.keys())
            staged = [
                Staged(found[id], time=places[id].time, is_placed=is_dated)
                for id in sorted(found, key=lambda id: places[id].time)
            ]
            put(forum, staged, reused=old)
        tombstones = old.tombstones.all()
        if authors := {key for key in tombstones - new.tombstones.all() if is_author_key(key)}:
            remove_authors(forum, authors)
        with new.database.transaction(write=True):
            new.tombstones.replace_all(tombstones)
            for kind, *pair in {(c.kind, c.id, c.other) for c in changes if c.other}:
                self._copy_pair(new, kind, *pair)
        self._position = max((change.position for change in changes), default=self._position)

    def _copy_pair(self, new: Store, kind: str, one: str, other: str) -> None:
        if one > other:  # The log has each pair in both directions.
            return
        if kind == "link":
            new.links.delete_pairs([(one, other)])
            add_links(new, self.store.links.of_pair(one, other), Counter())
        elif review := self.store.reviews.of_pair(one, other):
            new.reviews.put(review)
        else:
            new.reviews.delete_pairs([(one, other)])

    def _losses(
        self, new: Store, moved: dict[str, str], highest: int, lost_reviews: int
    ) -> Iterator[str]:
        questions: list[str] = []
        for times in self.store.batches_of_times(self._last_row):
            ids = {id: _successor(id, moved, highest) for id in times}
            stored = new.places(list(filter(None, ids.values())))
            questions += [id for id in ids if ids[id] not in stored]
        if questions:
            yield (
                f"Dropped {counted(len(questions), 'question')} of the earlier index that the "
                f"sources lack: {some(questions)}. To keep what an index has, use `askalike add`."
            )
        if links := self._lost_links(new, moved, highest):
            yield f"Dropped {counted(links, 'link')} of the earlier index that the sources lack."
        if lost_reviews:
            yield (
                f"Dropped {counted(lost_reviews, 'review')} of questions that have no id and were "
                "not found again by their title and date."
            )
        if waiting := new.reviews.counts()["waiting"]:
            yield (
                f"Kept {counted(waiting, 'review')} of questions that are not indexed. Each counts "
                "again when its questions return."
            )

    def _lost_links(self, new: Store, moved: dict[str, str], highest: int) -> int:
        kept = {frozenset((link.id, link.related_id)) for link in new.links.all()}
        pairs = {(link.id, link.related_id) for link in self.store.links.all()}
        if self.takes_writes:
            pairs -= {(c.id, c.other) for c in self.store.changes(self._position)}
        ends = (frozenset(_successor(end, moved, highest) for end in pair) for pair in pairs)
        return sum(pair not in kept for pair in ends)

    def _is_dated(self) -> bool:
        with suppress(DamagedError):  # The build then works the order out from the dates.
            return bool(self.store.metadata("clock") == "dates")
        return False

    def _is_whole(self, *parts: str) -> bool:
        with suppress(DamagedError):
            return not changed_files(self.store, self.generation, parts)
        return False


def _successor(question_id: str, moved: dict[str, str], highest: int) -> str | None:
    """Its id in the new generation. A row number follows its text, and is None if that is gone."""
    return moved.get(question_id) if is_row_number(question_id, highest) else question_id
