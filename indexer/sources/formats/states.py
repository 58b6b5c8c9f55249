"""Whether a question is closed or solved, from a time, a yes or no, or a tracker's own word."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any

from indexer.sources.files.rows import BadRecordError, Cells, shown
from indexer.sources.formats.cells import is_missing, named, to_answer
from indexer.sources.formats.dates import DateOrder, to_date

# The starts of words for a question that has been dealt with.
_DONE = (
    "solved|resolved|fixed|done|complete|erledigt|behoben|fertig|gelöst|résolu|corrigé|terminé"
    "|listo|resuelt|corregid|resolvid|corrigid|concluíd|risolt|fatto|completat|opgelost|klaar|gereed"
    "|rozwiązan|gotowe|решен|решён|готово|完了|解決済み|已解决|完成|완료|해결됨"
)
_CLOSED = re.compile(
    rf"{_DONE}|closed|verified|rejected|declined|cancell?ed|archived|duplicate|invalid"
    r"|won.?t ?(?:fix|do)|geschlossen|abgewiesen|abgelehnt|fermé|rejeté|cerrad|rechazad|finalizad"
    r"|fechad|rejeitad|chius|gesloten|zamknię|закрыт|終了|クローズ|已关闭|종료"
)
_OPEN = re.compile(
    r"(?:re-?)?open|new$|in progress|to ?do$|(?:un)?confirmed|assigned|pending|feedback|on.?hold"
    r"|hold$|waiting|awaiting|offen|neu$|(?:ré)?ouvert|nouveau|(?:re)?abi?ert[ao]|(?:nue|no)v[ao]$"
)
# With an ending for its gender, and perhaps a word on how, as in "Solved Remotely (Permanently)".
_SOLVED = re.compile(
    rf"(?:closed/)?(?:{_DONE}|answered)[adeoyао]?(?:$| \(| remotely| by (?:caller|change|problem))"
    r"|(?:solution|workaround) provided"
)
_UNSOLVED = re.compile(r"(?:un|not ?)(?:solved|resolved|answered|fixed)$|open$")
# The columns, other than the one for `closed`, that may hold a closing time.
CLOSING_COLUMN = re.compile(
    r"(?:date)?(?:closed?|closing|(?:re)?solved|resolution|complet(?:ed|ion)|cancell?(?:ed|ation)"
    r"|finished|done|fixed|rejected|declined|statuscategorychanged?)(?:at|on)?(?:date)?(?:time)?"
)
_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)


def _word(value: Any) -> str:
    value = value and named(value)
    return value[:60].strip().casefold().replace("_", " ") if isinstance(value, str) else ""


def says_closed(state: Any) -> bool | None:
    """None for a word that is not known."""
    if state is None or isinstance(state, bool):
        return state
    word = _word(state)
    return True if _CLOSED.match(word) else False if _OPEN.match(word) else None


def closing_time(found: Cells, others: Iterable[Any], order: DateOrder | None) -> datetime | None:
    """From a question's `closed` and `state`, and the cells of each other `CLOSING_COLUMN`.

    None while it is open, since some trackers keep an earlier closing on a reopened question.
    """
    closed, said = found.get("closed"), says_closed(found.get("state"))
    if said is False:
        return None
    if not is_missing(closed):
        answer = to_answer(closed)
        answer = says_closed(closed) if answer is None else answer
        if answer is not None:
            said = answer
        elif moment := to_date(closed, order):
            return moment
    if said or (said is None and "state" not in found):
        for cell in others:
            with suppress(BadRecordError):
                moment, created = to_date(cell, order), to_date(found.get("created"), order)
                # Such a column may hold a duration, and a number passes for a date.
                if moment and (created or _EARLIEST).year <= moment.year <= date.today().year:
                    return moment
    return day_of_reading() if said else None


def day_of_reading() -> datetime:
    """The closing time where a source gives none: all that is known is that it is closed by now.

    The last update would tell a replay which questions are touched later, as originals are.
    """
    return datetime.combine(datetime.now(UTC), time(), UTC)


def is_solved(found: Cells) -> bool:
    """From a question's `solved`, which may also hold the accepted answer, its id or its date.

    Without that, from its `resolution` or its `state`.
    """
    if is_missing(solved := found.get("solved")):
        outcome = _word(found.get("resolution")) or _word(found.get("state"))
        return bool(outcome and _SOLVED.match(outcome))
    if (said := to_answer(solved)) is not None:
        return said
    if not isinstance(solved, str) or solved.strip()[0].isdecimal():
        return solved not in ({}, [], -1)
    if _SOLVED.match(word := _word(solved)) or _UNSOLVED.match(word):
        return bool(_SOLVED.match(word))
    raise BadRecordError(f"solved is {shown(solved)}, not true or false")
