"""A dry run: the sources go through the checks of a real one, and nothing is changed."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from askalike.options import Sources, listed_sources
from askalike.update import check_addition
from indexer.errors import AskalikeError, explained_os_errors
from indexer.previous import Previous
from indexer.records import Question
from indexer.removal import without_removed
from indexer.sources import ReadOptions, Record, Tally, read_sources
from indexer.storage.folder import Folder
from indexer.storage.links import REPEATED, TO_ITSELF, TO_NO_QUESTION
from indexer.storage.staging import Staging, staged
from indexer.storage.store import Store

_SHOWN = 3


@dataclass(slots=True)
class DryRun:
    tally: Tally = field(default_factory=Tally)
    first: list[Question] = field(default_factory=list)
    questions: int = 0
    links: int = 0

    def _watched(self, records: Iterator[Record]) -> Iterator[Record]:
        for record in records:
            if isinstance(record.item, Question) and len(self.first) < _SHOWN:
                self.first.append(record.item)
            yield record

    def _complete_first(self, staging: Staging) -> None:
        """Add the replies and closing times that came in rows of their own."""
        shown = {question.id: question for question in self.first}
        whole = (each.question for each in staging.questions() if each.question.id in shown)
        shown |= {question.id: question for question in islice(whole, len(shown))}
        self.first = list(shown.values())

    def _count_links(self, staging: Staging, store: Store | None) -> None:
        """As `LinkTable.add` would: each new pair once, if both of its questions are there."""
        pairs = set()
        for link in staging.links():
            ends = frozenset((link.id, link.related_id))
            if len(ends) == 1:
                self.tally.left_out[TO_ITSELF] += 1
            elif not all(staging.has(end) or (store and store.places([end])) for end in ends):
                self.tally.left_out[TO_NO_QUESTION] += 1
            elif ends in pairs or (store and store.links.has(*ends)):
                self.tally.left_out[REPEATED] += 1
            else:
                pairs.add(ends)
        self.links = len(pairs)


def dry_run(
    sources: Sources, links: Sources, reading: ReadOptions, added_to: Path | None, prune: bool
) -> DryRun:
    """Of a build or, with `added_to`, of an addition to that index."""
    found = DryRun()
    records = read_sources(
        listed_sources(sources), listed_sources(links), reading, found.tally, with_replies=True
    )
    with explained_os_errors(added_to), ExitStack() as stack:
        store = None
        if added_to:
            scratch = Path(stack.enter_context(TemporaryDirectory()))
            previous = Previous(Folder(added_to).current(), scratch)
            store = stack.enter_context(closing(previous)).store
            records = without_removed(records, store, found.tally, restore=not prune)
        staging = stack.enter_context(staged())
        staging.take(found._watched(records), found.tally, reading.skip_bad)
        found.questions = staging.count
        found._complete_first(staging)
        if store:
            check_addition(store, staging, found.tally, prune)
        elif not staging.count:
            raise AskalikeError("The input has no questions. Give a source that has some.")
        found._count_links(staging, store)
    return found
