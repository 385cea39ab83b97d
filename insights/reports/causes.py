"""Why the bill changed, as people read it in a report and on the Spend page."""

from typing import NamedTuple

from insights.queries.change.causes import Cause
from insights.queries.change.explanation import SpendChange
from insights.queries.change.wording import in_cents, name_of, signed
from insights.text.amounts import money

_MEANINGS = {
    Cause.RUNS: "Conversations with an agent, a subagent’s too.",
    Cause.CALLS: "Requests to a model in each conversation.",
    Cause.CONTEXT: "Tokens that each call reads and writes. It reads the whole conversation so far.",
    Cause.CACHE: "The surcharge for sending a conversation again once its cache is gone.",
    Cause.MODELS: "The mix and price of models: what the same tokens cost, with fees.",
    Cause.PENDING: "Runs that are waiting to be analysed, or were set aside.",
}


class WordedCause(NamedTuple):
    """The bar is in percent of its column."""

    name: str
    meaning: str
    detail: str
    amount: str
    rose: bool
    bar_start: str
    bar: str


class WordedChange(NamedTuple):
    summary: str
    totals: str
    causes: list[WordedCause]
    total: str
    zero: str  # where the bars begin
    notes: list[str]


def worded_change(change: SpendChange) -> WordedChange:
    parts, before, after = change["parts"], change["previous_usd"], change["cost_usd"]
    cents = in_cents([part["usd"] for part in parts], before, after)
    lowest, highest = min(0, *cents), max(0, *cents)

    def percent(amount: int) -> str:
        return f"{100 * amount / (highest - lowest or 1):.1f}"

    causes = [
        WordedCause(
            name=name_of(Cause(part["cause"]), each).capitalize(),
            meaning=_MEANINGS[Cause(part["cause"])],
            detail=part["detail"],
            amount=signed(each),
            rose=each > 0,
            bar_start=percent(min(each, 0) - lowest),
            bar=percent(abs(each)),
        )
        for part, each in zip(parts, cents, strict=True)
        if each or before  # with nothing to compare with, most causes say nothing
    ]
    totals = f"{money(after)}, against {money(before)}"
    return WordedChange(
        change["summary"], totals, causes, signed(sum(cents)), percent(-lowest), change["notes"]
    )
