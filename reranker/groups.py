"""Groups of questions that links join, directly or through others."""

from collections.abc import Iterable

# Each question's group, which its members share: each member's place in the order of joining.
# A group only ever grows at its end, so its size at some moment stands for its members then.
Groups = dict[str, dict[str, int]]


def groups_of(pairs: Iterable[tuple[str, str]]) -> Groups:
    groups: Groups = {}
    for one, other in pairs:
        join(groups, one, other)
    return groups


def join(groups: Groups, one: str, other: str) -> None:
    larger, smaller = groups.setdefault(one, {one: 0}), groups.setdefault(other, {other: 0})
    if larger is smaller:
        return
    if len(larger) < len(smaller):
        larger, smaller = smaller, larger
    for question in smaller:
        larger[question] = len(larger)
        groups[question] = larger
