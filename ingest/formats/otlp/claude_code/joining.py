"""Join the spans and log events that tell of the same prompt, call or tool run."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import reduce

from msgspec.structs import replace

from ingest.formats.otlp.claude_code.events import Event, Sort
from ingest.trace import ModelCall, Outcome
from ingest.trace.twins import Traits, traits_of, twins


def order(event: Event) -> tuple[float, str]:
    return event.start or 0, event.key


class Related:
    """The events of one sort. It finds those that must be joined again when others are added."""

    def __init__(self) -> None:
        self._all: list[Event] = []
        self._by_link: dict[tuple[str, str], list[Event]] = defaultdict(list)
        self._seen: set[tuple[Hashable, bool, bool]] = set()  # looks, whether of a span, whether with an id
        self._by_looks = False  # some may be twins with no id in common

    def add(self, events: Sequence[Event]) -> list[Event]:
        """Give these events, and all earlier ones that they may be joined with or part from each other."""
        self._all += events
        for event in events:
            for link in _links(event):
                self._by_link[link].append(event)
            looks, is_span = _traits(event).looks, bool(event.span)
            self._seen.add((looks, is_span, bool(event.id)))
            others = (False,) if event.id else (False, True)
            self._by_looks |= any((looks, not is_span, has_id) in self._seen for has_id in others)
        return self._all if self._by_looks else self._linked(events)

    def _linked(self, events: Sequence[Event]) -> list[Event]:
        found: dict[str, Event] = {}
        links = {link for event in events for link in _links(event)}
        waiting = list(links)
        while waiting:
            for event in self._by_link[waiting.pop()]:
                found[event.key] = event
                waiting += (link for link in _links(event) if link not in links)
                links.update(_links(event))
        return list(found.values())


def _links(event: Event) -> Iterator[tuple[str, str]]:
    yield ("span", event.span) if event.span else ("log", _log_id(event))
    if event.id:
        yield "id", event.id


def _log_id(event: Event) -> str:
    return (event.sort is Sort.TOOL and event.id) or event.key


def once(events: Sequence[Event]) -> list[Event]:
    """Join the events of one sort that tell of the same thing. A log event says more than a span."""
    spans: dict[str, list[Event]] = defaultdict(list)
    logs: dict[str, list[Event]] = defaultdict(list)
    for event in sorted(events, key=order):
        if event.span:
            spans[event.span].append(event)
        else:
            logs[_log_id(event)].append(event)
    logged, traced = ([reduce(_joined, parts) for parts in each.values()] for each in (logs, spans))
    twin_of = twins(list(map(_traits, logged)), list(map(_traits, traced)))
    both = [_joined(event, traced[twin_of[n]]) if n in twin_of else event for n, event in enumerate(logged)]
    taken = set(twin_of.values())
    return [*both, *(event for n, event in enumerate(traced) if n not in taken)]


def _traits(event: Event) -> Traits:
    if event.sort is Sort.CALL:
        return traits_of(call_of(event))
    return Traits(event.id, event.tool or event.length)


def _joined(event: Event, other: Event) -> Event:
    lacking = {name: getattr(other, name) for name in Event.__struct_fields__ if getattr(event, name) is None}
    if other.outcome is Outcome.DECLINED:
        lacking["outcome"] = other.outcome
    return replace(event, **lacking)


def call_of(event: Event) -> ModelCall:
    call = ModelCall(event.key, event.model, event.start, event.tokens, recorded_cost=event.cost)
    return replace(call, tier=event.tier, aside=bool(event.aside), request=event.id, skill=event.skill)
