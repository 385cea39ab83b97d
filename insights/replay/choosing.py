"""Choose among the values of a setting, and tell whether a problem has stopped."""

from bisect import bisect_right
from collections.abc import Sequence
from math import lgamma, log

from insights.replay.changes import Changes
from insights.replay.history import History
from insights.replay.savings import LOW, Replayed, replay

# Every setting costs something other than money, so a gentler value wins if it saves this part of the most.
NEARLY_AS_MUCH = 0.8
_CHANCE = 0.05
_QUIET_SECONDS = 3 * 86_400  # the runs of a day or two are often all of one sort


def gentlest(history: History, values: Sequence[Changes]) -> int | None:
    """Give the index of the first value that saves nearly as much as the best. None if none saves now."""
    replays = [replay(history, [changes], LOW) for changes in values]
    lows = [each.usd() for each in replays]
    if (most := max(lows, default=0)) <= 0:
        return None
    good = (index for index, low in enumerate(lows) if low >= NEARLY_AS_MUCH * most)
    return next((index for index in good if not _is_in_force(replays[index], values[index])), None)


def _is_in_force(replayed: Replayed, changes: Changes) -> bool:
    """Whether the latest runs are as if they had the setting, since it no longer touches them."""
    touched = replayed.by_run()
    bills = replayed.history.bills.items()
    return has_stopped([(bill.lines[-1].at, run in touched) for run, bill in bills if changes.are_for(bill)])


def has_stopped(runs: Sequence[tuple[float, bool]]) -> bool:
    """Whether so many runs have come since the last with a problem that chance does not explain it.

    Each run is given as its time and whether it had the problem.
    """
    return has_stopped_among(sorted(at for at, _ in runs), [at for at, hit in runs if hit])


def has_stopped_among(times: Sequence[float], hits: Sequence[float]) -> bool:
    """Tell the same from the times of all runs, in order, and of those that had the problem."""
    if not hits:
        return True
    if times[-1] - max(hits) < _QUIET_SECONDS:
        return False
    until_last = bisect_right(times, max(hits))
    return _log_choices(until_last, len(hits)) - _log_choices(len(times), len(hits)) < log(_CHANCE)


def _log_choices(among: int, chosen: int) -> float:
    return lgamma(among + 1) - lgamma(chosen + 1) - lgamma(among - chosen + 1)
