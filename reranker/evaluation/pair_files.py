"""Files of labelled pairs, as examples to train and test on."""

import random
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from indexer.errors import AskalikeError
from indexer.readers.files import open_file
from indexer.readers.rows import shown
from indexer.records import Question
from reranker.evaluation.pair_rows import Pair, pairs_in
from reranker.evaluation.text_files import read_texts
from reranker.shortlist import Example, Shortlist

__all__ = ["read_pairs", "read_texts", "split_examples"]


def read_pairs(paths: Iterable[Path], encoding: str | None = None) -> list[Example]:
    """Ranked pairs are grouped by query, in the engine's order. Any other pair stands alone."""
    groups: dict[str | int, list[Pair]] = {}
    for path in paths:
        with open_file(path, encoding) as file:
            pairs = list(pairs_in(file))
        if not pairs:
            raise AskalikeError(
                f"{path} holds no labelled pairs. Give SemEval XML, or a table or JSON Lines "
                "with the columns question1, question2 and is_duplicate."
            )
        if not any(_words(pair.query) and _words(pair.hit) for pair in pairs):
            raise AskalikeError(f"{path} has no pair with text in both questions. Export it again.")
        for pair in pairs:
            groups.setdefault(pair.query.id if pair.rank else len(groups), []).append(pair)
    return [_example(group) for group in groups.values()]


def split_examples(
    examples: Sequence[Example], seed: int
) -> tuple[list[Example], list[Example], list[Example]]:
    """Train, dev and test, as 70:15:15. A query's ranked pairs stay together."""
    shuffled = random.Random(seed).sample(list(examples), len(examples))
    train, dev = len(shuffled) * 70 // 100, len(shuffled) * 85 // 100
    return shuffled[:train], shuffled[train:dev], shuffled[dev:]


def _example(group: list[Pair]) -> Example:
    query = group[0].query
    seen: dict[str | int | None, str] = {}
    for pair in group:
        # Copies of a query may differ in stray quotation marks, as in SemEval's own files.
        if pair.query != query and _words(pair.query) != _words(query):
            raise AskalikeError(
                f"{pair.place}: the query {shown(query.id)} has another text at {group[0].place}. "
                "Give each query its own id."
            )
        # Equal ranks would leave the order to the file, which may be sorted by its labels.
        for kind, value in (("hit", pair.hit.id), ("rank", pair.rank)):
            if value in seen:
                raise AskalikeError(
                    f"{pair.place}: the query {shown(query.id)} already has the {kind} "
                    f"{shown(value)}, at {seen[value]}. Give each hit once, with its own rank."
                )
            seen[value] = pair.place
    group = sorted(group, key=lambda pair: pair.rank or 0)
    ranks = tuple(pair.rank for pair in group if pair.rank) or None
    shortlist = Shortlist(query, tuple(pair.hit for pair in group), ranks)
    return Example(shortlist, tuple(pair.relevant for pair in group))


def _words(question: Question) -> list[str]:
    return re.findall(r"\w+", f"{question.title} {question.body}")
