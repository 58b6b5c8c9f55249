"""Files of labelled pairs, as examples to train and test on."""

import hashlib
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from indexer.errors import AskalikeError
from indexer.records import Question
from indexer.sources.files import file_rows
from indexer.sources.files.columns import match_columns
from indexer.sources.files.rows import (
    BadRecordError,
    Cells,
    Reading,
    Row,
    column_key,
    listed,
    mapping_row,
    shown,
)
from indexer.sources.files.streams import DumpFile, open_file
from indexer.sources.files.xml_text import xml_elements
from indexer.sources.formats.cells import is_missing, to_id, to_text
from reranker.candidates import Candidates
from reranker.rankers.interface import Example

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
class LabelledPair:
    """`rank` is the hit's position for an engine, where one ranked it."""

    query: Question
    hit: Question
    relevant: bool
    rank: int | None
    place: str


def pairs_in(file: DumpFile) -> Iterator[LabelledPair]:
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


def _pair(row: Row) -> LabelledPair:
    fields, questions = _fields(row), questions_in(row)
    if not questions or "label" not in fields:
        raise AskalikeError(
            f"{row.place}: this is not a labelled pair: it has {listed(row.header)}. Give SemEval "
            "XML, or a table or JSON Lines with the columns question1, question2 and is_duplicate."
        )
    ranked = "rank" in fields or "orgqid" in row.cells
    rank = _rank(fields.get("rank")) if ranked else None
    return LabelledPair(questions[0], questions[1], _label(fields["label"]), rank, row.place)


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


def read_pairs(paths: Iterable[Path], encoding: str | None = None) -> list[Example]:
    """Ranked pairs are grouped by query, in the engine's order. Any other pair stands alone."""
    groups: dict[str | int, list[LabelledPair]] = {}
    for path in paths:
        with open_file(path, encoding) as file:
            pairs = list(pairs_in(file))
        if not pairs:
            raise AskalikeError(
                f"{path} holds no labelled pairs. Give SemEval XML, or a table or JSON Lines "
                "with the columns question1, question2 and is_duplicate."
            )
        if not any(_words(pair.query) and _words(pair.hit) for pair in pairs):
            raise AskalikeError(f"{path} has no pair with text in both questions. Export it again.")
        for pair in pairs:
            groups.setdefault(pair.query.id if pair.rank else len(groups), []).append(pair)
    return [_example(group) for group in groups.values()]


def split_examples(
    examples: Sequence[Example], seed: int
) -> tuple[list[Example], list[Example], list[Example]]:
    """Train, dev and test, as 70:15:15. A query's ranked pairs stay together."""
    shuffled = random.Random(seed).sample(list(examples), len(examples))
    train, dev = len(shuffled) * 70 // 100, len(shuffled) * 85 // 100
    return shuffled[:train], shuffled[train:dev], shuffled[dev:]


def _example(group: list[LabelledPair]) -> Example:
    query = group[0].query
    seen: dict[str | int | None, str] = {}
    for pair in group:
        # Copies of a query may differ in stray quotation marks, as in SemEval's own files.
        if pair.query != query and _words(pair.query) != _words(query):
            raise AskalikeError(
                f"{pair.place}: the query {shown(query.id)} has another text at {group[0].place}. "
                "Give each query its own id."
            )
        # Equal ranks would leave the order to the file, which may be sorted by its labels.
        for kind, value in (("hit", pair.hit.id), ("rank", pair.rank)):
            if value in seen:
                raise AskalikeError(
                    f"{pair.place}: the query {shown(query.id)} already has the {kind} "
                    f"{shown(value)}, at {seen[value]}. Give each hit once, with its own rank."
                )
            seen[value] = pair.place
    group = sorted(group, key=lambda pair: pair.rank or 0)
    ranks = tuple(pair.rank for pair in group if pair.rank) or None
    candidates = Candidates(query, tuple(pair.hit for pair in group), ranks)
    return Example(candidates, tuple(pair.relevant for pair in group))


def _words(question: Question) -> list[str]:
    return re.findall(r"\w+", f"{question.title} {question.body}")
