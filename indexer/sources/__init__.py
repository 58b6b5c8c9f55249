"""Reading questions and links from the exports that operators have.

`files` turns bytes (CSV, JSON, XML, ...) into rows, `formats` (Jira, GitHub, ...) say what the rows
mean, and `conversion` makes checked records of them. Imports go from here to `formats` to `files`.
"""

from indexer.sources.files.rows import SourceSummary, Tally
from indexer.sources.options import ReadOptions
from indexer.sources.reading import FORMATS, Source, read_sources, read_thread
from indexer.sources.record import Closing, Record

__all__ = [
    "FORMATS",
    "Closing",
    "ReadOptions",
    "Record",
    "Source",
    "SourceSummary",
    "Tally",
    "read_sources",
    "read_thread",
]
