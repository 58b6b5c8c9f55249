"""BM25 with no server: a tantivy index in a folder."""

import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self, cast

import tantivy
from tantivy import DocAddress, FieldType, IndexWriter, Occur, Query, Searcher

from indexer.engines.interface import Document, Hit, Search, best_first, stem_weights, stemmed, tied
from indexer.engines.narrowing import best_allowed
from indexer.engines.segment_files import META_FILE, damaged_files
from indexer.errors import EngineError
from indexer.text.language import Language

_WRITER_BYTES = 64_000_000
# Ties at the cut are settled by row. Past this many, the order in the index settles them.
_MOST_TIES = 4096
# Naming a row to tantivy costs about as much as fetching this many hits.
_HITS_A_ROW = 15

# One field, without positions, keeps a search a plain union of terms. That is the shape for which
# tantivy skips whole blocks of documents that can't reach the top (block-max WAND).
_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_integer_field("row", indexed=True, fast=True)
    .add_integer_field("time", fast=True)
    .add_text_field("stems", tokenizer_name="whitespace", index_option="freq")
    .build()
)


class EmbeddedEngine:
    """An `Engine` in this process. Other processes may read, and one at a time may write."""

    def __init__(self, folder: Path, language: Language) -> None:
        self._folder = folder
        self._language = language
        self._write_lock = threading.Lock()
        self._reload_lock = threading.Lock()
        self._loaded_commit = b""
        with _explained(folder, "open"):
            index = tantivy.Index.open(str(folder))
            index.config_reader(reload_policy="manual")
        self._open_index: tantivy.Index | None = index

    @classmethod
    def create(cls, folder: Path, language: Language) -> Self:
        """Start an empty index. The folder must not hold one already."""
        with _explained(folder, "create"):
            folder.mkdir(parents=True, exist_ok=True)
            if (folder / META_FILE).exists():  # tantivy would replace it.
                raise FileExistsError(f"{META_FILE} already exists")
            tantivy.Index(_SCHEMA, str(folder), reuse=False)
        return cls(folder, language)

    @classmethod
    def open(cls, folder: Path, language: Language) -> Self:
        return cls(folder, language)

    def add(self, documents: Iterable[Document]) -> None:
        with self._writer() as writer:
            # Each deletion holds a kilobyte until the commit, and a build has nothing to replace.
            with _explained(self._folder, "write to"):
                highest = math.inf if self._searcher().num_docs else -math.inf
            for document in documents:
                stored = self._stored(document)
                try:
                    if document.row <= highest:
                        writer.delete_documents_by_term("row", document.row)
                    highest = max(highest, document.row)
                    writer.add_document(stored)
                except ValueError:
                    # The indexing thread has died. Only a commit tells why, and it can't succeed.
                    with _explained(self._folder, "write to"):
                        writer.commit()
                        raise

    def remove(self, rows: Iterable[int]) -> None:
        doomed = list(rows)
        with self._writer() as writer, _explained(self._folder, "write to"):
            for row in doomed:
                writer.delete_documents_by_term("row", row)

    def search(self, searches: Sequence[Search]) -> list[list[Hit]]:
        with _explained(self._folder, "search"):
            searcher = self._searcher()
            return [self._hits(searcher, search) for search in searches]

    def rows(self) -> Iterator[int]:
        with _explained(self._folder, "read"):
            searcher = self._searcher()
            limit = max(1, searcher.num_docs)
            return iter(_rows(searcher, searcher.search(Query.all_query(), limit, False).hits))

    def damaged_files(self) -> list[str]:
        """Missing or corrupt files, by their names within the engine's folder."""
        return damaged_files(self._folder)

    def close(self) -> None:
        self._open_index = None

    @property
    def _index(self) -> tantivy.Index:
        if self._open_index is None:
            raise EngineError(f"The search index in {self._folder} is closed. Open it again.")
        return self._open_index

    def _searcher(self) -> Searcher:
        # tantivy's own watcher polls twice a second. The file is small, and unlike its time stamp,
        # its content differs after every commit.
        with self._reload_lock:
            commit = (self._folder / META_FILE).read_bytes()
            if commit != self._loaded_commit:
                self._index.reload()
                self._loaded_commit = commit
            return self._index.searcher()

    @contextmanager
    def _writer(self) -> Iterator[IndexWriter]:
        """Commits all of the block's changes or none, and then gives up tantivy's lock."""
        with self._write_lock:
            with _explained(self._folder, "write to"):
                # One thread keeps documents in the order given, so builds are repeatable.
                writer = self._index.writer(_WRITER_BYTES, num_threads=1)
                # A killed writer leaves files whose names the next commit would want.
                writer.garbage_collect_files()
            try:
                yield writer
                with _explained(self._folder, "write to"):
                    writer.commit()
            finally:
                # A merge that isn't waited for is abandoned, and small segments would pile up.
                with _explained(self._folder, "write to"):
                    writer.wait_merging_threads()

    def _stored(self, document: Document) -> tantivy.Document:
        stored = tantivy.Document()
        stored.add_integer("row", document.row)
        stored.add_integer("time", document.time)
        stored.add_text("stems", stemmed(document, self._language))
        return stored

    def _hits(self, searcher: Searcher, search: Search) -> list[Hit]:
        query = self._query(search)
        if search.allowed is None:
            return _best(searcher, query, search.size)

        def fetch(size: int) -> tuple[list[float], list[int]]:
            hits = searcher.search(query, min(size, searcher.num_docs + 1), count=False).hits
            return [score for score, _ in hits], _rows(searcher, hits)

        def among(rows: list[int]) -> list[Hit]:
            named = Query.term_set_query(_SCHEMA, "row", rows)
            return _best(searcher, _limited(query, named), search.size)

        return best_allowed(search.allowed, search.size, fetch, among, lambda n: n * _HITS_A_ROW)

    def _query(self, search: Search) -> Query:
        clauses = [
            (Occur.Should, Query.boost_query(Query.term_query(_SCHEMA, "stems", stem, "freq"), by))
            for stem, by in stem_weights(search, self._language).items()
        ]
        union = Query.boolean_query(clauses)
        if search.before is None:
            return union
        older = Query.range_query(
            _SCHEMA, "time", FieldType.Integer, upper_bound=search.before, include_upper=False
        )
        return _limited(union, older)


