"""The failures that users can do something about."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class AskalikeError(Exception):
    """Bad input or a failed operation. The message gives the cause and the next step."""


class UnknownQuestionError(AskalikeError):
    """No question in the index has the id."""


class EngineError(AskalikeError):
    """The search engine is down, refused the request or answered only in part."""


class IndexBusyError(AskalikeError):
    """Another writer holds the index."""


@contextmanager
def explained_os_errors(place: Path | None = None) -> Iterator[None]:
    """A full disk or a refused permission is the user's to mend, wherever it strikes."""
    try:
        yield
    except OSError as error:
        name = error.filename or place or "a file"
        raise AskalikeError(f"Can't use {name}: {error.strerror or error}.") from error
