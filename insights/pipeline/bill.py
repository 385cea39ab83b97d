"""Load what the ledger needs of a run, from the narrow rows, which outlive the text."""

from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from ingest.models import ModelCall, Step
from ingest.store import load_calls
from ingest.trace import Kind, Tokens
from ingest.trace.pricing import Prices, cost_of
from insights.ledger.ledger import BilledCall, BilledStep


class Bill(NamedTuple):
    calls: list[BilledCall]
    steps: list[BilledStep]
    times: list[float | None]  # of each step
    estimated: bool
    priced: bool  # every call has a price, so no dollars means free and not unknown


def bill_of(run_id: int, prices: Prices) -> Bill:
    rows = Step.objects.filter(run=run_id).order_by("number")
    steps, times = [], []
    # For a source with no usage: all text since the last compaction goes in, and a call's own comes out.
    sent: dict[int, int] = {}
    written: Counter[int] = Counter()
    context = 0
    for kind, issuer, at, text, result in rows.values_list(
        "kind", "call", "at", "text_tokens", "result_tokens"
    ):
        steps.append(BilledStep(kind, issuer, result or 0))
        times.append(at)
        if issuer is not None:
            sent.setdefault(issuer, context)
            written[issuer] += text
        context = (0 if kind == Kind.COMPACTION else context) + text + (result or 0)

    inherited = set(ModelCall.objects.filter(run=run_id, inherited=True).values_list("number", flat=True))
    calls, estimated = [], False
    for number, call in enumerate(load_calls(run_id)):
        tokens = call.tokens or Tokens(input=sent.get(number, 0), output=written[number])
        estimated |= call.estimated or call.tokens is None
        if number in inherited:
            calls.append(BilledCall(Tokens(), None))
            continue
        if call.tokens is None and call.recorded_cost:
            cost = cost_of(replace(call, tokens=tokens), Prices(listed=prices.listed))
        else:
            cost = cost_of(call, prices)
        calls.append(BilledCall(tokens, cost.rates, cost.fees))
    paid = [call for call in calls if call.tokens.total]
    return Bill(calls, steps, times, estimated, bool(paid) and all(call.rates for call in paid))
