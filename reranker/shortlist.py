"""What a model is asked, what it learns from, and what it answers."""

from dataclasses import dataclass

from indexer.records import Question


@dataclass(frozen=True, slots=True)
class Shortlist:
    """A question and the candidates to score against it, in the engine's order.

    `ranks` are the engine's own positions, from 1. It is None for pairs that no engine ranked.
    """

    query: Question
    candidates: tuple[Question, ...]
    ranks: tuple[int, ...] | None = None


@dataclass(frozen=True, slots=True)
class Example:
    """A shortlist with its gold, kept apart so that scoring can't see it."""

    shortlist: Shortlist
    relevant: tuple[bool, ...]


@dataclass(frozen=True, slots=True)
class Ranking:
    """One system's answer to one query, best first. Only classifiers give probabilities."""

    query_id: str
    ids: tuple[str, ...]
    probabilities: tuple[float, ...] | None = None
