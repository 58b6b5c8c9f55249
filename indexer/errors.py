"""The failures that users can do something about, and wording that messages share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from indexer.records import Review


class AskalikeError(Exception):
    """Bad input or a failed operation. The message gives the cause and the next step."""


class UnknownQuestionError(AskalikeError):
    """No question in the index has the id."""


class EngineError(AskalikeError):
    """The search engine is down, refused the request or answered only in part."""


class ConfirmError(AskalikeError):
    """The language model gave no answer, so whether there is a duplicate is not known.

    Of several questions, `results` has what the call would have returned for those it did answer.
    """

    def __init__(self, message: str, results: Any = None) -> None:
        super().__init__(message)
        self.results = results


class ModelUnavailableError(ConfirmError):
    """The language model is down or busy, so the same request may work later."""


class IndexBusyError(AskalikeError):
    """Another writer holds the index."""


class StorageError(AskalikeError):
    """A file or a folder can't be read or written. The message names it."""


class DamagedError(StorageError):
    """A stored file is missing, or does not hold what it should."""


class ReviewConflictError(AskalikeError):
    """The pair has a `review` that says otherwise, and that the caller has not seen."""

    def __init__(self, review: Review) -> None:
        super().__init__(review)
        self.review = review

    def __str__(self) -> str:
        review = self.review
        return (
            f"{review.id!r} and {review.related_id!r} have meanwhile been reviewed as "
            f"{'' if review.duplicate else 'not '}duplicates. To overrule that, say that you have "
            f"seen it: set seen to {str(review.duplicate).lower()}."
        )


@contextmanager
def explained_os_errors(place: Path | None = None) -> Iterator[None]:
    """Turn an OSError, such as a full disk, into a `StorageError` that names the file."""
    try:
        yield
    except OSError as error:
        name = error.filename or place or "a file"
        raise StorageError(f"Can't use {name}: {error.strerror or error}.") from error


@contextmanager
def explained_damage(folder: Path) -> Iterator[None]:
    """Turn the errors that a damaged file can cause into advice to run `check`."""
    try:
        yield
    except (ValueError, LookupError, TypeError) as error:
        raise StorageError(
            f"Reading {folder} failed with {error!r:.200}. "
            "Run `askalike check` to find out whether it is damaged."
        ) from error


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(ids: Sequence[str]) -> str:
    return ", ".join(ids[:10]) + (f" and {len(ids) - 10:,} more" if len(ids) > 10 else "")
