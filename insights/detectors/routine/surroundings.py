"""Find the chores that nearly always come just before or after a routine, and that its fix must not drop."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

from insights.detectors.routine.chores import Chore
from insights.detectors.routine.sequences import Row, Sighting, commands

LATEST = 30  # passes: enough to see what varies, and they show how it is done now
MOST_COMMANDS = 20  # in a fix: nobody would review more, and every pass stores their text
_NEARLY_ALL = 0.8  # of the latest passes: one in five may have been cut short, or done otherwise


class Side(NamedTuple):
    """The chores on one side of a pass, the nearest first."""

    kept: Sequence[Chore] = ()
    left_out: Sequence[Chore] = ()  # those past `MOST_COMMANDS`


def surroundings(whole: Sequence[Sighting], min_runs: int) -> list[tuple[Side, Side]]:
    """Give what comes before and after each of a routine's whole passes, which must be oldest first.

    Where both do not fit, what comes before is kept, since the routine may rely on it.
    """
    own = {(id(each.row), at) for each in whole for at in range(each.start, each.stop)}

    def outwards(row: Row, places: Iterable[int]) -> list[Chore]:
        return [row.stretch[row.places[at]] for at in takewhile(lambda at: (id(row), at) not in own, places)]

    runs = [each.row.run for each in whole]
    earlier = [outwards(row, reversed(range(start))) for row, start, _ in whole]
    later = [outwards(row, range(stop, len(row.places))) for row, _, stop in whole]
    found = []
    for each, before, after in zip(
        whole, _shared(earlier, runs, min_runs), _shared(later, runs, min_runs), strict=True
    ):
        room = MOST_COMMANDS - len(commands(each.shapes))
        found.append((_within(before, room), _within(after, room - max([0, *_sizes(before)]))))
    return found


def _shared(sides: Sequence[Sequence[Chore]], runs: Sequence[int], min_runs: int) -> list[Sequence[Chore]]:
    """Cut each side to the most commands that nearly all of the latest share, in any order or grouping."""
    marks = list(map(_marks, sides))
    latest = marks[-LATEST:]
    counts = Counter(mark for each in latest for mark in each)
    common = (mark for mark, count in counts.items() if count >= _NEARLY_ALL * len(latest))
    for mark in sorted(common, reverse=True):
        if len({run for run, each in zip(runs, marks, strict=True) if mark in each}) >= min_runs:
            return [side[: each.get(mark, 0)] for side, each in zip(sides, marks, strict=True)]
    return [() for _ in sides]


def _marks(chores: Sequence[Chore]) -> Mapping[tuple[int, int], int]:
    """Key each number of first chores by how many commands they hold, and a checksum that ignores order."""
    sums = accumulate(sum(map(hash, commands([chore.shape]))) for chore in chores)
    return {mark: count for count, mark in enumerate(zip(_sizes(chores), sums, strict=True), 1)}


def _sizes(chores: Sequence[Chore]) -> list[int]:
    """Count the commands up to and including each chore."""
    return list(accumulate(len(commands([chore.shape])) for chore in chores))


def _within(chores: Sequence[Chore], room: int) -> Side:
    fitting = sum(size <= room for size in _sizes(chores))
    return Side(chores[:fitting], chores[fitting:])
