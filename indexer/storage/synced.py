"""The sites that an index follows. Their file lies beside the generations, and holds no token."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from indexer.errors import AskalikeError, StorageError
from indexer.storage.files import replace_text

SOURCES_FILE = "sources.json"
STATE_FILE = "sync.sqlite"
# What follows a site's `home` in a question's address: 7, issues/7, a-slug/7 or a-slug/7/2.
_PAGE = re.compile(r"(?:(?!\d+(?:/|$)|pulls?/)[^/]+/)?(\d+)(?:/\d+)?/?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Source:
    """A followed site. Every question's address starts with `home`.

    A question's id in the index is `prefix` and then its id on the site. A `private` site can't be
    read without a login, and an `internal` one is not known to be on the public internet.
    """

    name: str
    url: str
    kind: str
    home: str
    prefix: str = ""
    private: bool = True
    internal: bool = True
    ca_file: str | None = None

    @property
    def stem(self) -> str:
        """What stands before the number in its index ids, such as `owner/repo#` or Jira's `KEY-`.

        No two sources of an index share one.
        """
        return self.prefix + self.home.rpartition("/")[2]

    @property
    def host(self) -> str | None:
        return urlsplit(self.url).hostname

    def index_id(self, site_id: str) -> str:
        return self.prefix + site_id

    def site_id(self, index_id: str) -> str | None:
        return index_id.removeprefix(self.prefix) if self.owns(index_id) else None

    def owns(self, index_id: str) -> bool:
        return index_id.startswith(stem := self.stem) and index_id[len(stem) :].isdecimal()

    def id_at(self, address: str | None) -> str | None:
        """The index id of the question at this address, if that is on this site."""
        address = re.split("[?#]", address or "", maxsplit=1)[0]
        if not address.lower().startswith(self.home.lower()):
            return None
        page = _PAGE.fullmatch(address[len(self.home) :])
        return page and self.stem + page[1]


class Sources(tuple[Source, ...]):
    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / SOURCES_FILE
        try:
            sources = cls(Source(**each) for each in json.loads(path.read_bytes()))
            if len({source.stem for source in sources if source.host}) < len(sources):
                raise ValueError("a source is repeated, or has no host")
        except (FileNotFoundError, NotADirectoryError):
            return cls()
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise StorageError(
                f"{path} is damaged ({error}). Delete it, and sync again, naming every source."
            ) from None
        return sources

    def write(self, folder: Path) -> None:
        replace_text(folder / SOURCES_FILE, json.dumps(list(map(asdict, self)), indent=2))

    def of_id(self, index_id: str) -> Source | None:
        return next((source for source in self if source.owns(index_id)), None)

    def id_at(self, address: str) -> str | None:
        return next(filter(None, (source.id_at(address) for source in self)), None)

    def at(self, address: str) -> Source | None:
        """The source with this address, or with a question there.

        A site may know itself by another host name, so a repository's `owner/name` will do, where
        only one source has it.
        """
        wanted = address.rstrip("/").lower()
        for source in self:
            if wanted in (source.url.lower(), source.home.lower()[:-1]) or source.id_at(wanted):
                return source
        repository = "/".join(wanted.split("/")[-2:])
        found = [source for source in self if source.home.lower().endswith(f"/{repository}/")]
        return found[0] if len(found) == 1 else None

    def named(self, name: str) -> Source:
        """By its name, in any letter case, or by its address."""
        by_name = (source for source in self if source.name.lower() == name.lower())
        if source := next(by_name, None) or self.at(name):
            return source
        known = ", ".join(source.name for source in self)
        advice = f"Use one of: {known}." if known else "Only `askalike sync` gives an index any."
        raise AskalikeError(f"The index has no source {name!r:.200}. {advice}")

    def visible_to(self, reader: Source) -> list[Source]:
        """The sources that everyone who can read `reader` can read, too."""
        return [
            source
            for source in self
            if source.stem == reader.stem
            or not (source.private or (source.internal and source.host != reader.host))
        ]


def long_name(home: str) -> str:
    """The site's address, without its scheme."""
    return re.sub(r"^\w+://|/t/$|/$|-$", "", home)


def short_name(home: str) -> str:
    """A Jira project's key, a forum's host, or a repository's `owner/name`."""
    if home.endswith("/t/"):
        return long_name(home)
    return "/".join(long_name(home).split("/")[-1 if home.endswith("-") else -2 :])


def is_private(folder: Path) -> bool:
    """Whether any source is private, or may be since its record is missing or damaged."""
    try:
        sources = Sources.read(folder)
    except (AskalikeError, OSError):
        return True
    return any(source.private for source in sources) if sources else (folder / STATE_FILE).exists()
