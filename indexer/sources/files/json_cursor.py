"""A position in a stream of JSON, which reads one value at a time and knows its line.

Streaming parsers such as ijson give no line numbers, can't go on after a bad line of JSON Lines,
and refuse the NaN that Python writes.
"""

import json
import re
from typing import IO, Any

from indexer.sources.files import limits
from indexer.sources.files.rows import BadRecordError

CHUNK = 1 << 18
_SPACE = re.compile(r"[\s\ufeff]*")
_INDENTED = re.compile(r"\{[ \t\r]*\n")
_DECODE = json.JSONDecoder().raw_decode


class TooLongError(BadRecordError):
    def __init__(self) -> None:
        super().__init__(limits.TOO_LARGE)


class Cursor:
    def __init__(self, text: IO[str], name: str, record_size: int) -> None:
        self._text, self._name = text, name
        self.record_size = record_size
        self._window = ""
        self._at = self._counted = 0
        self._line = 1

    def place(self) -> str:
        self._line += self._window.count("\n", self._counted, self._at)
        self._counted = self._at
        return f"{self._name}, line {self._line}"

    def _more(self) -> bool:
        more = self._text.read(max(CHUNK, len(self._window) - self._at))
        self.place()
        self._window, self._at, self._counted = self._window[self._at :] + more, 0, 0
        return bool(more)

    def peek(self) -> str:
        """The next character that isn't white space, or "" at the end."""
        while True:
            space = _SPACE.match(self._window, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._window) or not self._more():
                return self._window[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self._at += found
        return found

    def value(self, longest: int | None = None) -> Any:
        """The next value. Raises `TooLongError` if it is too long.

        After a fault in indented JSON, `place` gives the fault's line and not the value's first.
        """
        longest = longest or self.record_size
        self.peek()
        while True:
            try:
                value, end = _DECODE(self._window, self._at)
            except json.JSONDecodeError as error:
                # No token spans lines, so only a fault in the last line may be for lack of text.
                cut = self._window.find("\n", error.pos) < 0
                if cut and len(self._window) - self._at > longest:
                    raise TooLongError from None
                offset = error.pos - self._at
                if not cut or not self._more():
                    if _INDENTED.match(self._window, self._at):
                        self._at += offset
                    cause = "not valid, or is cut short" if cut else "not valid"
                    raise BadRecordError(
                        f"the JSON is {cause} ({error.msg.removesuffix(' at')})"
                    ) from None
            except RecursionError:
                raise BadRecordError(limits.TOO_DEEP) from None
            except ValueError:
                raise BadRecordError("a number has thousands of digits") from None
            else:
                if end - self._at > longest:
                    raise TooLongError
                # A number may go on in the next chunk.
                if len(self._window) - end > 2 or not isinstance(value, int | float):
                    self._at = end
                    return value
                length = end - self._at
                if not self._more():
                    self._at += length
                    return value

    def skip_to_object_line(self) -> None:
        while (found := self._window.find("\n{", self._at)) < 0:
            self._at = max(self._at, len(self._window) - 1)
            if not self._more():
                found = len(self._window) - 1
                break
        self._at = found + 1
