"""Groups of questions that links join, directly or through others."""

from collections.abc import Iterable

# Each question's group. The members of a group share one set.
Groups = dict[str, set[str]]


def groups_of(pairs: Iterable[tuple[str, str]]) -> Groups:
    groups: Groups = {}
    for one, other in pairs:
        join(groups, one, other)
    return groups


def join(groups: Groups, one: str, other: str) -> None:
    larger, smaller = groups.setdefault(one, {one}), groups.setdefault(other, {other})
    if larger is smaller:
        return
    if len(larger) < len(smaller):
        larger, smaller = smaller, larger
    larger |= smaller
    for question in smaller:
        groups[question] = larger
