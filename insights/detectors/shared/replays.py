"""For the kinds that replay each run by itself, and report what a project's runs would save on the whole."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

from ingest.trace import Tokens
from insights.ledger.amounts import BilledCall
from insights.ledger.sizing import layout_of
from insights.replay.bills import Bill, bill_of
from insights.replay.changes import Changes
from insights.replay.history import History
from insights.replay.savings import LOW, replay
from insights.timeline.timeline import Timeline

_LATEST_SECONDS = 30 * 86_400


class Dated(Protocol):
    @property
    def at(self) -> float: ...


Signal = TypeVar("Signal", bound=Dated)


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


def periods(signals: Iterable[Signal]) -> Iterator[list[Signal]]:
    """Give the runs of the latest 30 days, and then all, so that an insight outlasts its fix."""
    every = list(signals)
    last = max(signal.at for signal in every)
    yield [signal for signal in every if signal.at > last - _LATEST_SECONDS]
    yield every
