"""Replay a history, and sum what the changes save."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from operator import attrgetter

from insights.replay.assumptions import OBEYED
from insights.replay.bills import Bill
from insights.replay.changes import Avoided, Changes, Saving
from insights.replay.effects import effect_on
from insights.replay.history import History

LOW, HIGH = 0, 1


@dataclass
class Replayed:
    """A history under some changes, at one end of the range."""

    history: History
    end: int
    by_call: dict[int, Sequence[float]]  # for each run that the changes touch

    def by_run(self) -> dict[int, float]:
        """Give what they save in the period in each run that they touch there."""
        history, sums = self.history, {}
        for run, savings in self.by_call.items():
            bill, counted = history.bills[run], history.counted[run]
            if any(compress(savings, counted)):
                sums[run] = sum(compress(savings, counted))
                if bill.compactions:  # a summary call that is spared may be in no log, and so in no spend
                    sums[run] = min(sums[run], sum(line.usd for line in compress(bill.lines, counted)))
        return sums

    def usd(self) -> float:
        return sum(usd * self.history.weights.get(run, 1) for run, usd in self.by_run().items())

    def prevented(self, avoided: Sequence[Avoided]) -> float:
        """Give what rules save of wasted calls, at the cost that those have in this replay.

        In a sample, the runs that were drawn tell how much cheaper that is.
        """
        bills, wasted = self.history.bills, [each for each in avoided if not each.carry]
        drawn = [each for each in wasted if each.run in bills]
        left = sum(
            each.usd * _part_left(bills[each.run], self.by_call.get(each.run, ()), each) for each in drawn
        )
        whole = sum(each.usd for each in drawn)
        return OBEYED[self.end] * sum(each.usd for each in wasted) * (left / whole if whole else 1)


def replay(
    history: History, changes: Sequence[Changes], end: int, avoided: Sequence[Avoided] = ()
) -> Replayed:
    """Replay these changes, and leave out of the context what the `avoided` waste had carried."""
    by_call, shortened = {}, defaultdict(list)
    for each in avoided:
        if each.carry:
            shortened[each.run].append(
                Changes(shortened=tuple((step, OBEYED[end] * size) for step, size in each.carry))
            )
    for run, bill in history.bills.items():
        if own := [*changes, *shortened.get(run, ())]:
            effect = effect_on(bill, own, history.assumed[bill.agent][end])
            if effect.touches(bill):
                by_call[run] = history.savings(run, end, effect)
    return Replayed(history, end, by_call)


def saved_at(
    end: int, history: History, changes: Sequence[Changes], avoided: Sequence[Avoided] = ()
) -> float:
    """Give one figure of what settings and rules save together."""
    replayed = replay(history, changes, end, avoided)
    return replayed.usd() + replayed.prevented(avoided)


def saving_of(history: History, changes: Sequence[Changes]) -> Saving:
    """Replay these changes together."""
    return Saving.between(saved_at(end, history, changes) for end in (LOW, HIGH))


def _part_left(bill: Bill, savings: Sequence[float], avoided: Avoided) -> float:
    """Give the part of their real cost that the calls of some steps have in a replay."""
    step = attrgetter("step")
    start = max(bisect_left(bill.lines, avoided.first_step + 1, key=step) - 1, 0)
    stop = bisect_right(bill.lines, avoided.last_step, key=step)
    real = sum(line.usd for line in bill.lines[start:stop])
    # A call that a compaction is charged to would not have been any dearer to skip.
    saved = sum(max(usd, 0) for usd in savings[start:stop])
    return max(1 - saved / real, 0) if real else 1
