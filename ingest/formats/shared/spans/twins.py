"""Count once a call or a tool run that several libraries recorded side by side."""

from collections.abc import Sequence

from msgspec.structs import replace

from ingest.formats.shared.spans.span import Span

# Two libraries that record one call start and stop their clocks within this of each other.
_TWIN_SECONDS = 0.1
# How many earlier spans may be a span's twin. It bounds the work where very many start at once.
_TWIN_WINDOW = 32
_CALL_FACTS = (
    *("model", "provider", "response_id", "usage", "cost", "tier", "searches", "side_calls"),
    *("prompt", "prompts", "results", "output", "instructions"),
)


def _detail(span: Span) -> tuple[bool, bool]:
    return bool(span.requests), any(part.id for part in span.requests)


def absorb(span: Span, other: Span) -> None:
    """Take from another record of the same call or run whatever this one lacks."""
    if _detail(other) > _detail(span):
        span.output = other.output
    # Only one of the two may know of the reasoning.
    if span.usage and other.usage and other.usage.output - other.reasoning == span.usage.output:
        span.usage = replace(span.usage, output=other.usage.output)
    for name in _CALL_FACTS:
        setattr(span, name, getattr(span, name) or getattr(other, name))
    if span.ran and other.ran:
        span.ran = replace(
            span.ran,
            id=span.ran.id or other.ran.id,
            failed=span.ran.failed or other.ran.failed,
            result=span.ran.result or other.ran.result,
            arguments=other.ran.arguments if span.ran.arguments is None else span.ran.arguments,
        )


def _agree(one: object, other: object) -> bool:
    return not one or not other or one == other


def _output_sizes(span: Span) -> set[int]:
    """Give the count of output with the reasoning and without, since libraries differ in that."""
    return {span.usage.output, span.usage.output - span.reasoning} - {0} if span.usage else set()


def _are_twins(earlier: Span, span: Span) -> bool:
    if earlier.role is not span.role:
        return False
    at_once = span.start - earlier.start <= _TWIN_SECONDS and abs(earlier.end - span.end) <= _TWIN_SECONDS
    by_two_libraries = at_once and earlier.scope != span.scope
    if earlier.ran and span.ran:
        alike = earlier.ran.tool == span.ran.tool and _agree(earlier.ran.id, span.ran.id)
        nested = earlier.id == span.parent or earlier.parent == span.id
        return alike and (nested or (by_two_libraries and _agree(earlier.ran.arguments, span.ran.arguments)))
    if not by_two_libraries and span.start >= earlier.end:
        return False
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


class WithoutTwins:
    """A list of spans by start time, in which each twin is joined to the span before it."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        # For each span that was given: its place in `spans` and, if it is a twin, what was there before.
        self._places: list[tuple[int, Span | None]] = []

    def redo(self, given: Sequence[Span], same: int) -> int:
        """Take a list that has changed after its first `same` spans. Gives how many of `spans` have not."""
        unchanged = len(self.spans)
        while len(self._places) > same:
            place, before = self._places.pop()
            self.spans[place : place + 1] = [before] if before else []
            unchanged = min(unchanged, place)
        return min([unchanged, *map(self._add, given[same:])])

    def _add(self, span: Span) -> int:
        end = len(self.spans)
        for place in range(max(0, end - _TWIN_WINDOW), end):
            if _are_twins(earlier := self.spans[place], span):
                self._places.append((place, earlier))
                self.spans[place] = replace(earlier)
                absorb(self.spans[place], span)
                return place
        self._places.append((end, None))
        self.spans.append(span)
        return end
