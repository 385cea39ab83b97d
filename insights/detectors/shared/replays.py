"""For the kinds that replay each run by itself, and report what a project's runs would save on the whole."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from ingest.trace import Tokens
from insights.ledger.amounts import BilledCall
from insights.ledger.sizing import layout_of
from insights.replay.bills import Bill, bill_of
from insights.replay.changes import Changes
from insights.replay.history import LATEST_DAYS, History
from insights.replay.savings import LOW, replay
from insights.timeline.timeline import Timeline, remembered

_LATEST_SECONDS = LATEST_DAYS * 86_400


class Dated(Protocol):
    @property
    def at(self) -> float: ...


Signal = TypeVar("Signal", bound=Dated)


@remembered
def bill_in(timeline: Timeline) -> Bill:
    run = timeline.run
    billed = [
        BilledCall(call.tokens or Tokens(), rates)
        for call, rates in zip(run.calls, timeline.rates, strict=True)
    ]
    return bill_of(
        layout_of(timeline), run.agent, bool(run.parent_id), run.calls, billed, timeline.inherited_calls
    )


def low_saving(bill: Bill, changes: Changes) -> float:
    return replay(History({0: bill}), [changes], LOW).usd()


def in_latest_days(signals: Sequence[Signal]) -> list[Signal]:
    last = max(signal.at for signal in signals)
    return [signal for signal in signals if signal.at > last - _LATEST_SECONDS]


def periods(signals: Iterable[Signal]) -> Iterator[list[Signal]]:
    """Give the runs of the latest days, and then all, so that an insight outlasts its fix."""
    every = list(signals)
    yield in_latest_days(every)
    yield every
