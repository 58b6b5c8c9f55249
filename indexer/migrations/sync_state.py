"""Format 2 followed one site, which sync.sqlite named. Format 3 lists several in sources.json."""

import json
from contextlib import closing
from pathlib import Path

from indexer.storage.sync_state import SCHEMA, StateFile, damage_in
from indexer.storage.synced import STATE_FILE, Source, Sources, short_name

_COLUMNS = """
ALTER TABLE known ADD COLUMN revision TEXT;
ALTER TABLE known ADD COLUMN source TEXT;
ALTER TABLE pending ADD COLUMN source;
ALTER TABLE links ADD COLUMN source;
ALTER TABLE retracted ADD COLUMN source;
ALTER TABLE pending RENAME COLUMN turn TO position;
ALTER TABLE retracted RENAME COLUMN turn TO position;
DROP INDEX known_by_age
"""


def upgrade(folder: Path) -> None:
    """Safe to repeat, and to kill. The site counts as private until a sync finds that it is not.

    Every question is fetched again, since format 2 kept no authors, and kept some private text.
    """
    if not (folder / STATE_FILE).exists():
        return
    with closing(database := StateFile(folder / STATE_FILE)):
        if not _is_old(database):
            return
        with database.transaction(write=True):
            if _is_old(database):
                _convert(folder, database)


def _is_old(database: StateFile) -> bool:
    return bool(database.value("SELECT 1 FROM sqlite_master WHERE name = 'facts'"))


def _convert(folder: Path, database: StateFile) -> None:
    facts = dict(database.all("SELECT name, value FROM facts"))
    try:
        site = json.loads(facts.get("site", "null"))
        sources = Sources([Source(short_name(site["home"]), **site)] if site else [])
    except (ValueError, LookupError, TypeError, AttributeError):
        raise damage_in(database.path) from None
    sources.write(folder)
    tables = [each for each in SCHEMA.split(";") if "CREATE" in each]
    for statement in [*_COLUMNS.split(";"), *tables, "DROP TABLE facts"]:
        database.all(statement)
    for source in sources:
        for table in ("known", "pending", "links", "retracted"):
            database.all(f"UPDATE {table} SET source = ?", source.stem)
        database.all("UPDATE known SET stamp = ''")
        kept = facts.keys() & {"synced", "surplus", "generation"}
        rows = [(source.stem, name, facts[name]) for name in kept]
        database.each("INSERT INTO metadata VALUES (?, ?, ?)", rows)
