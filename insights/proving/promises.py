"""What an insight's settings were predicted to save, kept until someone marks it as fixed."""

from collections.abc import Sequence

from msgspec import Struct

from insights.detectors.levers import Lever
from insights.proving.force import keeps_to, largest_prefix, start_of
from insights.replay.bills import Bill
from insights.replay.changes import Changes, Saving
from insights.replay.history import History

_MOST = 4  # to keep. The settings that were installed may be a few offers old when they are marked
_QUIET_RUNS = 3  # that must not break a setting, for it to be taken as perhaps installed
_LATEST_RUNS = 30  # that tell the size of the prefix


class Promise(Struct, frozen=True):
    levers: tuple[Lever, ...]
    # The saving, as a part of the spend of the runs that the levers are for.
    low: float
    high: float
    largest_prefixes: tuple[int, ...]  # for each lever, of a run that has it; 0 unless it trims the prefix

    @property
    def changes(self) -> list[Changes]:
        return [lever.changes for lever in self.levers]

    def is_for(self, bill: Bill) -> bool:
        return any(lever.changes.are_for(bill) for lever in self.levers)

    def signs(self, bills: Sequence[Bill]) -> list[list[bool | None]]:
        """For each lever, tell whether each of these runs keeps to it."""
        pairs = zip(self.changes, self.largest_prefixes, strict=True)
        return [[keeps_to(bill, changes, prefix) for bill in bills] for changes, prefix in pairs]

    def start_in(self, bills: Sequence[Bill]) -> int | None:
        """Give the index of the first run that had any of the levers, if the runs show one."""
        return min((at for signs in self.signs(bills) if (at := start_of(signs)) is not None), default=None)

    def may_be_on(self, bills: Sequence[Bill]) -> bool:
        """Whether it may have been installed. If not, and it is no longer offered, it just ceased to pay."""
        latest = [bill for bill in bills if self.is_for(bill)][-_QUIET_RUNS:]
        return any(False not in signs for signs in self.signs(latest)) or self.start_in(bills) is not None


def with_offer(
    earlier: Sequence[Promise], levers: tuple[Lever, ...], saving: Saving | None, history: History
) -> list[Promise]:
    """Put an offer first. The same offer as before keeps its figures if runs have begun to follow it."""
    bills = list(history.bills.values())
    if not (levers and saving):
        return [each for each in earlier if each.may_be_on(bills)]
    changes = [lever.changes for lever in levers]
    same = next((each for each in earlier if each.changes == changes), None)
    if same is None or same.start_in(bills) is None:
        theirs = {run: bill for run, bill in history.bills.items() if any(c.are_for(bill) for c in changes)}
        spend = sum(
            history.weights.get(run, 1) * sum(line.usd for line in bill.lines if history.counts(line))
            for run, bill in theirs.items()
        )
        low, high = (round(usd / spend, 4) if spend else 0 for usd in saving)
        latest = list(theirs.values())[-_LATEST_RUNS:]
        same = Promise(levers, low, high, tuple(largest_prefix(latest, each) for each in changes))
    return [same, *(each for each in earlier if each.changes != changes)][:_MOST]
