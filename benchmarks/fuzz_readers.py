"""Damaged exports in every format: each must give sound records or a message, and soon.

python -m benchmarks.fuzz_readers [--seconds 600] [--seed 0]

Files that end in a traceback, a hang or an unsound record are kept, and the exit status is 1.
"""

import argparse
import gzip
import io
import json
import random
import signal
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from indexer.errors import AskalikeError
from indexer.records import Question, Reply
from indexer.sources import FORMATS, Closing, ReadOptions, Tally, read_sources
from tests.indexer.sources.writers import THREAD_WRITERS, WRITERS, beir, zipped

HANG_SECONDS = 10
EXPORTS = Path(__file__).parents[1] / "tests/indexer/sources/exports"
BODY = '<p>a &amp; <a href="/q/1">b</a></p>\n```x\n*y*\n```\n{code}z{code} [c|http://d] é'
QUESTIONS = [
    Question(str(n), f'Title "{n}"', BODY, ("a", "b"), datetime(2020, n, 20, tzinfo=UTC))
    for n in range(1, 4)
]
REPLIES = (Reply(datetime(2020, 6, 1, tzinfo=UTC), "Duplicate of #2\n> é"),)
THREADS = [replace(q, closed=REPLIES[0].created, replies=REPLIES) for q in QUESTIONS]
LINK = {"type": {"name": "Duplicate"}, "outwardIssue": {"key": "A-2"}}
DOCUMENT = {"type": "doc", "content": [{"type": "codeBlock", "content": [{"text": "x"}]}]}
POST = {"post_number": 1, "cooked": "x", "link_counts": [{"url": "/t/a/2", "internal": True}]}
WITH_LINKS = [
    {"key": "A-1", "fields": {"summary": "x", "description": DOCUMENT, "issuelinks": [LINK]}},
    {"post_stream": {"posts": [POST]}, "id": 1, "title": "x", "details": {"links": []}},
    {"number": 1, "title": "x", "comments": [{"body": "Duplicate of #2"}], "pull_request": None},
    {"issue_url": "/issues/1", "body": "Duplicate of #2", "created_at": "03/04/21"},
    {"id": 1, "summary": "x", "dupe_of": 2, "duplicates": [3], "blocks": [4]},
    {"Post Link": '{"id": 1, "title": "x"}', "ParentId": ""},
    {"iid": 1, "project_id": 1, "title": "x", "label_links": [{"label": {"title": "x"}}]}
    | {"_links": {"closed_as_duplicate_of": "/projects/1/issues/2"}, "confidential": False},
    {"noteable_iid": 1, "body": "/duplicate #2", "system": False, "created_at": "5 mai 2020"},
    {"id": 1, "subject": "x", "tracker": "x", "status": {"name": "New", "is_closed": False}}
    | {"relations": [{"issue_id": 1, "issue_to_id": 2, "relation_type": "duplicates"}]},
    {"number": {"display_value": "INC1"}, "short_description": "x", "parent_incident": "INC2"},
    {"id": 1, "subject": "x", "via": {}, "tags": "a b", "problem_id": 2, "status": "solved"},
    {"number": 1, "title": "x", "url": "x", "duplicateOf": {"number": 2}, "answer": {"id": 1}},
    {"number": 1, "title": "x", "url": "x", "timelineItems": {"nodes": [{"canonical": {}}]}},
    {"group": {"a": {"nodes": [{"iid": 1, "title": "x", "discussions": {"nodes": [{}]}}, None]}}},
    {"id": 1, "title": "x", "closed": True, "solved": "no", "category": {"name": "x"}}
    | {"replies": [{"created": "21/03/99", "body": "x", "accepted": True}]},
    {"subreddit": "x", "created_utc": 1e9, "parent_id": "t3_a", "link_id": "t3_a", "body": "x"},
    {"id": 1, "title": "x", "duplicate_of": "2; 3", "is_duplicate": "yes", "verdict": "related"},
    {"key": "A-1", "fields": {"summary": "x", "security": None, "reporter": {"name": "x"}}},
    {"id": 1, "summary": "x", "creation_time": 1e9, "groups": [], "comments": [{"text": "x"}]},
    {"errors": [{"message": "x"}], "error": {"message": "x"}, "error_type": "x"},
    {"hits": {"hits": [{"_id": "1", "_source": {"title": "x", "url": "/1"}}]}},
]
LINK_TABLES = [
    b'id,related_id,kind,date\n1,"2, 3",duplicate,13/04/21 5:20 PM\n4,5,linked,"May 5, 2020"\n',
    b"id,related_id,status,checked\n1,2,confirmed,x\n3,4,duplicate,yes\n",
    b"1 0 2 1\n3 0 4 0\n",
    b"id,related_id,duplicate,note\n1,2,true,\n3,4,0,x\n",
    b'<postlinks><row Id="1" PostId="7" RelatedPostId="8" LinkTypeId="3"/></postlinks>',
]
PIECES = [
    *(bytes([byte]) for byte in b"\0\r\n\t\"',;|<>&[]{}\\:/-.#`*\xff\x1b"),
    *b"&#0; &#x110000; <!-- <![CDATA[ \\ud800 \xef\xbb\xbf 1e999 NaN null 99999999999 PM".split(),
    *"+99:99 GMT+25 0000 ² ٣ title id kind {html} <script".encode().split(),
]
VALUES = [None, True, 0, -1, 1.5, 10**400, float("inf"), "", "\ud800", "0001-01-01T00:00+05:00"]
VALUES += [[], {}, [[]], [None], [{}], {"name": []}, ["a", 1], "{", "1/2/3", "²", "9" * 5000]


