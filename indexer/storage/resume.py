"""The encoder's work so far, so that a build which is run again does not repeat it."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from indexer.errors import AskalikeError
from indexer.records import Question
from indexer.storage.database import Database
from indexer.vectors.encoder import Encoder

_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, encoded BLOB NOT NULL)"


class EncoderCache:
    """Vectors by a digest of the encoder and the text, so that a stale one is never found."""

    def __init__(self, path: Path, encoder: Encoder) -> None:
        self._encoder = encoder
        try:
            self._database = Database.create(path, _SCHEMA)
        except AskalikeError:
            path.unlink()
            self._database = Database.create(path, _SCHEMA)

    def keep(self, questions: Sequence[Question], vectors: Sequence[bytes]) -> None:
        rows = zip(map(self._digest, questions), vectors, strict=True)
        self._database.each("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    def find(self, questions: Sequence[Question]) -> list[bytes | None]:
        statement = "SELECT encoded FROM vectors WHERE digest = ?"
        with self._database.transaction():
            return [self._database.value(statement, self._digest(q)) or None for q in questions]

    def encode(self, questions: Sequence[Question]) -> list[bytes]:
        kept = self.find(questions)
        missing = [question for question, found in zip(questions, kept, strict=True) if not found]
        vectors = self._encoder.encode(missing)
        self.keep(missing, vectors)
        fresh = iter(vectors)
        return [found or next(fresh) for found in kept]

    def close(self) -> None:
        self._database.close()

    def _digest(self, question: Question) -> bytes:
        text = f"{self._encoder.fingerprint}\0{question.title}\0{question.body}"
        return hashlib.blake2b(text.encode(), digest_size=16).digest()
