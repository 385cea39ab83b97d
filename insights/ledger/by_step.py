"""A run's profile, summed by step and source, as its page shows it. It holds no text."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from msgspec import Struct

from insights.ledger.profile import Profile
from insights.ledger.segments import THINKING, Source

if TYPE_CHECKING:
    Floats = array[float]
else:
    Floats = array  # before Python 3.12 it takes no parameter, and msgspec reads these types


class Columns(Struct):
    """What each step brought to one source. The last place holds what belongs to no step."""

    size: Floats  # in tokens
    calls: Floats  # that sent it
    usd: Floats
    tokens: Floats
    estimated: Floats


class ByStep(Struct):
    steps: int
    columns: dict[Source, Columns]
    thinking: Floats  # the tokens of it in each step's output

    # These go by model call.
    copied_calls: frozenset[int]
    call_usd: Floats
    contexts: Floats  # a call beside the conversation has none
    stacks: dict[Source, Floats]  # the tokens of each source in the context


def by_step(profile: Profile) -> ByStep:
    layout = profile.layout
    steps = 1 + max(
        (each.step for each in (*layout.context, *layout.apart) if each.step is not None), default=-1
    )
    call_usd, contexts = array("d", (call.amount.usd for call in profile.calls)), _zeros(len(profile.calls))
    for send in layout.sends:
        contexts[send.call] = send.tokens
    thinking = _zeros(steps + 1)
    for each in layout.apart:
        if each.origin.part == THINKING:
            thinking[steps if each.step is None else each.step] += each.tokens
    columns = _columns(profile, steps, call_usd, contexts)
    return ByStep(
        steps, columns, thinking, frozenset(profile.inherited), call_usd, contexts, _stacks(profile)
    )


def _columns(profile: Profile, steps: int, call_usd: Floats, contexts: Floats) -> dict[Source, Columns]:
    columns: dict[Source, Columns] = defaultdict(
        lambda: Columns(*(_zeros(steps + 1) for _ in Columns.__struct_fields__))
    )
    for _, each, tokens, usd in profile.places(lambda call: None):
        column, at = columns[each.origin.source], steps if each.step is None else each.step
        column.usd[at] += usd
        column.tokens[at] += tokens

    # Where dollars are shown, an estimate that has no price is no part of them.
    in_dollars = any(call_usd)
    paid = [bool(call.tokens.total) for call in profile.calls]
    estimated = [
        is_paid and profile.is_estimated(call) and bool(call_usd[call]) == in_dollars
        for call, is_paid in enumerate(paid)
    ]
    sent_before, estimated_before = (_sends_before(marked, contexts) for marked in (paid, estimated))
    for each in profile.layout.context:
        column, at = columns[each.origin.source], steps if each.step is None else each.step
        after = each.last + 1
        column.size[at] += each.tokens
        column.calls[at] = max(column.calls[at], sent_before[after] - sent_before[each.first])
        column.estimated[at] += each.tokens * (estimated_before[after] - estimated_before[each.first])
    for each in profile.layout.apart:
        column, at = columns[each.origin.source], steps if each.step is None else each.step
        column.size[at] += each.tokens
        column.estimated[at] += each.tokens * estimated[each.first]
    return dict(columns)


def _sends_before(marked: Iterable[bool], contexts: Sequence[float]) -> list[int]:
    """Count, up to each call, the marked ones that sent the context."""
    sends = (bool(is_marked and context) for is_marked, context in zip(marked, contexts, strict=True))
    return list(accumulate(sends, initial=0))


def _stacks(profile: Profile) -> dict[Source, Floats]:
    changes: dict[Source, Floats] = defaultdict(lambda: _zeros(len(profile.calls) + 1))
    for segment in profile.layout.context:
        change = changes[segment.origin.source]
        change[segment.first] += segment.tokens
        change[segment.last + 1] -= segment.tokens
    return {source: array("d", accumulate(change)) for source, change in changes.items()}


def _zeros(count: int) -> Floats:
    return array("d", [0]) * count