class Hang(BaseException):
    """Not an Exception, so that no reader can take it for a damaged file."""


def damaged_bytes(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 5])):
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice([0, 1, 1, 4, 20, len(data) // 3])
        data[start:end] = chance.choice(
            [
                b"",
                chance.randbytes(1),
                data[start:end] * 3,
                chance.choice(PIECES) * chance.choice([1, 1, 1, 5000]),
            ]
        )
    return bytes(data)


def damaged_value(value, chance):
    """Valid JSON, with one value of another shape."""
    if not value or not isinstance(value, dict | list) or chance.random() < 0.1:
        return chance.choice(VALUES)
    copy = value.copy()
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = damaged_value(value[key], chance)
    return copy


def damaged(data, chance):
    """Half the time the damage is inside the packing, where no checksum catches it."""
    if chance.random() < 0.05:
        return data.decode(errors="ignore").encode("cp1252", "replace")
    if chance.random() < 0.5:
        if data.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            members = {name: archive.read(name) for name in archive.namelist()}
            name = chance.choice(list(members))
            return zipped(members | {name: damaged_bytes(members[name], chance)})
        if data.startswith(b"\x1f\x8b"):
            return gzip.compress(damaged_bytes(gzip.decompress(data), chance))
        if data.startswith((b"{", b"[")):
            value, _ = json.JSONDecoder().raw_decode(data.decode())
            return json.dumps(damaged_value(value, chance)).encode()
    return damaged_bytes(data, chance)


def check(item):
    """What the store relies on."""
    if isinstance(item, Closing):
        assert item.time.tzinfo is UTC
        return
    if isinstance(item, Reply):
        assert b"\0" not in (item.body + (item.author or "")).encode()
        assert item.created.tzinfo is UTC
        return
    is_question = isinstance(item, Question)
    ids = [item.id] if is_question else [item.id, item.related_id]
    texts = [item.title, item.body, *item.tags, item.url or ""] if is_question else []
    if is_question:
        texts += item.category or "", item.author or ""
        assert item.closed is None or item.closed.tzinfo is UTC
        for reply in item.replies:
            check(reply)
    assert all(ids)
    assert b"\0" not in "".join(ids + texts).encode()
    assert item.created is None or item.created.tzinfo is UTC


def outcome(path, chance):
    options = ReadOptions(
        format=chance.choice(FORMATS) if chance.random() < 0.1 else None,
        encoding=chance.choice(["cp1252", "utf-16"]) if chance.random() < 0.05 else None,
        base_url=chance.choice([None, "https://forum.example"]),
        include_restricted=chance.random() < 0.2,
        skip_bad=chance.random() < 0.5,
    )
    sources, links = ([], [path]) if chance.random() < 0.15 else ([path], [])
    signal.alarm(HANG_SECONDS)
    try:
        for record in read_sources(sources, links, options, Tally(), with_replies=True):
            check(record.item)
    except AskalikeError:
        return "refused"
    except (Exception, Hang) as error:
        print(options, f"links={bool(links)}", traceback.format_exc(-3), file=sys.stderr)
        return "hang" if isinstance(error, Hang) else "traceback"
    finally:
        signal.alarm(0)
    return "read"


def hang(*_):
    raise Hang


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="Of CPU time.")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    signal.signal(signal.SIGALRM, hang)
    chance = random.Random(arguments.seed)
    samples = [write(QUESTIONS) for write in WRITERS.values()] + LINK_TABLES
    samples += [write(THREADS) for write in THREAD_WRITERS.values()]
    samples += [json.dumps(value).encode() for value in WITH_LINKS]
    samples += [beir(QUESTIONS), *(export.read_bytes() for export in sorted(EXPORTS.glob("*.*")))]
    path = Path(tempfile.mkdtemp(prefix="askalike-fuzz-"), "export")
    counts = Counter()
    end = time.process_time() + arguments.seconds
    while time.process_time() < end:
        path.write_bytes(damaged(chance.choice(samples), chance))
        result = outcome(path, chance)
        counts[result] += 1
        if result in ("hang", "traceback"):
            print(
                "kept", path.rename(path.with_name(f"{result}-{counts[result]}")), file=sys.stderr
            )
    path.unlink(missing_ok=True)
    print(f"{counts.total():,} files in {time.process_time():.0f} CPU seconds")
    for result in ("read", "refused", "traceback", "hang"):
        print(f"{result:>10} {counts[result]:,}")
    if counts["traceback"] or counts["hang"]:
        sys.exit(1)
    path.parent.rmdir()


if __name__ == "__main__":
    main()
