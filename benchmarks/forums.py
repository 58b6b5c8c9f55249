"""The public forums, and a cache of their indices that the benchmarks share."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from askalike import Index, Question
from benchmarks.data import DATA
from indexer.sources import ReadOptions, Tally, read_sources
from indexer.storage.folder import Folder
from indexer.storage.forum import Forum

WORK = Path(os.environ.get("ASKALIKE_WORK", Path(tempfile.gettempdir()) / "askalike-benchmarks"))

WITH_LINK_FILES = {
    "rust": ("github-rust/questions.jsonl.gz", "github-rust/links.csv"),
    "jquery": ("trac-jquery/questions.jsonl.gz", "trac-jquery/links.csv"),
    "osm": ("osqa-openstreetmap/questions.jsonl.gz", "osqa-openstreetmap/links.csv"),
    "titanium": ("jira-titanium/questions.jsonl.gz", "jira-titanium/links.csv"),
    "travel": ("se-travel-2017-titles/questions.jsonl.gz", "se-travel-2017-titles/links.csv"),
    "hadoop": ("gitbugs-hadoop/hadoop_bugs.csv.gz", "gitbugs-hadoop/hadoop_bugs-combined.csv"),
}
SMALL = {
    "beer": "se-beer-2020",
    "chess.meta": "se-chess.meta-2024",
    "eosio.meta": "se-eosio.meta-2020",
    "quantumcomputing": "se-quantumcomputing-2018",
    "raspberrypi.meta": "se-raspberrypi.meta-2019",
    "bicycles.meta": "se-bicycles.meta-2023",
}
LARGE = ("rust", "jquery", "osm", "titanium", "travel")
# On a question site the asker chooses the tags. On a tracker, triage sets or changes them.
ASKERS_TAG = ("osm", "travel", *SMALL)
# After a forum's name, this leaves out its bodies, tags and replies.
TITLES = "-titles"


def files_of(name):
    """The forum's source, and its tables of links."""
    source, *links = (DATA / "forums" / part for part in WITH_LINK_FILES.get(name) or [SMALL[name]])
    return source, links


def questions_of(name):
    records = read_sources([files_of(name)[0]], [], ReadOptions(), Tally())
    return (record.item for record in records if isinstance(record.item, Question))


def foreign_titles(name, count=300):
    """Travel's newest titles are foreign to any forum, and Rust's to Travel."""
    dated = [
        each for each in questions_of("rust" if name == "travel" else "travel") if each.created
    ]
    return [each.title for each in sorted(dated, key=lambda each: each.created)[-count:]]


def index_path(name, encoder=True):
    """The forum's index, which is built if the cache lacks it."""
    path = WORK / f"{name}{'' if encoder else '-no-encoder'}.index"
    if not (path / "askalike.json").exists() or not Folder(path).pointer().generation:
        whole = name.removesuffix(TITLES)
        source, links = files_of(whole)
        if name != whole:
            source = [replace(q, body="", tags=(), replies=()) for q in questions_of(whole)]
        options = {} if encoder else {"encoder": "none"}
        Index.build(source, path, links=links, progress=True, **options).close()
    return path


def open_forum(name, encoder=True):
    return Forum.open(Folder(index_path(name, encoder)))
