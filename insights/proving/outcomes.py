"""What became of a promise: whether its settings are in force, and what they saved."""

from collections.abc import Sequence

from msgspec import Struct

from insights.proving.force import Force, force_of
from insights.proving.promises import Promise
from insights.replay.bills import Bill


class Check(Struct, frozen=True):
    """One setting in the latest runs that could show it."""

    title: str
    force: Force
    runs: int
    kept: int


class Share(Struct, frozen=True):
    """A saving, as a part of what the runs would have cost without it, and its interval."""

    share: float
    low: float
    high: float


class Outcome(Struct, frozen=True):
    promise: Promise
    checks: tuple[Check, ...]
    runs_before: int
    runs_after: int
    measured: Share | None  # none while there are too few runs
    runs_needed: int | None  # more later runs, to show a saving of the promised size; none if no number would

    @property
    def force(self) -> Force:
        """One setting that is not in force decides. One that few runs can show does not."""
        forces = {check.force for check in self.checks}
        return next((each for each in (Force.NOT_IN_FORCE, Force.IN_FORCE) if each in forces), Force.UNKNOWN)

    @property
    def worked(self) -> bool:
        return self.force is Force.IN_FORCE and self.measured is not None and self.measured.low > 0

    @property
    def fell_short(self) -> bool:
        """Whether no saving is shown, and half of the least that was promised is ruled out."""
        measured = self.measured if self.force is Force.IN_FORCE else None
        return measured is not None and measured.low <= 0 and measured.high < self.promise.low / 2


def outcome_of(promise: Promise, before: Sequence[Bill], after: Sequence[Bill]) -> Outcome:
    """Judge the runs that a promise is for, oldest first.

    All later runs are measured, and not only those that keep to it: they would be the cheap ones anyway.
    """
    from insights.proving import costs  # it imports numpy

    checks = []
    for lever, *signs in zip(promise.levers, promise.signs(before), promise.signs(after), strict=True):
        earlier, later = ([sign for sign in each if sign is not None] for each in signs)
        force, latest = force_of(earlier, later)
        checks.append(Check(lever.title, force, len(latest), sum(latest)))
    if len(before) < costs.FEWEST_RUNS:
        return Outcome(promise, tuple(checks), len(before), len(after), None, None)

    rates = costs.usual_rates(before)
    old, new = (
        [w for b in runs if (w := costs.work_of(b, promise.changes, rates))] for runs in (before, after)
    )
    if (measured := costs.measure(costs.table_of(old + new), len(old))) is None:
        fewest = max(costs.FEWEST_RUNS - len(new), 1) if len(old) >= costs.FEWEST_RUNS else None
        return Outcome(promise, tuple(checks), len(before), len(after), None, fewest)
    of_input = costs.input_share(after)
    share = Share(*(_of_all(each, of_input) for each in measured[:3]))
    runs = costs.runs_to_show((promise.low + promise.high) / 2 / of_input, measured, len(new))
    # If that many have not shown it, the saving is smaller, and takes about as many again.
    needed = runs and (runs - len(new) if runs > len(new) else len(new))
    return Outcome(promise, tuple(checks), len(before), len(after), share, needed)


def _of_all(saved: float, of_input: float) -> float:
    """Turn a part of what input would have cost into a part of what input and output would have."""
    return round(of_input * saved / (1 - saved + of_input * saved), 4)
