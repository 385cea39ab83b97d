"""Which spans of a trace are its model calls and tool runs, by how they are nested.

One call may be recorded by several libraries, one inside the other, and wrappers repeat their usage.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from ingest.formats.shared.spans.span import Role, Span
from ingest.formats.shared.spans.twins import absorb
from ingest.trace import Kind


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


def _report(below: _Beneath, above: _Beneath) -> None:
    # The shorter list joins the longer, or a deep trace would take quadratic time.
    shorter, above.calls = sorted((above.calls, below.calls), key=len)
    above.calls += shorter
    above.own_calls += below.own_calls
    above.latest = max(filter(None, (above.latest, below.latest)), key=lambda span: span.order, default=None)
    above.counted |= below.counted


def actions(spans: list[Span], is_repeat: Callable[[Span], bool]) -> tuple[list[Span], list[Total]]:
    """Find the model calls and tool runs, and the totals to share among the calls. It changes the spans.

    `is_repeat` is asked of a wrapper that has usage and no call beneath it. If not, that is a call itself.
    """
    found, totals = [], []
    beneath: dict[str | None, _Beneath] = defaultdict(_Beneath)
    for span in _children_first(spans):
        below = beneath.pop(span.id, _Beneath())
        first_to_count = bool(span.usage or span.cost) and not below.counted
        if span.role is Role.WRAPPER and first_to_count and not below.calls:
            first_to_count = not is_repeat(span)
            span.role = Role.MODEL if first_to_count else span.role
        if span.role is Role.TOOL:
            found.append(span)
            below.own_calls, below.latest = 0, None
        elif span.role is Role.MODEL and below.latest is None:
            found.append(span)
            below.calls.append(span)
            below.own_calls, below.latest = 1, span
        elif span.role is Role.MODEL and below.latest and below.own_calls == 1:
            absorb(below.latest, span)
        else:
            if below.latest and not below.latest.output:
                below.latest.output = [part for part in span.output if part.kind is Kind.REPLY]
            if first_to_count:
                totals.append(Total(span, below.calls))
                below.calls = []
        below.counted |= first_to_count
        _report(below, beneath[span.parent])
    return found, totals
