"""Checked pairs from the rows of a table, of JSON Lines or of SemEval's XML."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from indexer.errors import AskalikeError
from indexer.readers.cells import is_missing, to_id, to_text
from indexer.readers.columns import match_columns
from indexer.readers.containers import file_rows
from indexer.readers.files import DumpFile
from indexer.readers.rows import (
    BadRecordError,
    Cells,
    Reading,
    Row,
    column_key,
    listed,
    mapping_row,
    shown,
)
from indexer.readers.xml_stream import xml_elements
from indexer.records import Question

COLUMNS = {
    "query_id": ("orgqid", "qid1"),
    "query_title": ("orgqsubject", "question1", "sentence1", "text1", "title1"),
    "query_body": ("orgqbody", "body1"),
    "hit_id": ("relqid", "qid2"),
    "hit_title": ("relqsubject", "question2", "sentence2", "text2", "title2"),
    "hit_body": ("relqbody", "body2"),
    "label": ("relevant", "isduplicate", "duplicate", "label"),
    "rank": ("rank",),
}
NAMES = frozenset(name for names in COLUMNS.values() for name in names)
MAX_RANK = 1_000_000

_RELEVANT = {"1", "true", "yes", "y", "duplicate", "relevant", "perfectmatch"}
_IRRELEVANT = {"0", "false", "no", "n", "not_duplicate", "not duplicate", "irrelevant"}


@dataclass(frozen=True, slots=True)
class Pair:
    """`rank` is the hit's position for an engine, where one ranked it."""

    query: Question
    hit: Question
    relevant: bool
    rank: int | None
    place: str


def pairs_in(file: DumpFile) -> Iterator[Pair]:
    for row in _semeval_rows(file) if is_xml(file) else _table_rows(file):
        try:
            yield _pair(row)
        except BadRecordError as error:
            raise AskalikeError(f"{row.place}: {error}. Correct the pair.") from None


def is_xml(file: DumpFile) -> bool:
    return file.head_text().lstrip().startswith("<")


def questions_in(row: Row) -> tuple[Question, ...]:
    """The row's two questions, or none if it lacks their columns."""
    fields = _fields(row)
    if "query_title" not in fields or "hit_title" not in fields:
        return ()
    return _question(fields, "query"), _question(fields, "hit")


def _table_rows(file: DumpFile) -> Iterator[Row]:
    # Text that names no column of pairs has none, and the dump readers' advice wouldn't fit it.
    head, binary = column_key(file.head_text()), "\0" in file.head_text()
    if binary or any(name in head for name in NAMES):
        yield from file_rows(file, Reading(NAMES), None)


def _semeval_rows(file: DumpFile) -> Iterator[Row]:
    for original, place in xml_elements(file, {"OrgQuestion"}):
        for related in original.iter("RelQuestion"):
            cells = {
                "orgq_id": original.get("ORGQ_ID"),
                "orgq_subject": original.findtext("OrgQSubject"),
                "orgq_body": original.findtext("OrgQBody"),
                "relq_id": related.get("RELQ_ID"),
                "relq_subject": related.findtext("RelQSubject"),
                "relq_body": related.findtext("RelQBody"),
                "rank": related.get("RELQ_RANKING_ORDER"),
                "label": related.get("RELQ_RELEVANCE2ORGQ"),
            }
            yield mapping_row(cells, place)


def _pair(row: Row) -> Pair:
    fields, questions = _fields(row), questions_in(row)
    if not questions or "label" not in fields:
        raise AskalikeError(
            f"{row.place}: this is not a labelled pair: it has {listed(row.header)}. Give SemEval "
            "XML, or a table or JSON Lines with the columns question1, question2 and is_duplicate."
        )
    ranked = "rank" in fields or "orgqid" in row.cells
    rank = _rank(fields.get("rank")) if ranked else None
    return Pair(questions[0], questions[1], _label(fields["label"]), rank, row.place)


def _fields(row: Row) -> Cells:
    return {field: row.cells[key] for field, key in _columns(tuple(row.cells)).items()}


@lru_cache(maxsize=16)
def _columns(keys: tuple[str, ...]) -> dict[str, str]:
    return match_columns(keys, COLUMNS)


def _question(fields: Cells, side: str) -> Question:
    title = " ".join(to_text(fields[f"{side}_title"], "title").split())
    body = " ".join(to_text(fields.get(f"{side}_body"), "body").split())
    if "rank" in fields and f"{side}_id" in fields:
        return Question(to_id(fields[f"{side}_id"]), title, body)
    # Named by its text, a question has one id in every file, and the id hints at no label.
    digest = hashlib.blake2b(f"{title}\n{body}".encode(), digest_size=8)
    return Question(digest.hexdigest(), title, body)


def _label(cell: object) -> bool:
    label = to_text(cell, "label").strip().lower().removesuffix(".0")
    if label not in _RELEVANT and label not in _IRRELEVANT:
        raise BadRecordError(
            f"the label is {shown(cell) if label else 'missing'}; use 1 or 0, true or false, "
            "or PerfectMatch, Relevant or Irrelevant"
        )
    return label in _RELEVANT


def _rank(cell: object) -> int:
    rank = to_text(cell, "rank").strip().removesuffix(".0")
    if not (rank.isdecimal() and len(rank) < 10 and 1 <= int(rank) <= MAX_RANK):
        raise BadRecordError(
            f"the rank is {'missing' if is_missing(cell) else shown(cell)}; "
            f"give the engine's position, from 1 to {MAX_RANK:,}"
        )
    return int(rank)
