"""Splitting a sum of products into sums that share no variable."""

from collections.abc import Hashable, Iterable, Sequence


def connected_groups(variables: Sequence[Iterable[Hashable]]) -> list[list[int]]:
    """The indexes of these sets, grouped by chains of shared members, all in increasing order."""
    holders: dict[Hashable, list[int]] = {}
    for index, members in enumerate(variables):
        for member in members:
            holders.setdefault(member, []).append(index)
    seen: set[int] = set()
    groups = []
    for start in range(len(variables)):
        if start in seen:
            continue
        seen.add(start)
        group = [start]
        for index in group:
            for member in variables[index]:
                for other in holders.pop(member, ()):
                    if other not in seen:
                        seen.add(other)
                        group.append(other)
        groups.append(sorted(group))
    return groups
