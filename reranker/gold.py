"""Which questions are queries, and what is relevant to each, when a forum is replayed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import groupby, islice

from indexer.records import Link, LinkKind
from reranker.groups import Groups, join

Gold = dict[str, Set[str]]


class _Older(Set[str]):
    """A group's present members that are older than a time. A copy for each query would take
    memory by the square of the group's size, and a large forum has groups of thousands.
    """

    def __init__(
        self, group: Mapping[str, int], times: Mapping[str, int], time: int, arrivals: int
    ) -> None:
        """`arrivals` is how many of the members have that very time."""
        self._group, self._size, self._times, self._time = group, len(group), times, time
        self._count = len(group) - arrivals

    def __contains__(self, member: object) -> bool:
        return (
            isinstance(member, str)
            and self._group.get(member, self._size) < self._size
            and self._times[member] < self._time
        )

    def __iter__(self) -> Iterator[str]:
        return filter(self.__contains__, islice(self._group, self._size))

    def __len__(self) -> int:
        return self._count


def gold_of(times: Mapping[str, int], links: Iterable[Link], relevant: LinkKind) -> Gold:
    """The queries, by time and then id, each with its relevant older questions.

    A query has a link to a strictly older question. For `duplicate`, its whole group counts, as it
    stood at that time. For `linked`, direct links of either kind count.
    """
    kinds = {"duplicate", relevant}
    neighbours: defaultdict[str, set[str]] = defaultdict(set)
    for link in links:
        if link.kind in kinds and link.id in times and link.related_id in times:
            neighbours[link.id].add(link.related_id)
            neighbours[link.related_id].add(link.id)
    gold: Gold = {}
    groups: Groups[str] = {}
    ordered = sorted(neighbours, key=lambda question: (times[question], question))
    for time, same_time in groupby(ordered, times.__getitem__):
        arrivals = list(same_time)
        groups |= {question: {question: 0} for question in arrivals}
        for question in arrivals:
            for other in sorted(filter(groups.__contains__, neighbours[question])):
                join(groups, question, other)
        new = Counter(id(groups[question]) for question in arrivals)
        for question in arrivals:
            if direct := frozenset(other for other in neighbours[question] if times[other] < time):
                whole = _Older(groups[question], times, time, new[id(groups[question])])
                gold[question] = whole if relevant == "duplicate" else direct
    return gold


def split(gold: Gold) -> tuple[Gold, Gold]:
    """The older seven tenths, and the rest."""
    queries = list(gold.items())
    cut = len(queries) * 7 // 10
    return dict(queries[:cut]), dict(queries[cut:])
