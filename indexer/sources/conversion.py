"""Checked questions, replies and links from the rows of one source."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any

from indexer.errors import AskalikeError
from indexer.records import Link, Question, Reply, Review
from indexer.sources.addresses import page_address
from indexer.sources.files.rows import BadRecordError, Cells, Reading, Row, SourceSummary, listed
from indexer.sources.formats.authors import is_staff, to_author
from indexer.sources.formats.cells import (
    is_missing,
    named,
    storable_text,
    to_answer,
    to_id,
    to_name,
    to_tags,
    to_text,
    to_title,
    unwrapped,
)
from indexer.sources.formats.dates import AmbiguousDateError, to_date
from indexer.sources.formats.links import own_kind, table_kind, to_related_ids, with_header
from indexer.sources.formats.mentions import named_duplicates
from indexer.sources.formats.replies import is_accepted, is_our_own, reply_cells, to_reply
from indexer.sources.formats.states import closing_time, is_solved, says_closed
from indexer.sources.gaps import Gaps
from indexer.sources.layout import Columns, Layout
from indexer.sources.options import ReadOptions
from indexer.sources.record import Record
from indexer.sources.threads import Claim, Threads, settled
from indexer.sources.typed import checked_pair, checked_question
from indexer.sources.unused import title_advice

_FOOTER = re.compile(r"\W+|(?:(?:grand )?totals?|sum|count|generated|exported)\b.*", re.IGNORECASE)
_UNRELATED = "pairs marked as unrelated"
_OPTIONAL = frozenset(each.name for each in fields(Question)) - {"id", "plain"}


class UnknownTableError(AskalikeError):
    """A file that can be read, but holds neither questions nor links."""


@dataclass(slots=True)
class Conversion:
    """One source, which may be many files. `rename` gives an id its prefix, if any."""

    name: str
    options: ReadOptions
    reading: Reading
    rename: Callable[[str], str]
    only_links: bool
    with_replies: bool
    # These three are shared by all sources. The first gains each field whose --column is found.
    chosen_found: set[str]
    gaps: Gaps
    threads: Threads
    has_questions: bool = False
    _row_number: int = 0
    # The ids of accepted answers whose rows are yet to come.
    _accepted: set[str] = field(default_factory=set)

    def records(self, table: str, rows: Iterator[Row]) -> Iterator[Record]:
        rows = with_header(rows) if self.only_links else rows
        layout = Layout(table, rows, self.options, self.only_links)
        if layout.keys:
            self._describe(layout)
        count = 0
        for row in layout.rows:
            # A site's limit on a list is on its questions, whatever rows come with them.
            count += not (layout.format.alias and layout.format.parent(row.cells))
            try:
                records = list(self._row_records(row, layout))
            except BadRecordError as error:
                self.reading.reject(row.place, error)
            except AmbiguousDateError as error:
                raise AskalikeError(f"{row.place}: {error}.") from None
            else:
                yield from records
        self.chosen_found |= layout.chosen_found
        self.gaps.in_length(table, count, layout.format)

    def _describe(self, layout: Layout) -> None:
        """Add how the table is understood to the tally, or refuse it."""
        table, columns, has = layout.name, layout.columns, listed(layout.names.values())
        if not layout.format.holds_questions:
            summary = SourceSummary(table, layout.format.name, {})
        elif layout.top[0].beside and not layout.holds_replies():
            raise UnknownTableError(f"{table} is not read. It has {has}.")
        elif columns.link:
            summary = SourceSummary(table, "links", layout.described())
            self.gaps.in_link_columns(table, columns)
        elif self.only_links:
            raise AskalikeError(
                f"{table} is not a table of links: it has {has}. Use the header "
                "id,related_id,kind, or pass --column link_id=NAME --column related_id=NAME."
            )
        elif "title" not in columns.question and layout.holds_replies():
            summary = SourceSummary(table, f"{layout.format.name} replies", {})
        elif "title" not in columns.question:
            advice = title_advice(layout.top, columns.question.values())
            if "body" not in columns.question and len(layout.names) < 5:
                advice = layout.format.advice.get("title", advice)
            raise UnknownTableError(f"{table} has no column of titles: it has {has}. {advice}")
        else:
            self.has_questions = True
            made_up = "id" not in columns.question
            summary = SourceSummary(self.name, layout.format.name, layout.described(), made_up)
            if summary not in self.reading.tally.sources:
                self.gaps.in_columns(self.name, layout)
        if summary not in self.reading.tally.sources:
            self.reading.tally.sources.append(summary)

    def _row_records(self, row: Row, layout: Layout) -> Iterator[Record]:
        if row.typed or layout.format.typed:
            yield self._typed(row, layout)
            return
        cells = layout.cells(row)
        columns = layout.match(tuple(cells))
        self._row_number += layout.format.holds_questions and not columns.link
        if reason := layout.format.left_out(cells):
            self.reading.tally.left_out[reason] += 1
        if not is_missing(parent := layout.format.parent(cells)):
            yield from self._part_of(parent, cells, layout, row.place)
        elif reason:
            return
        elif not layout.format.holds_questions:
            self.reading.tally.left_out["comments and changes that name no question"] += 1
        elif columns.link:
            self.gaps.has_link_table = True
            yield from (Record(each, row.place) for each in self._links_row(cells, columns, layout))
        elif layout.columns.link and "title" not in columns.question:
            raise BadRecordError("the link lacks one of its two ids")
        elif self._withholds(layout.format.restricted(cells)):
            with suppress(KeyError, BadRecordError):
                self.reading.tally.restricted.add(self.rename(to_id(cells[columns.question["id"]])))
        else:
            yield from self._question_and_links(cells, columns, layout, row.place)

    def _withholds(self, restricted: str | None) -> bool:
        """Whether to leave a record out, and count it. `restricted` says what it is, if it is."""
        if not restricted or self.options.include_restricted:
            return False
        self.reading.tally.left_out[restricted] += 1
        self.reading.tally.note(
            "What the source marks as private or restricted was left out. If everybody who can "
            "query the index may read it, pass --include-restricted."
        )
        return True

    def _question_and_links(
        self, cells: Cells, columns: Columns, layout: Layout, place: str
    ) -> Iterator[Record]:
        found = {name: cells[key] for name, key in columns.question.items()}
        if "title" not in found and "body" not in found:
            raise BadRecordError("the record has neither a title nor a body")
        numbered = "id" not in layout.columns.question
        id_cell: Any = found.get("id", self._row_number if numbered else None)
        own_id = to_id(id_cell)
        title = to_title(unwrapped(found.get("title")))
        body = to_text(unwrapped(found.get("body")), "body")
        if not title and not body and _FOOTER.fullmatch(own_id):
            self.reading.tally.left_out["totals and other footer rows"] += 1
            return
        replies = reply_cells(found.get("replies"))
        other_closings = (cells[key] for key in columns.closings)
        question = Question(
            id=self.rename(own_id),
            title=title,
            body=body,
            tags=to_tags(cells[key] for key in columns.tags),
            created=to_date(found.get("created"), layout.date_order),
            url=self._address(found.get("url"), own_id, layout),
            closed=closing_time(found, other_closings, layout.date_order),
            category=to_name(named(found.get("category")), "category") or None,
            solved=any(map(is_accepted, replies or ())) or is_solved(found),
            replies=self._replies(replies or [], layout),
            plain=True,
            author=to_author(found.get("author")),
            staff=is_staff(found.get("staff")),
            locked=bool(to_answer(found.get("locked"))),
        )
        markup = None if to_answer(found.get("plain")) else layout.format.markup
        unstated = _unstated(question, found, replies is not None)
        yield Record(question, place, unstated=unstated, source=self.name, markup=markup)
        written = []
        if not is_missing(original := found.get("duplicate_of", "")):
            if kind := own_kind(cells):
                written.append(Link(id_cell, original, kind))
            else:
                self.reading.tally.left_out[_UNRELATED] += 1
        written += layout.format.links(cells, id_cell)
        links = [Record(link, place) for link in self._links(written, layout)] if written else []
        is_closed = None if "closed" in unstated else bool(question.closed)
        if claims := self._claims(id_cell, replies or [], cells, layout, place):
            links += settled(claims, question.author, is_closed, self.reading.tally)
        yield from links
        self.gaps.in_links(self.name, found, question.tags, links, layout.format)
        alias = layout.format.alias and to_text(cells.get(layout.format.alias), "id")
        self.threads.add(question, is_closed, alias and self.rename(alias))
        if self.with_replies and not is_missing(accepted_id := cells.get("acceptedanswerid")):
            self._accepted.add(str(accepted_id))

    def _part_of(self, parent: Any, cells: Cells, layout: Layout, place: str) -> Iterator[Record]:
        """The replies, claims or change of state in a row that names its question."""
        if not self.with_replies and layout.format.holds_questions:
            return
        question_id = self.rename(to_id(parent))
        if layout.format.new_state:
            closes = says_closed(layout.format.new_state(cells))
            time = to_date((reply_cells([cells]) or [{}])[0].get("created"), layout.date_order)
            if self.with_replies and closes is not None and time:
                self.threads.changes[question_id].append((time, closes))
            return
        given = reply_cells(cells.get("replies")) if layout.format.holds_questions else None
        if given is None:
            given = reply_cells([cells]) or []
            if (own_id := str(cells.get("id"))) in self._accepted:
                self._accepted.remove(own_id)
                given[0]["accepted"] = True
        if layout.format.restricted(cells):
            given = [reply | {"restricted": True} for reply in given]
        for claim in self._claims(parent, given, cells, layout, place):
            self.gaps.has_link_table = True
            self.threads.claims[question_id].append(claim)
        if not layout.format.holds_questions:
            self.threads.named[layout.name].add(question_id)
        for reply in self._replies(given, layout) if self.with_replies else ():
            record = Record(reply, place, reply_to=question_id, markup=layout.format.markup)
            yield from self.threads.by_alias(record) if layout.format.alias else [record]

    def _address(self, cell: Any, own_id: str, layout: Layout) -> str | None:
        written = "" if is_missing(cell) else to_text(cell, "URL").strip()
        url = page_address(written, own_id, layout.base_url, layout.format)
        if written and not url:
            self.reading.tally.left_out["URLs that don't start with http (see --base-url)"] += 1
        return url

    def _replies(self, given: list[Cells], layout: Layout) -> tuple[Reply, ...]:
        """Oldest first."""
        replies = [
            to_reply(reply, layout.date_order)
            for reply in given
            if not is_our_own(reply) and not to_answer(reply.get("system"))
            if not self._withholds("restricted replies" if reply.get("restricted") else None)
        ]
        if undated := replies.count(None):
            self.reading.tally.left_out["replies with no date"] += undated
        return tuple(sorted(filter(None, replies), key=lambda reply: reply.created))

    def _claims(
        self, own: Any, replies: list[Cells], cells: Cells, layout: Layout, place: str
    ) -> list[Claim]:
        """Each "Duplicate of #12" in the replies, if the format has that custom."""
        if layout.format.repository is None:
            return []
        address = layout.format.repository(cells)
        return [
            Claim(
                link, mention.denied, to_author(reply.get("author")), _is_from_staff(reply), place
            )
            for reply in replies
            for mention in named_duplicates(reply.get("body"), address or reply.get("url"))
            if not reply.get("restricted") and not is_our_own(reply)
            for link in self._links(
                [Link(own, mention.number, mention.kind, reply.get("created"))], layout
            )
        ]

    def _links_row(self, cells: Cells, columns: Columns, layout: Layout) -> list[Link]:
        found = {name: cells[key] for name, key in columns.link.items()}
        kind = table_kind(cells, columns.verdicts, columns.unread)
        if kind is None:
            self.reading.tally.left_out[_UNRELATED] += 1
            return []
        link = Link(found["link_id"], found["related_id"], kind, found.get("created"))
        links = self._links([link], layout)
        if not links:
            self.reading.tally.left_out["links with no second id"] += 1
        return links

    def _links(self, written: Iterable[Link], layout: Layout) -> list[Link]:
        """Checked links from ones that hold raw cells. One cell may name several questions."""
        return [
            Link(
                self.rename(to_id(link.id)),
                self.rename(other),
                link.kind,
                to_date(link.created, layout.date_order),
            )
            for link in written
            for other in to_related_ids(link.related_id, to_text(link.id, "id").strip())
        ]

    def _typed(self, row: Row, layout: Layout) -> Record:
        """An object from Python, whose markup is still there, or a row of our own export."""
        record: Record = row.typed
        if not record:
            assert layout.format.typed
            placed = to_date(row.cells.get("placed"))
            unstated = frozenset({"author", "staff", "locked"} - row.cells.keys())
            record = Record(layout.format.typed(row.cells), row.place, placed, unstated)
        if isinstance(record.item, Link | Review):
            return replace(record, item=checked_pair(record.item, layout.date_order, self.rename))
        assert isinstance(record.item, Question)
        self._row_number += 1
        to_body = to_text if row.typed else storable_text
        question = checked_question(record.item, layout.date_order, to_body)
        url = self._address(question.url, question.id, layout)
        question = replace(question, id=self.rename(question.id), url=url)
        self.threads.add(question, bool(question.closed), None)
        return replace(record, item=question)


def _is_from_staff(reply: Cells) -> bool | None:
    """A tracker's own notice counts, since it tells what somebody with the right has done."""
    if reply.keys().isdisjoint(("author", "staff", "system")):
        return None
    return is_staff(reply.get("staff")) or bool(to_answer(reply.get("system")))


def _unstated(question: Question, found: Cells, has_replies: bool) -> frozenset[str]:
    stated = {*found, "url"} if question.url else {*found}
    if "state" in found or question.closed:
        stated.add("closed")
    if "resolution" in found or question.solved:
        stated.add("solved")
    if not has_replies:
        stated.discard("replies")
    return _OPTIONAL - stated
