"""Tell chores that belong together from those that only happen to meet.

By chance, a chore stands beside another as often as its share of the project's chores. **Evidence** against
that is minus the logarithm of Chernoff's bound on the binomial tail. The risk of a false routine is divided
among all that could have been candidates (Bonferroni), so one of rarer chores needs more evidence.

A routine must pass one of three tests. Each chore draws the next; or each first or last chore is drawn by all
the others, which also finds chores with no fixed order; or the chores hardly occur apart. The last finds
three releases in a small project, and is the one that a few runs can pass by luck. A rare routine that is
made only of chores which are common elsewhere can be missed.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import pairwise
from math import log

Shapes = tuple[str, ...]

LONGEST = 6
# The risk of a false routine in a project, for each length and test.
_RISK = 0.001
# Each link, and each end, must also hold by itself, or a true pair would carry whatever follows it.
_LINK_RISK = 0.1
# The odds must be this many times those of chance. That is only roughly modelled, and among thousands of
# runs the smallest error in it would be significant.
_MARGIN = 1.5
# Chores that have this share of their calls in one routine hardly occur apart, however few the runs.
_NEARLY_ALL = 0.75


class Chance:
    """How often each chore, and each row of chores, occurs in a project."""

    def __init__(self, rows: Iterable[Shapes]) -> None:
        self._chores: Counter[str] = Counter()
        self._seen: Counter[Shapes] = Counter()
        for row in rows:
            self._chores.update(row)
            self._seen.update(
                row[start : start + length]
                for length in range(2, min(len(row), LONGEST) + 1)
                for start in range(len(row) - length + 1)
            )
        self._total = self._chores.total()
        self._beside: Counter[tuple[str, Shapes]] = Counter()  # how often any chore stood on a side of these
        for shapes, times in self._seen.items():
            for side, rest, _ in _ends(shapes):
                self._beside[side, rest] += times
                self._beside["either", tuple(sorted(rest))] += times
        self._tried = Counter((side, len(rest)) for side, rest in self._beside)

    def unexplained(self, orders: Mapping[Shapes, int], runs: int) -> Collection[Shapes]:
        """Pick those orders of one set of chores that chance does not explain.

        `orders` has the number of runs that took each, and `runs` is how many took any. Evidence is scaled
        from times to runs, since what one run does again proves nothing more.
        """
        if len(orders) > 1:
            times = sum(self._seen[order] for order in orders)
            chores = next(iter(orders))
            if self._tied(chores, times) == len(chores) or self._draws_its_ends(orders, runs / times):
                return orders
        return {order for order in orders if self._holds(order, orders[order] / self._seen[order])}

    def _holds(self, order: Shapes, weight: float) -> bool:
        if self._tied(order, self._seen[order]) >= max(2, len(order) / 2):
            return True
        return self._is_a_chain(order, weight) or self._draws_its_ends([order], weight)

    def _tied(self, chores: Shapes, times: int) -> int:
        """Count those of the chores that hardly occur but in these times together."""
        return sum(times * chores.count(each) >= _NEARLY_ALL * self._chores[each] for each in chores)

    def _is_a_chain(self, order: Shapes, weight: float) -> bool:
        """Whether each chore draws the next, as its follower or as a neighbour on either side."""
        spare = log(_RISK * self._chores[order[0]] / self._total)
        for one, other in pairwise(order):
            share = self._share(other, (one,))
            hits, trials = self._seen[one, other], self._beside["after", (one,)]
            either = _evidence(hits + self._seen[other, one], self._beside["either", (one,)], share)
            link = weight * max(_evidence(hits, trials, share), either) + log(share)
            if link < -log(_LINK_RISK):
                return False
            spare += link - log(2)  # it had two tries
        return spare >= 0

    def _draws_its_ends(self, orders: Collection[Shapes], weight: float) -> bool:
        """Whether each chore that came first or last is drawn by all the others. It shows in fewer runs."""
        met: Counter[tuple[str, Shapes, str]] = Counter()
        for order in orders:
            for side, rest, end in _ends(order):
                key = (side, rest, end) if len(orders) == 1 else ("either", tuple(sorted(rest)), end)
                met[key] += self._seen[order]
        total = needed = 0.0
        for (side, rest, end), hits in met.items():
            share = self._share(end, rest)
            evidence = weight * _evidence(hits, self._beside[side, rest], share)
            if evidence < -log(_LINK_RISK * share):
                return False
            total += evidence / 2  # each time has two ends
            needed = max(needed, log(self._tried[side, len(rest)] / (_RISK * share)))
        return total >= needed

    def _share(self, chore: str, done: Shapes) -> float:
        """Give a chore's share of those that are not yet done."""
        return self._chores[chore] / (self._total - sum(self._chores[each] for each in set(done) - {chore}))


def _ends(shapes: Shapes) -> Iterator[tuple[str, Shapes, str]]:
    yield "after", shapes[:-1], shapes[-1]
    yield "before", shapes[1:], shapes[0]


def _evidence(hits: int, trials: int, share: float) -> float:
    expected, observed = _MARGIN * share / (_MARGIN * share + 1 - share), hits / trials
    if observed <= expected:
        return 0
    misses = trials - hits
    return hits * log(observed / expected) + (misses and misses * log((1 - observed) / (1 - expected)))
