"""The tree of spend: source, then tool or other part, then command, then file."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

from django.db.models import Q

from insights.accounts.access import Viewer
from insights.ledger.segments import Source
from insights.queries.filters import Filter
from insights.queries.spend import Row, Sums, context_sums

Leaf = tuple[tuple[str, ...], Sums]  # a value for each of `_LEVELS`
_LEVELS = ("source", "part", "command", "file")


class Place(NamedTuple):
    """Some of the segments, by columns of `ContextSpend`. None matches any value, and "" the lack of one."""

    source: str | None = None
    part: str | None = None
    command: str | None = None
    file: str | None = None
    server: str | None = None

    @property
    def columns(self) -> dict[str, str]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    def way_down(self) -> list["Place"]:
        """List the places from the top of the tree to this one. A file with no command is under its tool."""
        depths = range(len(self.columns) + 1)
        return [
            Place(*self[:depth])
            for depth in depths
            if not (_LEVELS[depth - 1] == "command" and not self.command)
        ]


def summed(figures: Iterable[tuple[Any, ...]]) -> Sums:
    """Add up `Sums`, or tuples like them."""
    rows = list(figures)
    dollars, tokens, estimated = (map(itemgetter(place), rows) for place in range(len(Sums._fields)))
    priced = [each for each in dollars if each is not None]
    return Sums(sum(priced) if priced else None, sum(tokens), sum(estimated))


def dearest_first(sums: Sums) -> tuple[float, int]:
    return -(sums.usd or 0), -sums.tokens


def sums_of(row: Row) -> Sums:
    return Sums(row["usd"], row["tokens"], row.get("estimated_tokens", 0))


@dataclass
class Node:
    """A place and what it cost. It is divided only when asked, since most of a tree is never shown."""

    place: Place
    leaves: list[Leaf]

    def __post_init__(self) -> None:
        self.sums = self.leaves[0][1] if len(self.leaves) == 1 else summed(sums for _, sums in self.leaves)

    @cached_property
    def children(self) -> list["Node"]:
        """Divide it, the dearest first. It has none where nothing in it has a further name."""
        depth = len(self.place.columns)
        groups: dict[tuple[str, ...], list[Leaf]] = defaultdict(list)
        for leaf in self.leaves if depth < len(_LEVELS) else ():
            skips_command = _LEVELS[depth] == "command" and not leaf[0][depth]
            groups[leaf[0][: depth + 1 + skips_command]].append(leaf)
        if not any(path[-1] for path in groups):
            return []
        nodes = [Node(Place(*path), leaves) for path, leaves in sorted(groups.items())]
        return sorted(nodes, key=lambda node: dearest_first(node.sums))

    def commands(self) -> list[tuple[str, Sums]]:
        """Sum it by command, whichever tool ran each, the dearest first."""
        groups = defaultdict(list)
        for (_, _, command, _), sums in self.leaves:
            groups[command].append(sums)
        each = ((command, summed(groups[command])) for command in sorted(groups) if command)
        return sorted(each, key=lambda pair: dearest_first(pair[1]))


def tree(place: Place, chosen: Filter, viewer: Viewer, files: bool = True) -> Node:
    """Load all that is under a place. Without its files, which are most of it, that is far quicker."""
    levels, rest = (_LEVELS, ()) if files else (_LEVELS[:-1], ("",))
    above = tuple(each for each in place[:2] if each is not None)  # left out of the grouping, for speed
    leaves = context_sums(levels[len(above) :], chosen, viewer, Q(**place.columns)).items()
    return Node(place, [(above + path + rest, sums) for path, sums in leaves if sums.usd or sums.tokens])


def largest_places(chosen: Filter, viewer: Viewer) -> dict[tuple[str, str], Sums]:
    """Sum by source and, for results, by command or else by tool. The dearest comes first."""
    groups = defaultdict(list)
    for (source, part, command), sums in sorted(context_sums(_LEVELS[:3], chosen, viewer).items()):
        groups[source, (command or part) if source == Source.RESULT else ""].append(sums)
    places = ((place, summed(each)) for place, each in groups.items())
    return dict(sorted(places, key=lambda pair: dearest_first(pair[1])))
