"""The real runs, and how a prediction of them is scored."""

from collections.abc import Sequence
from random import Random
from statistics import fmean, median
from typing import NamedTuple

from ingest import store
from ingest.models import Run
from insights.ledger.segments import Layout
from insights.pipeline.histories import history_of
from insights.pipeline.layouts import laid_out, timeline_of
from insights.replay.bills import Bill
from insights.timeline.timeline import Timeline

HELD_OUT = "traces"  # the runs of no team, which the usual figures of a compaction are not taken from
RUNS_IN_A_SUM, SUMS = 10, 1000
_CENT = 0.01  # ranges are shown no finer


class Sample(NamedTuple):
    group: str  # a team, or `HELD_OUT`
    bill: Bill
    timeline: Timeline
    layout: Layout


class Trial(NamedTuple):
    """What some calls really cost, and the two ends of what replay predicted."""

    real: float
    ends: tuple[float, float]

    def holds(self):
        return min(self.ends) - _CENT <= self.real <= max(self.ends) + _CENT

    def error(self):
        return fmean(self.ends) / self.real - 1


def load():
    samples = []
    for row in Run.objects.filter(cost_usd__gt=0).order_by("started_at", "key"):
        group = row.file.split("/")[1].replace("+", "/") if row.file.startswith("teams/") else HELD_OUT
        timeline = timeline_of(store.load(row))
        for bill in history_of(Run.objects.filter(id=row.id)).bills.values():
            samples.append(Sample(group, bill, timeline, laid_out(row, timeline).layout))
    return samples


def groups(samples):
    return sorted({sample.group for sample in samples})


def others(samples, sample):
    """Give the bills that a run's assumptions come from: those of its team and agent, but for its own."""
    alike = (each for each in samples if (each.group, each.bill.agent) == (sample.group, sample.bill.agent))
    return [each.bill for each in alike if each is not sample]


def together(trials: Sequence[Trial]):
    low, high = map(sum, zip(*(each.ends for each in trials), strict=True))
    return Trial(sum(each.real for each in trials), (low, high))


def score(name, runs: Sequence[Trial]):
    """Print how single runs were predicted, then sums of runs drawn with replacement, then all of them."""
    if not runs:
        return
    draw, whole = Random(0), together(runs)
    sums = [together(draw.choices(runs, k=RUNS_IN_A_SUM)) for _ in range(SUMS)]
    scores = (
        f"{label} off by {median(abs(each.error()) for each in trials):.1%}, "
        f"{fmean(each.holds() for each in trials):.0%} in range"
        for label, trials in ((f"{len(runs)} runs", runs), (f"sums of {RUNS_IN_A_SUM}", sums))
    )
    print(
        f"  {name:<14}{'; '.join(scores)}; "
        f"all ${whole.real:.2f}, predicted ${min(whole.ends):.2f} to ${max(whole.ends):.2f}"
    )
