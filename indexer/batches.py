"""Cutting a stream into batches. Python 3.11 lacks `itertools.batched`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


def batched_by_size(
    items: Iterable[T], most: int, largest: int, size: Callable[[T], int]
) -> Iterator[list[T]]:
    """A batch also ends once its items' sizes add up to `largest`."""
    batch, total = list[T](), 0
    for item in items:
        batch.append(item)
        total += size(item)
        if len(batch) == most or total >= largest:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
