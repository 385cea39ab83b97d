"""Measure what a setting saved, by comparing later model calls with earlier ones that did the same work.

Calls are put into classes by what the setting does not change, so that longer runs, or more pauses, are not
taken for its effect. All are priced at one set of rates, so that another model or price is not either.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ingest.trace.pricing.names import usual_name
from ingest.trace.rates import FREE, Rates
from insights.replay.assumptions import LIFETIMES
from insights.replay.bills import Bill, Line
from insights.replay.changes import Changes

FEWEST_RUNS = 8  # on each side. Fewer say too little of how much runs differ
# The interval's half-width in standard errors. It is wider than 1.96 because people look after every run.
WIDTH = 2.8
DRIFT = 0.03  # a team's costs move by about this part with no change of setting, so no interval is narrower
_CLASSES_PER_DOUBLING = 2  # of the work so far
_FEW_TOKENS = 500  # calls that add fewer to the context are all alike

# Whether a subagent made the call, the pause before it, the work so far, and the size of its own work.
_Class = tuple[bool, int, int, int | str]
Work = dict[_Class, list[float]]  # a run's calls of each class: how many, and what their input cost
Table = NDArray[np.float64]  # calls and cost, by run and by class


class Measured(NamedTuple):
    """The part of the cost of input that was saved. Below 0, it is a loss."""

    share: float
    low: float
    high: float
    # Half of the interval, as a logarithm: with endless later runs, and now.
    least_reach: float
    reach: float


def usual_rates(bills: Sequence[Bill]) -> Rates:
    """Give the rates at which most dollars were spent."""
    spent: dict[Rates, float] = defaultdict(float)
    for bill in bills:
        for line in bill.lines:
            spent[line.rates] += line.usd
    return max(spent, key=spent.__getitem__, default=FREE)


def input_share(bills: Sequence[Bill]) -> float:
    """Give the part of these runs' spend that was for input."""
    lines = [line for bill in bills for line in bill.lines if line.counted]
    usd = sum(line.usd for line in lines)
    return max(1 - sum(line.output * line.rates.output for line in lines) / usd, DRIFT) if usd else 1


def work_of(bill: Bill, changes: Sequence[Changes], rates: Rates) -> Work:
    """Class a run's calls. What a compaction takes is a cost, and no work."""
    work: Work = defaultdict(lambda: [0.0, 0.0])
    compactions = {each.line: each for each in bill.compactions}
    rereads, cuts = 0.0, any(each.output_limit for each in changes)
    plain: dict[tuple[str, str | None], float] = {}  # the run's lowest price of input, by model and tier
    for line in bill.lines:
        plain[line.model, line.tier] = min(plain.get((line.model, line.tier), math.inf), line.rates.input)
    for index, line, done in _progress(bill, changes):
        pause = sum(line.pause > seconds for seconds in LIFETIMES.values())
        if line.counted:
            so_far = round(_CLASSES_PER_DOUBLING * math.log2(max(done, 1)))
            # A limit changes what a call adds. So does the model, which must then be the same.
            sums = work[bill.subagent, pause, so_far, usual_name(line.model) if cuts else _added(line)]
            if compaction := compactions.get(index):  # few logs bill the call that wrote the summary
                sums[1] += compaction.before * rates.cache_read + compaction.summary * rates.output
                rereads += max(compaction.rereads, 0)
            sums[0] += max(1 - rereads, 0)
            # Some models charge more on a long context, which a setting may avoid.
            surcharge = line.rates.input / lowest if (lowest := plain[line.model, line.tier]) else 1
            sums[1] += surcharge * _input_cost(line, rates, is_warm=not pause and not line.compacted)
            rereads = max(rereads - 1, 0)
    return dict(work)


def _progress(bill: Bill, changes: Sequence[Changes]) -> Iterator[tuple[int, Line, float]]:
    """Give each call of the conversation with the closest measure of its work that the changes leave alone.

    A cache's lifetime leaves the context's size alone; compacting leaves the tokens taken in so far; a
    smaller prefix, those beyond the prefix; and a limit on output only the number of calls.
    """
    cuts, trims = any(each.output_limit for each in changes), any(each.trim_prefix for each in changes)
    compacts = any(each.compact_at for each in changes)
    reread = {each.line: max(each.reread, 0) for each in bill.compactions}
    calls, taken_in = 0, -bill.prefix if trims else 0.0
    for index, line in enumerate(bill.lines):
        if not line.aside:
            calls += 1
            taken_in += -reread.get(index, 0) if line.compacted else line.context - line.kept
            yield index, line, calls if cuts else taken_in if compacts or trims else line.context


