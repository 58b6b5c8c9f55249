"""The bot's record, by month."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

from askalike.comments.conversations import BY_SITE
from askalike.comments.feedback import Feedback
from askalike.comments.follow_up import FollowUp
from askalike.comments.outcomes import KnownDuplicates, Outcome
from askalike.open_folder import OpenFolder
from askalike.syncing import following
from indexer.sources.sites import using
from indexer.sources.sites.client import Credentials, SiteError
from indexer.storage import sync_state
from indexer.storage.comment_records import CommentRecords
from indexer.storage.store import Store
from indexer.storage.synced import Source

_PATIENCE_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Counts:
    """Each comment `posted` is `confirmed`, `rejected` or `unanswered`.

    `missed` are the questions that were marked as duplicates with no confirmed comment.
    """

    posted: int = 0
    confirmed: int = 0
    rejected: int = 0
    unanswered: int = 0
    missed: int = 0


@dataclass(frozen=True, slots=True)
class Stats:
    """The bot's record. `months` are in order, under names such as 2025-03, by UTC."""

    months: Mapping[str, Counts]
    total: Counts
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        months = [{"month": month} | asdict(counts) for month, counts in self.months.items()]
        return {"months": months, "total": asdict(self.total), "notes": list(self.notes)}


def stats(opened: OpenFolder) -> Stats:
    """Count the comments as of the last sync, with their thumbs as of now. Nothing is stored."""
    path, records, notes = opened.folder.path, dict[Source, Mapping[str, Feedback]](), list[str]()
    sources = following.require(following.followed(opened.folder), path)
    with sync_state.opened(path) as database:
        for source in (source for source in sources if source.kind in BY_SITE):
            with using(following.connect(path, source), _PATIENCE_SECONDS) as site:
                follow_up = FollowUp(site, sources, source, CommentRecords(database, source))
                notes += _read_thumbs(follow_up, source, site.client.credentials)
                records[source] = follow_up.feedback
    months = defaultdict[str, Counter[str]](Counter)
    for time, outcome in opened.read(lambda forum: list(_outcomes(forum.store, records))):
        counted = [outcome] if outcome == "missed" else [outcome, "posted"]
        months[f"{time.astimezone(UTC):%Y-%m}"].update(counted)
    by_month = {month: Counts(**months[month]) for month in sorted(months)}
    return Stats(by_month, Counts(**sum(months.values(), Counter[str]())), tuple(notes))


def _read_thumbs(follow_up: FollowUp, source: Source, login: Credentials) -> Iterator[str]:
    """Yields a note if that can't be done. Only a sync with the token knows the bot's comments."""
    stale = f"The thumbs on {source.name} are as of the last sync."
    if login.headers:
        try:
            follow_up.read("all")
        except SiteError as error:
            yield f"{stale} {error}"
    elif follow_up.feedback:
        yield f"{stale} For newer ones, set the bot's {login.variables}."
    else:
        yield (
            f"Comments on {source.name} may be missing. Set the bot's {login.variables}, "
            "and sync with --refetch."
        )


def _outcomes(
    store: Store, records: Mapping[Source, Mapping[str, Feedback]]
) -> Iterator[tuple[datetime, Outcome]]:
    """Each comment's outcome, and each duplicate that was missed since the first comment."""
    known = KnownDuplicates(store)
    every = {id: each for record in records.values() for id, each in record.items()}
    questions = store.questions([*every, *known.repeats()])
    asked = {id: question.created for id, question in questions.items() if question.created}
    outcomes = {id: _outcome(id, each, known) for id, each in every.items()}
    yield from ((every[id].posted, outcome) for id, outcome in outcomes.items())
    start = min((asked[id] for id in every if id in asked), default=None)
    for id in known.repeats():
        is_watched = any(source.owns(id) for source, record in records.items() if record)
        # What a deleted comment suggested is no longer known.
        is_deleted = id in every and every[id].state == "removed" and not every[id].listed
        is_caught = is_deleted or outcomes.get(id) == "confirmed"
        if start and id in asked and asked[id] >= start and is_watched and not is_caught:
            yield asked[id], "missed"


def _outcome(id: str, feedback: Feedback, known: KnownDuplicates) -> Outcome:
    undenied = set(feedback.listed) - feedback.denied
    if any(other in feedback.verdicts for other in undenied) or known.joins(id, undenied):
        return "confirmed"
    return "rejected" if feedback.is_rejected else "unanswered"
