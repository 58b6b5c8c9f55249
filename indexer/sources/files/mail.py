"""The messages of an mbox file, one at a time, with the words that each one's writer added."""

import email
import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from email.message import Message
from email.policy import Compat32, default
from email.utils import parsedate_to_datetime
from itertools import chain, pairwise
from typing import NamedTuple

from indexer.sources.files import limits
from indexer.sources.files.rows import BadRecordError, Reading
from indexer.sources.files.streams import DumpFile
from indexer.text.markup import plain_text

# Writers forget to escape "From " in a body, so a message starts only at a line with a date, or at
# a bare one above a header.
_DATED = r"\S[^\r\n]{0,300}? ((?:\w{3},? +)?\w{2,3} +\w{1,3} [\d ]*\d:\d\d[\w :+-]{0,30})\r?\n"
_BARE = r"(?:-|MAILER-DAEMON|[^\s@]{1,99}@\S{1,200})?[\d :TZ+-]{0,30}\r?\n(?=[\w-]{1,60}: )"
_START = f"From (?:{_DATED}|{_BARE})"
MBOX = re.compile(rf"\s*{_START}")
_STARTS_MESSAGE = re.compile(rb"(?:\xef\xbb\xbf)?" + _START.encode())
_NESTED = re.compile(rb"content-type:\s{0,9}(?:multipart|message)/", re.IGNORECASE)
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)
_MESSAGE_ID = re.compile(r"<([^<>]+)>")
_ADDRESS = re.compile(r"<([^\s<>]+)>$|^([^\s<>]+@[^\s<>]+)(?: \(.*\))?$")
# A signature, a list's footer, or the whole of an earlier message.
_END = re.compile(
    r"^(?:-- |-{5,} ?(?:next part|Original Message) ?-{5,}|_{30,}(?=\n.*(?:mailing list|From:)))$",
    re.MULTILINE,
)
_QUOTE = re.compile(r"^(?:(?:On .*\n)?.{0,300}:\n+(?=>)|>.*\n?)", re.MULTILINE)


class Mail(NamedTuple):
    """`ancestors` are the ids of the messages that it answers, the nearest first."""

    id: str
    ancestors: list[str]
    subject: str
    author: str
    created: float | None
    body: str
    place: str


class _Bounded(Compat32):
    """The time to decode a header grows with the square of its length."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[:4000]


def mails(file: DumpFile, reading: Reading) -> Iterator[Mail]:
    encoding = "utf-8" if file.encoding.startswith("utf") else file.encoding
    for place, received, content in _contents(file):
        try:
            mail = _mail(content, received, encoding, place)
        except BadRecordError as error:
            reading.reject(place, error)
            continue
        if "\ufffd" in mail.subject or "\ufffd" in mail.body:
            reading.tally.note(
                f"Letters were lost in mail that is not {encoding} text and does not say what it "
                "is. Name its encoding, as in --encoding cp1252."
            )
        yield mail


def without_quotes(body: str) -> str:
    return _QUOTE.sub("", body).strip()


def _lines(file: DumpFile) -> Iterator[bytes]:
    """The file's lines as bytes, since each message may name its own encoding."""
    if file.encoding.startswith(("utf-16", "utf-32")):
        with file.text() as text:
            yield from iter(lambda: text.readline(limits.RECORD_SIZE).encode(), b"")
    else:
        yield from iter(lambda: file.stream.readline(limits.RECORD_SIZE), b"")


def _contents(file: DumpFile) -> Iterator[tuple[str, str, bytes]]:
    """Each message's place, time of arrival and bytes. Attachments past the size limit are cut."""
    place, received, content = f"{file.name}, line 1", "", bytearray()
    for number, (line, following) in enumerate(pairwise(chain(_lines(file), [b""])), 1):
        if b"From " in line[:8] and (start := _STARTS_MESSAGE.match(line + following[:80])):
            if content.strip():
                yield place, received, bytes(content)
            place, content = f"{file.name}, line {number}", bytearray()
            received = (start[1] or b"").decode()
        elif len(content) < limits.RECORD_SIZE:
            content += line
    if content.strip():
        yield place, received, bytes(content)


def _mail(content: bytes, received: str, encoding: str, place: str) -> Mail:
    if len(_NESTED.findall(content)) > limits.NESTING:
        raise BadRecordError(limits.TOO_DEEP)
    message = email.message_from_bytes(_ESCAPED.sub(rb"\1", content), policy=_Bounded())
    headers = {name.lower(): value for name, value in message.raw_items()}
    if "subject" not in headers and "message-id" not in headers:
        raise BadRecordError("the message has no Subject and no Message-ID; it may be cut short")

    def header(name: str) -> str:
        written = headers.get(name, "").encode("ascii", "surrogateescape")
        return " ".join(written.decode(encoding, "replace").split())

    def ids(name: str) -> list[str]:
        return [found.replace(" ", "") for found in _MESSAGE_ID.findall(header(name))]

    own = [*ids("message-id"), header("message-id") or hashlib.sha1(content).hexdigest()][0]
    ancestors = [*ids("in-reply-to")[:1], *reversed(ids("references"))]
    created = _time(header("date")) or _time(received)
    subject, author = _decoded(header("subject")), _sender(header("from"))
    return Mail(own, ancestors, subject, author, created, _body(message, encoding), place)


def _sender(header: str) -> str:
    """The address. A list that sends under its own writes the person as "Name via list"."""
    name, via, _ = _decoded(header).partition(" via ")
    if via:
        return name.strip("\"' ")
    # Mailman's archives write "user at example.org".
    address = _ADDRESS.search(header.replace(" at ", "@"))
    return (address[1] or address[2]).lower() if address else name


def _decoded(header: str) -> str:
    """With its encoded words decoded. The default policy takes six times as long on a message."""
    with suppress(UnicodeError):
        return str(default.header_factory("subject", header)) if "=?" in header else header
    return header


def _time(written: str) -> float | None:
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(written)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
    return None


def _body(message: Message, encoding: str) -> str:
    for kind in ("text/plain", "text/html"):
        for part in message.walk():
            if part.get_content_type() == kind and part.get_content_disposition() != "attachment":
                text = _text(part, encoding).replace("\r\n", "\n")
                text = plain_text(text, "html") if kind == "text/html" else text
                if text := _END.split(text, 1)[0].strip():
                    return text
    return ""


def _text(part: Message, encoding: str) -> str:
    """Mail is often wrong about its encoding, and one bad byte must not cost a whole archive."""
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    with suppress(LookupError, ValueError, TypeError):
        return content.decode(part.get_content_charset(encoding)).encode().decode()
    return content.decode(encoding, "replace")