def _added(line: Line) -> int:
    """Class the tokens that a call adds, by powers of four. A first call's are prefix, and a summary none."""
    added = line.context - line.kept if line.kept and not line.compacted else 0
    return math.ceil(math.log(max(added / _FEW_TOKENS, 1), 4))


def _input_cost(line: Line, rates: Rates, is_warm: bool) -> float:
    """Price a call's input. Missing a warm cache is the provider's doing, so it counts as a read."""
    written = line.write_5m * rates.cache_write_5m + line.write_1h * rates.cache_write_1h
    unread, missed = line.context - line.read, max(line.kept - line.read, 0) if is_warm else 0
    paid = (line.input * rates.input + written) * (1 - missed / unread) if unread else 0
    return paid + (line.read + missed) * rates.cache_read


def table_of(runs: Sequence[Work]) -> Table:
    columns = {each: at for at, each in enumerate(dict.fromkeys(each for work in runs for each in work))}
    table = np.zeros((len(runs), len(columns), 2))
    for row, work in zip(table, runs, strict=True):
        row[[columns[each] for each in work]] = list(work.values())
    return np.ascontiguousarray(table.transpose(2, 0, 1))


def measure(table: Table, before: int) -> Measured | None:
    """Compare the calls of the later runs with those of the first `before`. None if too few runs tell.

    The error is the jackknife's, which leaves out one run at a time: a run's calls are not independent, and
    one run may cost as much as all the rest.
    """
    earlier, later = table[:, :before], table[:, before:]
    if min(before, later.shape[1]) < FEWEST_RUNS:
        return None
    all_earlier, all_later = earlier.sum(axis=1, keepdims=True), later.sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = float(log_ratio(all_earlier, all_later)[0])
        left_out = log_ratio(all_earlier - earlier, all_later), log_ratio(all_earlier, all_later - later)
        variances = [float(each.var()) * (len(each) - 1) for each in left_out]
    if not math.isfinite(ratio + sum(variances)):
        return None
    width = _width(variances, [_effective_runs(earlier), _effective_runs(later)])
    reach = math.hypot(width * math.sqrt(sum(variances)), DRIFT)
    share, low, high = (-math.expm1(min(each, 10)) for each in (ratio, ratio + reach, ratio - reach))
    return Measured(share, low, high, math.hypot(WIDTH * math.sqrt(variances[0]), DRIFT), reach)


def runs_to_show(share: float, measured: Measured, runs: int) -> int | None:
    """Estimate how many later runs in all would show a saving of this size. None if no number would."""
    room = math.log1p(-min(share, 0.99)) ** 2 - measured.least_reach**2
    if share <= 0 or room <= 0:
        return None
    return math.ceil(runs * (measured.reach**2 - measured.least_reach**2) / room)


def log_ratio(earlier: Table, later: Table) -> Table:
    """Divide the later cost by that at the earlier cost a call. A class that is new has saved nothing."""
    (calls, cost), (later_calls, later_cost) = earlier, later
    expected = np.where(calls > 0, later_calls * cost / calls, later_cost)
    ratios: Table = np.log(later_cost.sum(axis=1) / expected.sum(axis=1))
    return ratios


def _effective_runs(table: Table) -> float:
    """Count the runs of equal cost that would tell as much as these do."""
    costs = table[1].sum(axis=1)
    return float(costs.sum() ** 2 / (costs**2).sum())


def _width(variances: Sequence[float], runs: Sequence[float]) -> float:
    """Widen the interval where few runs hold most of the cost, as Welch's t-test does for small samples."""
    noise = sum(each**2 / max(count - 1, 1) for each, count in zip(variances, runs, strict=True))
    freedom = sum(variances) ** 2 / noise if noise else math.inf
    return WIDTH * (1 + (WIDTH**2 + 1) / (4 * freedom))
