"""The site where a comment is read, and what the index's questions are to its readers."""

from dataclasses import dataclass
from typing import Self

from indexer.errors import AskalikeError
from indexer.records import Question
from indexer.sources.sites.interface import is_number
from indexer.storage.synced import Source, Sources


@dataclass(frozen=True, slots=True)
class Venue:
    """The site on which a comment is posted: one `source` of a synced index.

    An index of an export has no source. Its `address` is the repository that the event names.
    """

    sources: Sources
    source: Source | None = None
    address: str | None = None

    @classmethod
    def at(cls, sources: Sources, address: str | None) -> Self:
        if not sources:
            return cls(sources, address=address)
        source = sources.at(address) if address else sources[0] if len(sources) == 1 else None
        if source is None:
            origin = "/".join((address or "no named site").rstrip("/").split("/")[-2:])
            followed = ", ".join(each.url for each in sources)
            raise AskalikeError(
                f"The event is from {origin:.200}, but the index follows {followed}."
            )
        return cls(sources, source)

    @property
    def kind(self) -> str:
        return self.source.kind if self.source else "github"

    def number(self, index_id: str) -> str | None:
        """A question's number on this site. None for a question from elsewhere."""
        own = self.source.site_id(index_id) if self.source else index_id
        return own if own and is_number(own) else None

    def index_id(self, number: str) -> str:
        return self.source.index_id(number) if self.source else number

    def resolve(self, reference: str) -> str:
        """The index id of a number on this site, or of an address. Any other stays as it is."""
        if is_number(reference):
            return self.index_id(reference)
        return self.sources.id_at(reference) or reference

    def mentioned(self, repository: str | None, number: str) -> str | None:
        """The index id of `#7` or `owner/repo#7`, written on this site."""
        if repository is None:
            return self.index_id(number)
        source = self.sources.at(repository)
        return source.index_id(number) if source else None

    def may_name(self, question: Question) -> bool:
        """Whether everyone who can read this site can read the question, as of the last sync."""
        if self.source:
            return any(each.owns(question.id) for each in self.sources.visible_to(self.source))
        if not self.address:
            return True
        if "://" not in (url := question.url or ""):
            return is_number(question.id)
        # By the repository's name, since a site may know itself by another host name.
        repository = "/".join(self.address.rstrip("/").split("/")[-2:])
        return f"/{repository}/".casefold() in url.casefold()
