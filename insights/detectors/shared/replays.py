"""For the kinds that replay each run by itself, and report what a project's runs would save on the whole."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar
from weakref import WeakKeyDictionary

from ingest.trace import Tokens
from ingest.trace.rates import Rates
from insights.ledger.amounts import BilledCall
from insights.ledger.sizing import layout_of
from insights.replay.bills import Bill, bill_of
from insights.replay.changes import Changes
from insights.replay.history import LATEST_DAYS, History
from insights.replay.savings import LOW, replay
from insights.timeline.timeline import Timeline

_LATEST_SECONDS = LATEST_DAYS * 86_400


class Dated(Protocol):
    @property
    def at(self) -> float: ...


Signal = TypeVar("Signal", bound=Dated)

_bills: WeakKeyDictionary[Timeline, tuple[Sequence[Rates | None], Bill]] = WeakKeyDictionary()


def bill_in(timeline: Timeline) -> Bill:
    """Make a timeline's bill at its present rates, once for all who ask."""
    if timeline not in _bills or _bills[timeline][0] is not timeline.rates:
        _bills[timeline] = timeline.rates, _bill_of(timeline)
    return _bills[timeline][1]


def _bill_of(timeline: Timeline) -> Bill:
    run = timeline.run
    billed = [
        BilledCall(call.tokens or Tokens(), rates)
        for call, rates in zip(run.calls, timeline.rates, strict=True)
    ]
    return bill_of(
        layout_of(timeline), run.agent, bool(run.parent_id), run.calls, billed, timeline.inherited_calls
    )


def low_savings(bill: Bill, changes: Iterable[Changes]) -> list[float]:
    """Give what each of these changes would surely save in one run."""
    history = History({0: bill})
    return [replay(history, [each], LOW).usd() for each in changes]


def in_latest_days(signals: Sequence[Signal]) -> list[Signal]:
    last = max(signal.at for signal in signals)
    return [signal for signal in signals if signal.at > last - _LATEST_SECONDS]


def periods(signals: Iterable[Signal]) -> Iterator[list[Signal]]:
    """Give the runs of the latest days, and then all, so that an insight outlasts its fix."""
    every = list(signals)
    yield in_latest_days(every)
    yield every
