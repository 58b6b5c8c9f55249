"""Writing out all that users put into an index, as files from which `index` builds it again."""

import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from askalike.results import one_to_keep, state_of
from indexer.errors import AskalikeError, explained_os_errors
from indexer.progress import track
from indexer.records import Question, Review
from indexer.sources.formats import exported
from indexer.storage.columns import date_of
from indexer.storage.files import replacing
from indexer.storage.store import Store
from indexer.text.csv_output import write_csv
from indexer.text.display import one_line

_QUESTIONS, _LINKS, _REVIEWS = "questions.jsonl", "links.csv", "reviews.csv"
# The mark of an export's first line, as its last column or as a key.
_MARKED = re.compile(rb',%b$|(?:^\{|, )"%b": \d+[,}]' % ((exported.MARK.encode(),) * 2))


def export(store: Store, out: Path) -> dict[str, int]:
    """Write the three files, and count their rows.

    It takes no lock, since one that is held for so long would also hold up queries.
    """
    with explained_os_errors(out):
        out.mkdir(parents=True, exist_ok=True)
        for name in (_QUESTIONS, _LINKS, _REVIEWS):
            _refuse_if_foreign(out / name)
        with store.database.transaction():
            links, reviews = store.links.all(), store.reviews.all()
        # A spreadsheet needs the byte-order mark to read UTF-8.
        with (
            replacing(out / _QUESTIONS) as questions_file,
            replacing(out / _LINKS, "utf-8-sig") as links_file,
            replacing(out / _REVIEWS, "utf-8-sig") as reviews_file,
        ):
            counts = _write_questions(questions_file, store)
            write_csv(links_file, exported.LINK_HEADER, map(exported.pair_cells, links))
            _write_reviews(reviews_file, store, reviews)
    return counts | {"links": len(links), "reviews": len(reviews)}


def reviews_file(store: Store) -> bytes:
    """The export's `reviews.csv` alone."""
    text = io.StringIO()
    _write_reviews(text, store, store.reviews.all())
    return text.getvalue().encode("utf-8-sig")


def _write_questions(file: TextIO, store: Store) -> dict[str, int]:
    times = store.times() if store.metadata("clock") == "dates" else {}
    counts = {"questions": 0, "replies": 0}
    for question in track(store.all_questions(with_replies=True), "Exporting", store.count()):
        placed = None if question.created else date_of(times.get(question.id))
        file.write(json.dumps(exported.question_cells(question, placed), ensure_ascii=False) + "\n")
        counts["questions"] += 1
        counts["replies"] += len(question.replies)
    return counts


def _write_reviews(file: TextIO, store: Store, reviews: Sequence[Review]) -> None:
    """Of two duplicates, one is to `keep`, and the other to `close` unless it is closed already."""
    with store.database.transaction():
        stored = store.questions({id for each in reviews for id in (each.id, each.related_id)})
        times = store.times()

    def cells(review: Review) -> tuple[object, ...]:
        ids, keep, close = (review.id, review.related_id), "", ""
        if review.duplicate and all(id in stored for id in ids):
            pair = [stored[id] for id in sorted(ids, key=times.__getitem__)]
            keep = one_to_keep(pair).id
            close = next((each.id for each in pair if each.id != keep and not each.closed), "")
        described = (cell for id in ids for cell in _described(stored.get(id)))
        return exported.pair_cells(review, keep, close, *described)

    write_csv(file, exported.REVIEW_HEADER, map(cells, reviews))


def _described(question: Question | None) -> tuple[str, str, str]:
    if question is None:
        return "", "", ""
    return one_line(question.title, most=1000), state_of(question), question.url or ""


def _refuse_if_foreign(path: Path) -> None:
    """Refuse to replace any file but an earlier export. The forum's dump may have this name."""
    if not path.exists():
        return
    with path.open("rb") as file:
        first = file.readline().strip()
    if first and not _MARKED.search(first):
        raise AskalikeError(
            f"{path} exists and is not from `askalike export`, so nothing was written. "
            "Give --out a new folder."
        )
