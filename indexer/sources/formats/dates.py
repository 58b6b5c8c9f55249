"""Dates in the spellings of exports and spreadsheets, as UTC. Nothing ambiguous is guessed."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from numbers import Real
from typing import Any, Literal, get_args

from indexer.sources.files.rows import BadRecordError, shown
from indexer.sources.formats.cells import is_missing
from indexer.sources.formats.months import in_english

DateOrder = Literal["dmy", "mdy", "ymd"]

# dateutil would guess at their order. A time or a weekday may stand before them.
_ALL_NUMBERS = re.compile(
    r"\W*(?P<time>\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?)?,? *(?:[^\W\d_][^\d\s]* +)?(?<!\d)"
    r"(?P<first>\d\d?)(?P<mark>[/. -]) ?(?P<second>\d\d?)(?P=mark) ?(?P<third>\d{4}|\d\d)"
    r"(?!\d|(?<= \d\d):)"
)
_DOTTED_TIME = re.compile(r"(?<= )\d\d?(?:\.\d\d){1,2}$")
_DOTNET = re.compile(r"/Date\((\d+)(?:[+-]\d{4})?\)/")
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
# dateutil reads GMT+2 as POSIX does, two hours west. People and JavaScript mean east.
_NAMED_OFFSET = re.compile(r"\b(?:GMT|UTC)(?=[+-]\d)| \([A-Za-z ]+\)$")
# Go and Java name the zone after its offset.
_ZONE_NAME = re.compile(r"(?:(?<=[+-]\d{4})|(?<=[+-]\d\d:\d\d)|(?<=Z))(?: [A-Z]+|\[[\w/+-]+\])$")
_LONGEST = 80
# Go, .NET and SQL write the first or the last possible day where there is no date.
_PLACEHOLDERS = (date.min, date.max)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_ZONE_HOURS |= {"PDT": -7, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONE_HOURS |= {"MEZ": 1, "MESZ": 2, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}


class AmbiguousDateError(Exception):
    """A date such as 03/04/21, with nothing to say which number is which. It is the message."""


def needs_order(value: object) -> bool:
    return isinstance(value, str) and len(value) < _LONGEST and bool(_ALL_NUMBERS.match(value))


class OrderEvidence:
    """The orders in which all of a table's dates so far can be read."""

    def __init__(self) -> None:
        self._years: dict[DateOrder, set[int]] = {order: set() for order in get_args(DateOrder)}

    def add(self, value: Any) -> None:
        """A date that fits none of them is left for `to_date` to refuse."""
        if not needs_order(value):
            return
        days = _likely_days(value)
        if days.keys() == {"mdy"} and len(self._years) > 1:
            self._years.pop("ymd", None)
        if days.keys() & self._years.keys():
            self._years = {order: self._years[order] for order in days if order in self._years}
            for order, years in self._years.items():
                years.add(days[order].year)

    @property
    def is_certain(self) -> bool:
        return len(self._years) == 1

    def order(self) -> DateOrder | None:
        """The order in which the years lie much closer together than in any other.

        In a wrong order, days of the month are read as years, and those span three decades.
        """
        spans = {o: max(years) - min(years) for o, years in self._years.items() if years}
        least = min(spans.values(), default=0)
        likely = [order for order, span in spans.items() if span < 5 * max(least, 1)]
        return likely[0] if len(likely) == 1 else None


def _days(text: str) -> dict[DateOrder, date]:
    """The day that a date of three numbers is, in each order in which it is one."""
    parts = _ALL_NUMBERS.match(text)
    assert parts
    first, second, third = parts.group("first", "second", "third")
    written: dict[DateOrder, tuple[str, str, str]] = {
        "dmy": (third, second, first),
        "mdy": (third, first, second),
    }
    if len(first) == len(third) == 2:
        written["ymd"] = (first, second, third)
    days = {}
    for order, (year, month, day) in written.items():
        century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
        with suppress(ValueError):
            days[order] = date(century + int(year), int(month), int(day))
    return days


def _likely_days(text: str) -> dict[DateOrder, date]:
    """Like `_days`, but without future years. A date with dots is day first if it can be."""
    days = _days(text)
    if "dmy" in days and (parts := _ALL_NUMBERS.match(text)) and parts["mark"] == ".":
        days.pop("mdy", None)
        days.pop("ymd", None)
    return {order: day for order, day in days.items() if day.year <= date.today().year} or days


def to_date(value: Any, order: DateOrder | None = None) -> datetime | None:
    if is_missing(value):
        return None
    try:
        if (moment := _moment(value, order)).date() in _PLACEHOLDERS:
            return None
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError):
        raise BadRecordError(f"{shown(value)} is not a date such as 2021-03-04 17:20") from None


def _moment(value: Any, order: DateOrder | None) -> datetime:
    if isinstance(value, str) and len(value) < _LONGEST:
        return _from_text(value.strip(), order)
    if isinstance(value, datetime):
        # A plain datetime, also from pandas' subclass.
        return datetime.combine(value.date(), value.timetz())
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if isinstance(value, Real) and not isinstance(value, bool):
        return _from_number(float(value))
    if isinstance(value, list) and len(value) == 1:
        return _moment(value[0], order)
    raise ValueError


def _from_number(number: float) -> datetime:
    """A year, a spreadsheet's day count, 20210304, or Unix time in any usual unit."""
    if 1900 <= number <= 2100:
        return datetime(int(number), 1, 1)
    if 10_000 <= number < 100_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if 19_000_101 <= number <= 21_001_231:
        return datetime.strptime(str(int(number)), "%Y%m%d")
    if 19_000_101e6 <= number <= 21_001_232e6:
        return datetime.strptime(str(int(number)), "%Y%m%d%H%M%S")
    while number > 1e11:
        number = number / 1000 if number < 1e20 else 0
    if number < 1e8:
        raise ValueError
    return _EPOCH + timedelta(seconds=number)


def _from_text(text: str, order: DateOrder | None) -> datetime:
    if _NUMBER.fullmatch(text):
        return _from_number(float(text.replace(",", ".")))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if parts := _ALL_NUMBERS.match(text):
        rest = _DOTTED_TIME.sub(lambda time: time[0].replace(".", ":"), text[parts.end() :])
        text = f"{_day(text, order)} {parts['time'] or ''} {rest}"
    elif milliseconds := _DOTNET.fullmatch(text):
        return _from_number(float(milliseconds[1]))
    text = _NAMED_OFFSET.sub("", _ZONE_NAME.sub("", text))
    try:
        return _parsed(text)
    except ValueError:
        return _parsed(in_english(text))


def _day(text: str, order: DateOrder | None) -> date:
    days = _days(text) if order else _likely_days(text)
    if not days:
        raise ValueError
    if order and order not in days:
        raise BadRecordError(f"{shown(text)} breaks the date order {order}")
    if not order and len(set(days.values())) > 1:
        raise AmbiguousDateError(
            f"the date {shown(text)} is ambiguous, and no other date settles it. Pass "
            + " or ".join(f"--date-order {order} for {day}" for order, day in days.items())
        )
    return days[order or next(iter(days))]


def _parsed(text: str) -> datetime:
    from dateutil import parser

    moment: datetime = parser.parse(text, default=datetime(4, 1, 1), tzinfos=_offset)
    if moment.year == 4:
        raise ValueError
    return moment


def _offset(zone: str | None, seconds: int | None) -> int | None:
    if seconds is not None or zone is None:
        return seconds
    if zone not in _ZONE_HOURS:
        raise BadRecordError(f"the time zone {zone} is unknown; write an offset such as +05:30")
    return _ZONE_HOURS[zone] * 3600
