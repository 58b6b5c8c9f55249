"""Checked questions and links from the rows of one source."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

from indexer.errors import AskalikeError
from indexer.markup import plain_text
from indexer.readers.cells import is_missing, to_id, to_related_ids, to_tags, to_text
from indexer.readers.dates import AmbiguousDateError, to_date
from indexer.readers.formats.interface import Reference
from indexer.readers.layout import Columns, Layout
from indexer.readers.links import to_kind, with_header
from indexer.readers.options import ReadOptions
from indexer.readers.rows import BadRecordError, Cells, Reading, Row, listed
from indexer.readers.tally import Record, SourceSummary
from indexer.records import Link, Question


@dataclass(slots=True)
class Conversion:
    """One source, which may be many files. `rename` gives an id its prefix, if any."""

    name: str
    options: ReadOptions
    reading: Reading
    rename: Callable[[str], str]
    only_links: bool
    base_url: str | None
    # Called with each table of questions before it is read.
    inspect: Callable[[str, Layout], None]
    has_questions: bool = False
    _row_number: int = 0

    def records(self, table: str, rows: Iterator[Row]) -> Iterator[Record]:
        layout = Layout(
            with_header(rows) if self.only_links else rows, self.options, self.only_links
        )
        if layout.keys:
            self._check(table, layout)
        for row in layout.rows:
            try:
                items = self._items(row, layout)
            except BadRecordError as error:
                self.reading.reject(row.place, error)
            except AmbiguousDateError as error:
                raise AskalikeError(
                    f"{row.place}: the date {error} may have the day or the month first, and no "
                    "other date settles it. Pass --date-order dmy or --date-order mdy."
                ) from None
            else:
                for item in items:
                    yield Record(item, row.place)

    def _check(self, table: str, layout: Layout) -> None:
        columns, has = layout.columns, listed(layout.names.values())
        if columns.link:
            summary = SourceSummary(table, "links", layout.described())
        elif self.only_links:
            raise AskalikeError(
                f"{table} is not a table of links: it has {has}. Use the header id,related_id,kind, "
                "or pass --column link_id=NAME --column related_id=NAME."
            )
        else:
            self.inspect(table, layout)
            if "title" not in columns.question:
                raise UnknownTableError(
                    f"{table} has no column of titles: it has {has}. "
                    "Name one with --column title=NAME, or name the format with --format."
                )
            self.has_questions = True
            made_up = "id" not in columns.question
            summary = SourceSummary(self.name, layout.format.name, layout.described(), made_up)
        if summary not in self.reading.tally.sources:
            self.reading.tally.sources.append(summary)

    def _items(self, row: Row, layout: Layout) -> list[Question | Link]:
        cells = layout.cells(row)
        columns = layout.match(tuple(cells))
        if columns.link:
            return self._table_links(cells, columns, layout)
        if layout.columns.link and "title" not in columns.question:
            raise BadRecordError("the link lacks one of its two ids")
        self._row_number += 1
        if reason := layout.format.left_out(cells):
            self.reading.tally.left_out[reason] += 1
            return []
        found = {field: cells[key] for field, key in columns.question.items()}
        if "title" not in found and "body" not in found:
            raise BadRecordError("the record has neither a title nor a body")
        id_key = layout.columns.question.get("id")
        own_id = to_id(
            cells.get(id_key, found.get("id")) if id_key else found.get("id", self._row_number)
        )
        question = Question(
            self.rename(own_id),
            " ".join(to_text(found.get("title"), "title").split()),
            plain_text(to_text(found.get("body"), "body"), layout.format.markup),
            to_tags(cells[key] for key in columns.tags),
            to_date(found.get("created"), layout.date_order),
            self._url(found.get("url"), own_id, layout),
        )
        references = [*layout.format.references(cells)]
        if "duplicate_of" in found:
            references.append(Reference(found["duplicate_of"], "duplicate"))
        return [question, *self._links(own_id, references, layout)]

    def _table_links(self, cells: Cells, columns: Columns, layout: Layout) -> list[Question | Link]:
        found = {field: cells[key] for field, key in columns.link.items()}
        kind = to_kind(found.get("kind"), columns.link.get("kind"))
        if kind is None:
            self.reading.tally.left_out["pairs marked as unrelated"] += 1
            return []
        reference = Reference(found["related_id"], kind, found.get("created"))
        links = self._links(to_id(found["link_id"]), [reference], layout)
        if not links:
            self.reading.tally.left_out["links with no second id"] += 1
        return [*links]

    def _links(self, own_id: str, references: list[Reference], layout: Layout) -> list[Link]:
        return [
            Link(self.rename(own_id), self.rename(other), kind, to_date(created, layout.date_order))
            for related, kind, created in references
            for other in to_related_ids(related, own_id)
        ]

    def _url(self, cell: object, own_id: str, layout: Layout) -> str | None:
        url = "" if is_missing(cell) else to_text(cell, "URL").strip()
        if url[:8].lower().startswith(("http://", "https://")):
            return url
        if base := self.base_url:
            if "{id}" in base:
                return base.replace("{id}", quote(own_id, safe=""))
            return _below(
                base, url if url.startswith("/") else layout.format.page(quote(own_id, safe=""))
            )
        if url:
            self.reading.tally.left_out["URLs that don't start with http (see --base-url)"] += 1
        return None


class UnknownTableError(AskalikeError):
    """A file that can be read, but holds neither questions nor links."""


def _below(base: str, page: str) -> str:
    """The page under the base, which may already end in the page's first part."""
    if base.endswith("="):
        return base + page.replace("=", "/").rpartition("/")[2]
    base = base.rstrip("/")
    folder, _, rest = page[1:].partition("/")
    repeats = rest and (base.endswith(f"/{folder}") or base.endswith("/questions"))
    return f"{base}/{rest}" if repeats else base + page
