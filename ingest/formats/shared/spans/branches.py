"""A trace's tree as it grows. New spans can change only their own branches, so only those are judged again.

A branch is a span with all beneath it. It begins below the spans that only group others, as an agent's does.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from operator import attrgetter

from msgspec.structs import replace

from ingest.formats.shared.spans.span import Role, Span
from ingest.formats.shared.spans.tree import Total, actions
from ingest.trace.comparing import common_start

_order = attrgetter("order")


class Branches:
    """What `tree.actions` makes of all the spans that were added."""

    def __init__(self) -> None:
        self.spans: dict[str, Span] = {}  # as they came
        self.actions: list[Span] = []  # by start time
        self.totals: dict[str, Total] = {}  # by their wrapper's id
        self._children: dict[str | None, list[Span]] = defaultdict(list)
        self._lost: set[str] = set()  # the ids of parents that have not come
        self._counted: set[str | None] = set()  # those of spans above a call that states its usage
        self._starts: list[float] = []  # of the model spans, in order
        self._repeats: dict[str, bool] = {}  # what `_is_repeat` said of each wrapper
        self._reasoning_apart: set[tuple[str | None, str | None]] = set()  # libraries, each with a model

    def add(self, spans: Collection[Span]) -> int:
        """Add spans with new ids. Gives how many of the first `actions` are as they were."""
        changed = self._link(spans)
        self._starts += (span.start for span in spans if span.role is Role.MODEL)
        self._starts.sort()
        asked = ((self.spans[each], was) for each, was in self._repeats.items())
        changed += [wrapper for wrapper, was in asked if self._is_repeat(wrapper) != was]
        apart = {(span.scope, span.model) for span in spans if span.reasoning_apart} - self._reasoning_apart
        self._reasoning_apart |= apart
        tops = None if apart else self._tops([*spans, *changed])
        return self._judge(self.spans if tops is None else self._beneath([*tops, *changed]))

    def _link(self, spans: Collection[Span]) -> list[Span]:
        """Put spans into the tree. Gives the earlier wrappers whose usage now proves to be a repeat."""
        for span in spans:
            self.spans[span.id] = span
            self._children[span.parent].append(span)
            self._lost.discard(span.id)
        self._lost.update(span.parent for span in spans if span.parent and span.parent not in self.spans)
        repeating: list[Span] = []
        for span in spans:
            if span.id in self._counted or (span.role is Role.MODEL and (span.usage or span.cost)):
                repeating += self._count_above(span)
        new = {span.id for span in spans}
        return [span for span in repeating if span.id not in new]

    def _count_above(self, span: Span) -> Iterator[Span]:
        while span.parent not in self._counted:
            self._counted.add(span.parent)
            if span.parent not in self.spans:
                return
            span = self.spans[span.parent]
            if span.usage or span.cost:
                yield span

    def _only_groups(self, span: Span) -> bool:
        """Tell whether a span makes no difference to those beneath it."""
        has_own_usage = (span.usage or span.cost) and span.id not in self._counted
        return span.role in (Role.WRAPPER, Role.PLAIN) and not (has_own_usage or span.output)

    def _tops(self, changed: Iterable[Span]) -> list[Span] | None:
        """Find the first spans of the branches that these are in. Gives None if parents form a ring."""
        tops: dict[str, Span | None] = {}  # for each span that was passed
        for span in changed:
            line: dict[str, Span] = {}
            link: Span | None = span
            while link and link.id not in tops:
                if link.id in line:
                    return None
                line[link.id] = link
                link = None if link.parent is None else self.spans.get(link.parent)
            top = tops[link.id] if link else None
            for each in reversed(line.values()):
                top = tops[each.id] = top or (None if self._only_groups(each) else each)
        return list(filter(None, tops.values()))

    def _beneath(self, tops: list[Span]) -> dict[str, Span]:
        """Give these spans and all beneath them."""
        found: dict[str, Span] = {}
        while tops:
            if (span := tops.pop()).id not in found:
                found[span.id] = span
                tops += self._children.get(span.id, ())
        return found

    def _judge(self, spans: dict[str, Span]) -> int:
        """Replace what was known of these spans, which are whole branches."""
        for each in spans:
            self.totals.pop(each, None)
            self._repeats.pop(each, None)
        copies = sorted(map(self._copy, spans.values()), key=_order)
        found, totals = actions(copies, lambda span: self._repeats.setdefault(span.id, self._is_repeat(span)))
        self.totals.update((total.wrapper.id, total) for total in totals)
        first = bisect_left(self.actions, copies[0].order, key=_order) if copies else len(self.actions)
        before = self.actions[first:]
        after = sorted([*(span for span in before if span.id not in spans), *found], key=_order)
        self.actions[first:] = after
        return first + common_start(before, after)

    def _copy(self, span: Span) -> Span:
        """Where one span shows that its library counts a model's reasoning apart, add it in others too."""
        if span.usage and span.reasoning_apart is None and (span.scope, span.model) in self._reasoning_apart:
            return replace(span, usage=replace(span.usage, output=span.usage.output + span.reasoning))
        return replace(span)

    def _is_repeat(self, wrapper: Span) -> bool:
        """Where the spans between them are lost, only time shows that a wrapper's usage is a call's."""
        starts = self._starts
        return bool(self._lost) and bisect_right(starts, wrapper.end) > bisect_left(starts, wrapper.start)
