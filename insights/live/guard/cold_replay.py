"""Where the hook would have warned of a cold start in a recorded run.

Claude Code's recap of an idle session renews the cache. The hook knows of that, and this replay does not.
"""

from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import astuple

from ingest.trace import Author, Kind, ModelCall, Outcome, Run, Step, Tokens
from ingest.trace.pricing import Prices, cost_of
from insights.live.guard.cold_start import AGENTS, has_expired, is_large
from insights.live.guard.cold_warning import is_command
from insights.live.logs.context import Context, Usage

VERSION = 1  # raise it when the hook warns elsewhere than before, or of other amounts


class ColdStart(NamedTuple):
    step: int
    resume_usd: float | None
    afresh_usd: float | None


def cold_starts(run: Run, prices: Prices) -> Iterator[ColdStart]:
    """Give the prompts that the hook would warn of if no amount were too small, one for each pause."""
    if run.agent not in AGENTS or run.parent_id:
        return
    calls = deque(
        Usage(call.model or "", call.at, astuple(call.tokens), call.tier or "", call.provider or "")
        for call in run.calls
        if call.at and call.tokens and not call.aside
    )
    context, told = Context(), 0.0
    for number, (before, step) in enumerate(pairwise(run.steps), 1):
        if step.at is None:
            continue
        while calls and calls[0].at < step.at:
            context.called(calls.popleft())
        if step.kind is Kind.COMPACTION and step.cleared is None:
            context.compacted(0)
        elif _is_typed(step, before) and has_expired(context, step.at) and is_large(context):
            if told != context.used_at:
                resuming, afresh = (
                    context.sending(step.at, each) for each in (context.tokens, context.prefix())
                )
                yield ColdStart(number, _cost(resuming, prices), _cost(afresh, prices))
            told = context.used_at


def _is_typed(step: Step, before: Step) -> bool:
    """Whether a step is a person's prompt. No hook hears of the reason that they gave to refuse a call."""
    is_persons = step.kind is Kind.PROMPT and step.author is Author.PERSON
    return is_persons and before.outcome is not Outcome.DECLINED and not is_command(step.text)


def _cost(call: Usage, prices: Prices) -> float | None:
    tokens = Tokens(*call.tokens)
    return cost_of(
        ModelCall("", call.model, call.at, tokens, call.provider or None, tier=call.tier or None), prices
    ).usd
