"""Reading sources into plain lists, for the tests to compare."""

import json
from dataclasses import dataclass

import pytest

from indexer.errors import AskalikeError
from indexer.records import Link, Question
from indexer.sources import ReadOptions, Tally, read_sources
from indexer.sources.files import json_cursor, json_text


@dataclass
class Result:
    questions: list
    links: list
    places: list
    tally: Tally
    records: list

    @property
    def ids(self):
        return [question.id for question in self.questions]

    @property
    def pairs(self):
        return [(link.id, link.related_id, link.kind) for link in self.links]

    @property
    def question(self):
        (only,) = self.questions
        return only


def read(*sources, links=(), with_replies=False, **options):
    tally = Tally()
    records = list(read_sources(sources, links, ReadOptions(**options), tally, with_replies))
    return Result(
        [record.item for record in records if isinstance(record.item, Question)],
        [record.item for record in records if isinstance(record.item, Link)],
        [record.place for record in records],
        tally,
        records,
    )


def refusal(*sources, **options):
    with pytest.raises(AskalikeError) as caught:
        read(*sources, **options)
    return str(caught.value)


def set_json_chunk(monkeypatch, size):
    """Objects longer than this are read key by key, and the text comes in pieces of this size."""
    for module in (json_cursor, json_text):
        monkeypatch.setattr(module, "CHUNK", size)


def as_bytes(content):
    if isinstance(content, dict | list):
        content = json.dumps(content, indent=1)
    return content.encode() if isinstance(content, str) else content
