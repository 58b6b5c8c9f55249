"""Whether a question should get a comment, and which older questions the comment names.

A posted comment, a dry run and a preview all decide here.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from askalike.comments.markdown import Hit
from askalike.comments.options import CommentOptions
from askalike.comments.venue import Venue
from askalike.results import Matches
from indexer.records import Question
from indexer.storage.store import Store

BY_A_BOT = "A bot wrote it."
BY_STAFF = "Staff wrote it."
DISCUSSION = "It is a discussion, and only issues get comments."
NO_DUPLICATE = "No older question is a likely duplicate."
_DENIED = "A moderator has told it apart from its likely duplicate."
_CITED = "It already cites its likely duplicate, or is a sub-issue of that."
_UNSEEN = "Its readers may not see its likely duplicate."
_LONG_CLOSED = "Its likely duplicates were closed long ago, and none is nearly certain."
_MOST_LISTED = 3
# Maintainers seldom confirm a comment that names only questions which were closed so long before.
_LONG_AGO, _NEARLY_CERTAIN = timedelta(days=30), 0.9
# The frames of a stack trace are numbered like issues, but from 0.
_FIRST_FRAME = re.compile(r"^[ \t]*#0\s", re.MULTILINE)
_FRAME = re.compile(r"^[ \t]*#\d+(?=\s)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Suggestion:
    """The hits to name, the likeliest first, or else the `reason` that there are none."""

    hits: tuple[Hit, ...] = ()
    reason: str = ""


def reason_for_silence(question: Question, options: CommentOptions) -> str | None:
    """Why the question gets no comment, whatever it may duplicate."""
    tags = {tag.casefold() for tag in question.tags}
    if question.closed or question.solved:
        return "It is closed or solved."
    if question.locked:
        return "It is locked."
    if (question.author or "").endswith("[bot]"):
        return BY_A_BOT
    if "/discussions/" in (question.url or ""):
        return DISCUSSION
    if question.staff and not options.answer_staff:
        return BY_STAFF
    if skipped := next((name for name in options.skip_labels if name.casefold() in tags), None):
        return f"It has the label {skipped!r}, which is skipped."
    return None


def addresses_in(markup: object) -> tuple[str, ...]:
    return tuple(re.findall(r"https?://[^\s<>()\"']+", markup)) if isinstance(markup, str) else ()


def suggest(
    store: Store,
    venue: Venue,
    asked: Question,
    matches: Matches,
    *,
    may_name: Callable[[Question], bool],
    cited: Sequence[str] = (),
    time: datetime | None = None,
) -> Suggestion:
    """Choose among the matches that are called duplicates. A known duplicate leads to its original.

    `cited` names more questions than the plain text does: its links' targets, and a sub-issue's
    parent. With a `time`, hits are described as they stood then, and later reviews do not count.
    """
    flagged = [match for match in matches if match.verdict == "duplicate"]
    if not flagged:
        return Suggestion(reason=_why_none(matches, venue))
    # A group of known duplicates goes by its original's id.
    groups = {match.id: match.original.id if match.original else match.id for match in matches}
    stored = store.questions({*groups, *groups.values()}, with_replies=True)
    text = "\n".join([asked.title, asked.body, *cited])
    text = _FRAME.sub("", text) if _FIRST_FRAME.search(text) else text
    # Whoever cites or rejects one of a group has spoken of them all.
    objections = {}
    for question in stored.values():
        review = store.reviews.of_pair(asked.id, question.id)
        if review and not review.duplicate and _by(review.created, time):
            objections[groups.get(question.id, question.id)] = _DENIED
        elif question.id != asked.id and _cites(text, question, venue):
            objections[groups.get(question.id, question.id)] = _CITED
    listed: dict[str, Hit] = {}
    reason = ""
    for question in (stored[match.id] for match in flagged if match.id in stored):
        original = stored.get(groups[question.id], question)
        if original.id in objections or not may_name(question):
            reason = reason or objections.get(original.id, _UNSEEN)
            continue
        hit = _hit(question, venue, time)
        if question.id in listed or (original.id in listed and hit.state != "open"):
            continue
        listed[hit.id] = replace(hit, reason=_model_reason(store, matches, may_name))
        if original.id not in (*listed, asked.id) and may_name(original):
            listed[original.id] = _hit(original, venue, time, is_original=True)
    hits = tuple(listed.values())[:_MOST_LISTED]
    is_sure = any((m.probability or 0) >= _NEARLY_CERTAIN for m in flagged if m.id in listed)
    is_stale = hits and all(_is_long_closed(stored[hit.id], asked) for hit in hits)
    if is_stale and not (is_sure or matches.confirmation):
        return Suggestion(reason=_LONG_CLOSED)
    return Suggestion(hits, "" if hits else reason)


def _is_long_closed(question: Question, asked: Question) -> bool:
    return bool(question.closed and asked.created and asked.created - question.closed > _LONG_AGO)


def _model_reason(store: Store, matches: Matches, may_name: Callable[[Question], bool]) -> str:
    """The language model's reason, if readers may see all that it read and so may quote."""
    if not (said := matches.confirmation):
        return ""
    read = store.questions(said.candidates).values()
    return said.reason if len(read) == len(said.candidates) and all(map(may_name, read)) else ""


def _hit(question: Question, venue: Venue, time: datetime | None, is_original: bool = False) -> Hit:
    replies = [reply for reply in question.replies if _by(reply.created, time)]
    is_closed = question.closed is not None and _by(question.closed, time)
    is_answered = any(reply.accepted for reply in replies)
    # Solving has no date of its own. It is taken to come with the answer, or with the closing.
    is_solved = question.solved and (is_answered or is_closed or time is None)
    return Hit(
        id=question.id,
        number=venue.number(question.id),
        title=question.title,
        url=question.url,
        state="closed" if is_closed else "locked" if question.locked else "open",
        solved=is_solved,
        fixed=is_solved and is_closed and not is_answered,
        replies=len(replies),
        date=f"{question.created:%Y-%m-%d}" if question.created else "",
        is_original=is_original,
    )


def _by(happened: datetime | None, time: datetime | None) -> bool:
    return time is None or happened is None or happened < time


def _cites(text: str, question: Question, venue: Venue) -> bool:
    """Whether the text names the question: by address, `#7`, `owner/repo#7` or `KEY-7`."""
    names = [] if question.id.isdecimal() else [re.escape(question.id)]
    if number := venue.number(question.id):
        names.append(rf"(?:#|GH-|(?:issue|ticket) ){number}")
    if "://" in (url := question.url or ""):
        names.append(re.escape(url.partition("://")[2]))
        if issue := re.search(r"([^/]+/[^/]+)/(?:issues|discussions)/(\d+)$", url):
            names.append(f"{re.escape(issue[1])}#{issue[2]}")
        elif topic := re.search(r"://(.+/t/)(?:[^/]+/)?(\d+)$", url):
            names.append(rf"{re.escape(topic[1])}[^/\s]+/{topic[2]}")
    pattern = rf"(?<![\w&])(?:{'|'.join(names)})(?!\w)"
    return bool(names and re.search(pattern, text, re.IGNORECASE))


def _why_none(matches: Matches, venue: Venue) -> str:
    """Why no hit is a duplicate. It quotes no title, since it goes into logs."""
    if matches.confirmation:
        return f"{NO_DUPLICATE} The language model confirmed none."
    if matches and matches[0].verdict == "related" and (number := venue.number(matches[0].id)):
        similarity = f"{matches[0].similarity:.0%}"
        return f"{NO_DUPLICATE} The nearest is #{number}, with a similarity of {similarity}."
    return NO_DUPLICATE
