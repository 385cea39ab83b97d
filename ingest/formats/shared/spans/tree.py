"""Which spans of a trace are its model calls and tool runs, each counted once.

One call may be recorded by several libraries, nested or side by side, and wrappers repeat their usage.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field

from msgspec.structs import replace

from ingest.formats.shared.spans.span import Role, Span
from ingest.trace import Kind

# Two libraries that record one call start and stop their clocks within this of each other.
_TWIN_SECONDS = 0.1
# How many earlier spans may be a span's twin. It bounds the work where very many start at once.
_TWIN_WINDOW = 32
_CALL_FACTS = (
    *("model", "provider", "response_id", "usage", "cost", "tier", "searches", "side_calls"),
    *("prompt", "prompts", "results", "output", "instructions"),
)


@dataclass
class Total:
    """A wrapper's usage or cost, which the calls beneath it do not state."""

    wrapper: Span
    calls: list[Span]


@dataclass
class _Beneath:
    calls: list[Span] = field(default_factory=list)  # not yet part of a total
    own_calls: int = 0  # those not inside a tool, whose calls are a subagent's
    latest: Span | None = None  # of the own calls
    counted: bool = False


def _children_first(spans: list[Span]) -> list[Span]:
    """Order spans so that each comes before its parent. Spans whose parents form a ring are given none."""
    by_id = {span.id: span for span in spans}
    seen: set[str] = set()
    order: list[Span] = []
    for span in spans:
        line = []
        link: Span | None = span
        while link and link.id not in seen:
            seen.add(link.id)
            line.append(link)
            link = by_id.get(link.parent or "")
        if link and any(link is member for member in line):
            line[-1].parent = None
        order += reversed(line)
    return order[::-1]


def _detail(span: Span) -> tuple[bool, bool]:
    return bool(span.requests), any(part.id for part in span.requests)


def _absorb(span: Span, other: Span) -> None:
    """Take from another record of the same call or run whatever this one lacks."""
    if _detail(other) > _detail(span):
        span.output = other.output
    # Only one of the two may know of the reasoning.
    if span.usage and other.usage and other.usage.output - other.reasoning == span.usage.output:
        span.usage = replace(span.usage, output=other.usage.output)
    for name in _CALL_FACTS:
        setattr(span, name, getattr(span, name) or getattr(other, name))
    if span.ran and other.ran:
        span.ran.id = span.ran.id or other.ran.id
        span.ran.failed |= other.ran.failed
        span.ran.result = span.ran.result or other.ran.result
        span.ran.arguments = other.ran.arguments if span.ran.arguments is None else span.ran.arguments


def _agree(one: object, other: object) -> bool:
    return not one or not other or one == other


def _output_sizes(span: Span) -> set[int]:
    """Give the count of output with the reasoning and without, since libraries differ in that."""
    return {span.usage.output, span.usage.output - span.reasoning} - {0} if span.usage else set()


def _are_twins(earlier: Span, span: Span) -> bool:
    if earlier.role is not span.role:
        return False
    at_once = max(abs(earlier.start - span.start), abs(earlier.end - span.end)) <= _TWIN_SECONDS
    by_two_libraries = at_once and earlier.scope != span.scope
    if earlier.ran and span.ran:
        alike = earlier.ran.tool == span.ran.tool and _agree(earlier.ran.id, span.ran.id)
        nested = earlier.id == span.parent or earlier.parent == span.id
        return alike and (nested or (by_two_libraries and _agree(earlier.ran.arguments, span.ran.arguments)))
    sizes, others = _output_sizes(earlier), _output_sizes(span)
    if sizes and others and not sizes & others:
        return False
    # Local servers and relays use a response id again, also for calls that run at once.
    if span.response_id and earlier.response_id:
        alike = earlier.scope != span.scope or all(
            _agree(getattr(earlier, name), getattr(span, name)) for name in ("prompt", "usage", "output")
        )
        return alike and span.response_id == earlier.response_id and span.start < earlier.end
    shorter, longer = sorted((earlier.model or "", span.model or ""), key=len)
    return by_two_libraries and shorter in longer


def _without_twins(spans: list[Span]) -> list[Span]:
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: span.order):
        if twin := next((earlier for earlier in kept[-_TWIN_WINDOW:] if _are_twins(earlier, span)), None):
            _absorb(twin, span)
        else:
            kept.append(span)
    return kept


def _spans_a_call(wrapper: Span, starts: list[float]) -> bool:
    """Where the spans between them are lost, only time shows that a wrapper's usage is a call's."""
    return bisect_right(starts, wrapper.end) > bisect_left(starts, wrapper.start)


def _report(below: _Beneath, above: _Beneath) -> None:
    # The shorter list joins the longer, or a deep trace would take quadratic time.
    shorter, above.calls = sorted((above.calls, below.calls), key=len)
    above.calls += shorter
    above.own_calls += below.own_calls
    above.latest = max(filter(None, (above.latest, below.latest)), key=lambda span: span.order, default=None)
    above.counted |= below.counted


def actions(spans: list[Span]) -> tuple[list[Span], list[Total]]:
    """The model calls and tool runs by start time, and the totals to share among the calls."""
    found, totals = [], []
    ids = {span.id for span in spans}
    starts = [span.start for span in spans if span.role is Role.MODEL]
    links_lost = any(span.parent and span.parent not in ids for span in spans)
    beneath: dict[str | None, _Beneath] = defaultdict(_Beneath)
    for span in _children_first(spans):
        below = beneath.pop(span.id, _Beneath())
        first_to_count = bool(span.usage or span.cost) and not below.counted
        if span.role is Role.WRAPPER and first_to_count and not below.calls:
            first_to_count = not (links_lost and _spans_a_call(span, starts))
            span.role = Role.MODEL if first_to_count else span.role
        if span.role is Role.TOOL:
            found.append(span)
            below.own_calls, below.latest = 0, None
        elif span.role is Role.MODEL and below.latest is None:
            found.append(span)
            below.calls.append(span)
            below.own_calls, below.latest = 1, span
        elif span.role is Role.MODEL and below.latest and below.own_calls == 1:
            _absorb(below.latest, span)
        else:
            if below.latest and not below.latest.output:
                below.latest.output = [part for part in span.output if part.kind is Kind.REPLY]
            if first_to_count:
                totals.append(Total(span, below.calls))
                below.calls = []
        below.counted |= first_to_count
        _report(below, beneath[span.parent])
    return _without_twins(found), totals
