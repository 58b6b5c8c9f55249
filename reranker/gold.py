"""Which questions are queries, and what is relevant to each, when a forum is replayed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import groupby

from indexer.records import LinkKind
from indexer.storage.links import Edge
from reranker.groups import Groups, join

Gold = dict[str, frozenset[str]]


def gold_of(times: Mapping[str, int], edges: Iterable[Edge], relevant: LinkKind) -> Gold:
    """The queries, by time and then id, each with its relevant older questions.

    A query has a link to a strictly older question. For `duplicate`, its whole group counts, as it
    stood at that time. For `linked`, direct links of either kind count.
    """
    kinds = {"duplicate", relevant}
    neighbours: defaultdict[str, set[str]] = defaultdict(set)
    for edge in edges:
        if edge.kind in kinds and edge.id in times and edge.other in times:
            neighbours[edge.id].add(edge.other)
            neighbours[edge.other].add(edge.id)
    gold: Gold = {}
    groups: Groups = {}
    ordered = sorted(neighbours, key=lambda question: (times[question], question))
    for time, same_time in groupby(ordered, times.__getitem__):
        arrivals = list(same_time)
        groups |= {question: {question} for question in arrivals}
        for question in arrivals:
            for other in filter(groups.__contains__, neighbours[question]):
                join(groups, question, other)
        for question in arrivals:
            if any(times[other] < time for other in neighbours[question]):
                members = groups[question] if relevant == "duplicate" else neighbours[question]
                gold[question] = frozenset(other for other in members if times[other] < time)
    return gold


def split(gold: Gold) -> tuple[Gold, Gold]:
    """The older seven tenths, and the rest."""
    queries = list(gold.items())
    cut = len(queries) * 7 // 10
    return dict(queries[:cut]), dict(queries[cut:])
