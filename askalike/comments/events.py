"""What a site says has happened, in a webhook's delivery or a workflow's event file."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from askalike.comments.policy import BY_A_BOT, DISCUSSION, addresses_in
from indexer.errors import AskalikeError, explained_os_errors
from indexer.records import Question
from indexer.sources import Tally, read_thread
from indexer.sources.files.rows import BadRecordError
from indexer.sources.formats.dates import AmbiguousDateError, to_date
from indexer.sources.sites.interface import is_number

# The most that GitHub sends.
MOST_BYTES = 25 * 2**20


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """`id` is the question that changed, and `repository` the address of the one that holds it.

    `silence` says why the event calls for no comment. Otherwise `question` may hold the text as it
    was at that `time`, and `cited` the targets of its links and a sub-issue's parent.
    """

    id: str | None = None
    repository: str | None = None
    silence: str | None = None
    is_edit: bool = False
    question: Question | None = None
    time: datetime | None = None
    cited: tuple[str, ...] = ()


def read_event(source: Path | Mapping[str, Any]) -> Event:
    """GitHub's or Gitea's `issues` payload, or a file that holds it."""
    name = str(source) if isinstance(source, Path) else "The event"
    if isinstance(source, Path):
        with explained_os_errors(source), source.open("rb") as file:
            source = parsed(file.read(MOST_BYTES + 1), name)
    if not source.keys() & {"issue", "pull_request", "discussion"}:
        raise AskalikeError(f'{name} has no "issue". Give the payload of an `issues` event.')
    event = tracker_event(source, name)
    if event.silence:
        return event
    issue, place = source["issue"], f"{name}: its issue can't be read"
    question = as_question({"title": "", **issue}, "github", place)
    try:
        time = to_date(issue.get("updated_at"))
    except (BadRecordError, AmbiguousDateError) as error:
        raise AskalikeError(f"{place}: {error}.") from None
    if question is None or not (question.title + question.body).strip():
        raise AskalikeError(f'{name}: its issue has neither a "title" nor a "body".')
    # It is an address in the API, and becomes owner/repo#7.
    parent = re.search(r"([^/]+/[^/]+)/issues/(\d+)$", str(issue.get("parent_issue_url"))[-400:])
    cited = (*addresses_in(issue.get("body")), *(["#".join(parent.groups())] if parent else []))
    return replace(event, question=question, time=time, cited=cited)


def parsed(content: bytes, name: str) -> Mapping[str, Any]:
    if len(content) > MOST_BYTES:
        raise AskalikeError(f"{name} is over {MOST_BYTES // 2**20} MB, which no event is.")
    try:
        payload = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise AskalikeError(f"{name} is not JSON: {error}.") from None
    if not isinstance(payload, dict):
        raise AskalikeError(f"{name} is not a JSON object, as an event is.")
    return payload


def as_question(content: Mapping[str, Any], format: str, place: str) -> Question | None:
    """Read as a sync would read it. None where that leaves it out. `place` starts an error."""
    items = read_thread(content, format, place, tally := Tally())
    if tally.examples:
        raise AskalikeError(f"{tally.examples[0]}.")
    return next((item for item in items if isinstance(item, Question)), None)


def tracker_event(payload: Mapping[str, Any], name: str) -> Event:
    """From GitHub, Gitea or Forgejo, whose payloads have one shape."""
    issue, action = _part(payload, "issue"), payload.get("action", "opened")
    if payload.get("pull_request") is not None or issue.get("pull_request") is not None:
        return Event(silence="It is a pull request.")
    if "issue" not in payload and "discussion" not in payload:
        return Event(silence="It is about no question.")
    silence = None
    if not issue:
        silence = DISCUSSION
    elif "comment" in payload or action not in ("opened", "edited"):
        silence = "The issue was neither opened nor edited."
    elif _is_bot(_part(issue, "user")) or _is_bot(_part(payload, "sender")):
        silence = BY_A_BOT
    elif issue.get("locked") or issue.get("is_locked"):
        silence = "It is locked."
    address = _part(payload, "repository").get("html_url")
    return Event(
        id=_number((issue or _part(payload, "discussion")).get("number"), name),
        repository=address if isinstance(address, str) else None,
        silence=silence,
        is_edit=action == "edited",
    )


def discourse_event(payload: Mapping[str, Any], kind: str, name: str) -> Event:
    """`kind` is the header X-Discourse-Event. An accepted answer is a post, under "solved"."""
    topic, post = _part(payload, "topic"), _part(payload, "post") or _part(payload, "solved")
    if not (topic or post):
        return Event(silence="It is about no question.")
    silence = None
    is_question = topic or post.get("post_number") == 1
    if not is_question or kind.partition("_")[2] not in ("created", "edited"):
        silence = "The topic was neither opened nor edited."
    elif _is_bot({"id": (topic or post).get("user_id")}):
        silence = BY_A_BOT
    number = _number(topic.get("id") if topic else post.get("topic_id"), name)
    return Event(id=number, silence=silence, is_edit=kind.endswith("edited"))


def _part(whole: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    return part if isinstance(part := whole.get(key), Mapping) else {}


def _number(value: object, name: str) -> str:
    if not is_number(number := str(value)):
        raise AskalikeError(f"{name}: its question's number is {value!r:.40}, not one such as 12.")
    return number


def _is_bot(user: Mapping[str, Any]) -> bool:
    """Gitea and Discourse number their own accounts below 0."""
    is_built_in = isinstance(user.get("id"), int) and user["id"] < 0
    return is_built_in or user.get("type") == "Bot" or str(user.get("login")).endswith("[bot]")
