"""Working out, from a table's first rows, its format and the column that holds each field."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from indexer.readers import formats
from indexer.readers.columns import LINK_COLUMNS, QUESTION_COLUMNS, Names, match_columns
from indexer.readers.dates import needs_order, shown_order
from indexer.readers.formats.interface import Format, dig
from indexer.readers.links import match_link_columns
from indexer.readers.options import DateOrder, ReadOptions
from indexer.readers.rows import BadRecordError, Cells, Row, column_key

_SAMPLE = 20
# How far to look ahead for a date that tells the day from the month.
_DATE_SAMPLE = 20_000


@dataclass(frozen=True, slots=True)
class Columns:
    """The keys that hold the fields, in rows of one shape."""

    question: Mapping[str, str]
    tags: tuple[str, ...]
    link: Mapping[str, str]


class Layout:
    """Reads ahead in `rows`; iterate over `self.rows` afterwards."""

    def __init__(self, rows: Iterator[Row], options: ReadOptions, only_links: bool) -> None:
        sample = list(islice(rows, _SAMPLE))
        self.only_links = only_links
        self.format = formats.TABLE if only_links else _format(sample, options.format)
        chosen = {field: column_key(name) for field, name in options.columns.items()}
        self._chosen = chosen
        self._paths = {
            column_key(name): name.split(".") for name in options.columns.values() if "." in name
        }
        self._shapes: dict[tuple[str, ...], Columns] = {}
        self.names = {column_key(name): name for row in sample for name in row.header}
        self.keys = tuple({key: None for row in sample for key in self._sampled(row)})
        self.columns = self.match(self.keys)
        self.date_order = options.date_order or self._date_order(sample, rows)
        self.rows = chain(sample, rows)

    def cells(self, row: Row) -> Cells:
        """The row's cells, with those lifted from nested objects."""
        cells = row.cells | self.format.lift(row.cells) if self.format.lift else row.cells
        for key, (first, *rest) in self._paths.items():
            if key not in cells and (value := dig(cells.get(column_key(first)), *rest)) is not None:
                cells = cells | {key: value}
        return cells

    def match(self, keys: tuple[str, ...]) -> Columns:
        """JSON objects may each have other keys, so this is asked for every row."""
        if keys not in self._shapes:
            if len(self._shapes) > _SAMPLE:
                self._shapes.clear()
            wanted = self._wanted({**QUESTION_COLUMNS, **self.format.columns}, keys)
            question = {} if self.only_links else match_columns(keys, wanted)
            link_names = self._wanted(LINK_COLUMNS, keys)
            link = (
                {} if "title" in question else match_link_columns(keys, link_names, self.only_links)
            )
            tags = tuple(key for key in wanted["tags"] if key in keys)
            self._shapes[keys] = Columns(question, tags, link)
        return self._shapes[keys]

    def described(self) -> dict[str, str]:
        """Each field's column, under the name that the source gives it."""
        if self.columns.link:
            return {field: self._name(key) for field, key in self.columns.link.items()}
        found = {field: self._name(key) for field, key in self.columns.question.items()}
        return found | (
            {"tags": ", ".join(map(self._name, self.columns.tags))} if "tags" in found else {}
        )

    def _name(self, key: str) -> str:
        return str(self.names.get(key) or ".".join(self._paths.get(key, [key])))

    def _wanted(self, usual: Names, keys: Sequence[str]) -> Names:
        chosen = {
            field: key for field, key in self._chosen.items() if field in usual and key in keys
        }
        return {
            field: (chosen[field],)
            if field in chosen
            else tuple(name for name in names if name not in chosen.values())
            for field, names in usual.items()
        }

    def _sampled(self, row: Row) -> Cells:
        try:
            return self.cells(row)
        except BadRecordError:
            return row.cells

    def _date_order(self, sample: list[Row], rows: Iterator[Row]) -> DateOrder | None:
        """Adds the rows that it had to read to the sample."""
        key = (self.columns.link or self.columns.question).get("created", "")
        dates = [row.cells.get(key) for row in sample]
        if not any(map(needs_order, dates)):
            return None
        order = shown_order(dates) or shown_order(
            value for row in sample for value in row.cells.values()
        )
        while order is None and len(sample) < _DATE_SAMPLE and (row := next(rows, None)):
            sample.append(row)
            order = shown_order(row.cells.values())
        return order


def _format(sample: Sequence[Row], name: str | None) -> Format:
    if name in formats.BY_NAME:
        return formats.BY_NAME[name]
    fitting = (
        known
        for known in formats.BY_NAME.values()
        if any(known.recognises(r.cells) for r in sample)
    )
    return next(fitting, formats.TABLE)
