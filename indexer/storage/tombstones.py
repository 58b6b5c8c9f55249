"""What was removed for good, so that no sync and no build brings it back.

A tombstone holds a question's id, or else a hash: of a name, or of a text that has no lasting id.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from indexer.records import Question, Reply
from indexer.storage.columns import LISTED, listed, time_of
from indexer.storage.database import Database


def id_key(question_id: str) -> str:
    return f"id {question_id}"


def text_key(question: Question) -> str:
    """For a question whose id is only the number of its row in a file."""
    return _hashed("text", question.title, question.body)


def erased_key(key: str) -> str:
    """For a question of an erased author, from its `id_key` or `text_key`. No `add` restores it,
    even from a source that no longer names the author.
    """
    return f"erased {key}"


def author_key(name: str | None) -> str:
    """Sites ignore the letter case of a name. No tombstone has the key of no author."""
    return _hashed("author", name.strip().removeprefix("@").casefold()) if name else ""


def is_author_key(key: str) -> bool:
    return key.startswith("author ")


def reply_key(question_id: str, reply: Reply) -> str:
    """It still fits after the author's account is deleted, when the site gives no name."""
    return _hashed("reply", question_id, str(time_of(reply.created)), reply.body)


def _hashed(kind: str, *texts: str) -> str:
    return f"{kind} {hashlib.blake2b(repr(texts).encode(), digest_size=16).hexdigest()}"


class TombstoneTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, keys: Iterable[str]) -> None:
        self._database.each("INSERT OR IGNORE INTO tombstones VALUES (?)", ([key] for key in keys))

    def lift(self, questions: Iterable[Question]) -> None:
        """Delete those of these questions. An author's stays."""
        keys = (key for each in questions for key in (id_key(each.id), text_key(each)))
        self._database.all(f"DELETE FROM tombstones WHERE key {LISTED}", listed(keys))

    def replace_all(self, keys: Iterable[str]) -> None:
        with self._database.transaction(write=True):
            self._database.all("DELETE FROM tombstones")
            self.add(keys)

    def all(self) -> set[str]:
        return {key for (key,) in self._database.all("SELECT key FROM tombstones")}

    def exist(self) -> bool:
        return bool(self._database.value("SELECT 1 FROM tombstones LIMIT 1"))

    def among(self, keys: Iterable[str]) -> set[str]:
        statement = f"SELECT key FROM tombstones WHERE key {LISTED}"
        return {key for (key,) in self._database.all(statement, listed(keys))}

    def without_removed(
        self, questions: Sequence[Question], restore: bool = False
    ) -> list[Question]:
        """Without removed posts. With `restore`, only erased authors' stay out."""
        removed = self.among(key for question in questions for key in _keys(question, restore))
        return [
            replace(question, replies=tuple(_kept_replies(question, removed)))
            for question in questions
            if removed.isdisjoint(_own_keys(question, restore))
        ]


def _own_keys(question: Question, restore: bool) -> list[str]:
    own = [id_key(question.id), text_key(question)]
    return [author_key(question.author), *map(erased_key, own), *([] if restore else own)]


def _keys(question: Question, restore: bool) -> Iterator[str]:
    yield from _own_keys(question, restore)
    for reply in question.replies:
        yield from (author_key(reply.author), reply_key(question.id, reply))


def _kept_replies(question: Question, removed: set[str]) -> Iterator[Reply]:
    for reply in question.replies:
        if removed.isdisjoint([author_key(reply.author), reply_key(question.id, reply)]):
            yield reply
