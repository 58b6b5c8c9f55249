"""Reads gold and run files, in TREC's formats or SemEval's five columns."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from indexer.errors import AskalikeError
from indexer.readers.files import open_file
from indexer.readers.rows import shown


@dataclass(frozen=True, slots=True)
class Entry:
    """A hit's score, and its grade of relevance: 1 for `true`, and 0 for `false` or no label."""

    score: float = 0.0
    grade: int = 0


@dataclass(frozen=True)
class Listing:
    """Entries by query and hit, in the file's order."""

    five_columns: bool
    queries: Mapping[str, Mapping[str, Entry]]


@dataclass(frozen=True)
class _Layout:
    columns: tuple[str, ...]
    entry: Callable[[Sequence[str]], Entry]

    def __str__(self) -> str:
        return f"{len(self.columns)} columns ({', '.join(self.columns)})"


_SEMEVAL = _Layout(
    ("query", "hit", "rank", "score", "true or false"),
    lambda cells: Entry(_score(cells[3]), _label(cells[4])),
)
_QRELS = _Layout(("query", "0", "hit", "grade"), lambda cells: Entry(grade=_grade(cells[3])))
_TREC_RUN = _Layout(
    ("query", "Q0", "hit", "rank", "score", "name"), lambda cells: Entry(_score(cells[4]))
)


def read_gold(path: Path) -> Listing:
    return _read(path, "gold", [_SEMEVAL, _QRELS])


def read_run(path: Path) -> Listing:
    return _read(path, "run", [_SEMEVAL, _TREC_RUN])


def _read(path: Path, role: str, layouts: list[_Layout]) -> Listing:
    queries: dict[str, dict[str, Entry]] = {}
    for number, cells in _rows(path):
        try:
            # The first row decides the layout of the rest.
            fitting = [layout for layout in layouts if len(layout.columns) == len(cells)]
            if not fitting:
                raise ValueError(
                    f"expected {' or '.join(map(str, layouts))}, separated by tabs or spaces, "
                    f"but found {len(cells)}"
                )
            layouts = fitting
            query, hit = cells[0], cells[layouts[0].columns.index("hit")]
            if hit in queries.setdefault(query, {}):
                raise ValueError(f"the hit {shown(hit)} is listed twice for {shown(query)}")
            queries[query][hit] = layouts[0].entry(cells)
        except ValueError as error:
            raise AskalikeError(
                f"{path}, line {number}: {error}. Fix the line, or check that this is the {role}."
            ) from error
    if not queries:
        raise AskalikeError(f"{path} is empty. Give a {role} file with one hit a line.")
    return Listing(layouts[0] is _SEMEVAL, queries)


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    with open_file(path) as file, file.text() as lines:
        for number, line in enumerate(lines, 1):
            if (cells := line.split()) and not cells[0].startswith("#"):
                # A spreadsheet may have saved the file with its own separator, and with quotes.
                cells = cells if len(cells) > 1 else re.split("[,;]", cells[0])
                if any(cells):
                    yield number, [cell.strip('"') for cell in cells]


def _score(cell: str) -> float:
    try:
        if not math.isnan(score := float(cell)):
            return score
    except ValueError:
        pass
    raise ValueError(f"the score {shown(cell)} is not a number")


def _grade(cell: str) -> int:
    if not cell.removeprefix("-").isdecimal() or len(cell) > 9:
        raise ValueError(f"the grade {shown(cell)} is not a whole number of up to nine digits")
    return int(cell)


def _label(cell: str) -> int:
    if cell.lower() not in ("true", "false"):
        raise ValueError(f"the label {shown(cell)} is neither true nor false")
    return int(cell.lower() == "true")