def _limited(query: Query, limit: Query) -> Query:
    unscored = Query.const_score_query(limit, 0.0)
    return Query.boolean_query([(Occur.Must, query), (Occur.Must, unscored)])


def _best(searcher: Searcher, query: Query, size: int) -> list[Hit]:
    size = min(size, searcher.num_docs)
    if size <= 0:
        return []
    spare = 8
    while True:
        hits = searcher.search(query, size + spare, count=False).hits
        cuts_a_tie = len(hits) == size + spare and tied(hits[size - 1][0], hits[-1][0])
        if not cuts_a_tie or spare >= _MOST_TIES:
            scores = (score for score, _ in hits)
            return best_first(zip(scores, _rows(searcher, hits), strict=True), size)
        spare *= 8


def _rows(searcher: Searcher, hits: list[tuple[float, DocAddress]]) -> list[int]:
    return cast("list[int]", searcher.fast_field_values("row", [address for _, address in hits]))


@contextmanager
def _explained(folder: Path, action: str) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A Rust panic arrives as a BaseException whose class can't be imported.
        if not isinstance(error, ValueError | OSError) and type(error).__name__ != "PanicException":
            raise
        raise EngineError(
            f"Can't {action} the search index in {folder}: {_cause(folder, str(error))}"
        ) from error


def _cause(folder: Path, error: str) -> str:
    if "LockBusy" in error:
        return "another process is writing to it. Try again when that has finished."
    if "No space left" in error or "StorageFull" in error:
        return "the disk is full. Free some space and try again."
    if "ermission denied" in error or "Read-only file system" in error:
        return "the folder is read-only. Searching takes a lock there, so make it writable."
    if "already exists" in error:
        return "the folder holds one already. Choose another folder."
    if damaged := damaged_files(folder):
        return f"{', '.join(damaged[:6])} missing or damaged. Run `askalike rebuild`."
    return f"{error}. If it happens again, run `askalike rebuild`."
