"""Build a session's run from its spans and log events.

Subagents stay in it, since older versions do not say whose a call was. Their results are left out: agents
that work side by side read the same files, and that is no loop.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

import msgspec
from msgspec.structs import replace

from ingest.formats.otlp.claude_code import AGENT, PREFIX, SUFFIX
from ingest.formats.otlp.claude_code.events import Event, Sort
from ingest.trace import Author, Kind, ModelCall, Outcome, Piece, Run, Step
from ingest.trace.twins import Traits, traits_of, twins

_INJECTED = ("<task-notification>", "<local-command-", "<bash-")


def assemble(source_id: str, pieces: list[Piece]) -> Run | None:
    by_key = {piece.key: msgspec.convert(piece.data, Event) for piece in pieces}
    events = sorted(by_key.values(), key=_order)
    told = {sort: _once([event for event in events if event.sort is sort]) for sort in Sort}
    if not told[Sort.CALL] and not told[Sort.TOOL]:
        return None
    calls = list(map(_call, told[Sort.CALL]))
    callers = _Callers(calls)
    steps = [
        *map(_prompt, told[Sort.PROMPT]),
        *(_reply(event, callers.of(event)) for event in told[Sort.REPLY]),
        *(_tool(event, callers.of(event)) for event in told[Sort.TOOL]),
        *(Step(event.key, Kind.COMPACTION, event.end) for event in told[Sort.COMPACTION]),
    ]
    return Run(
        AGENT,
        source_id.removeprefix(PREFIX) + SUFFIX,
        sorted(steps, key=lambda step: step.at or 0),
        calls,
        repository=next((event.repository for event in events if event.repository), None),
        service=AGENT,
    )


def _order(event: Event) -> tuple[float, str]:
    return event.start or 0, event.key


def _once(events: Sequence[Event]) -> list[Event]:
    """Join the events of one sort that tell of the same thing. A log event says more than a span."""
    spans: dict[str, list[Event]] = defaultdict(list)
    logs: dict[str, list[Event]] = defaultdict(list)
    for event in events:
        if event.span:
            spans[event.span].append(event)
        else:
            logs[(event.sort is Sort.TOOL and event.id) or event.key].append(event)
    logged, traced = ([reduce(_joined, parts) for parts in each.values()] for each in (logs, spans))
    twin_of = twins(list(map(_traits, logged)), list(map(_traits, traced)))
    both = [_joined(event, traced[twin_of[n]]) if n in twin_of else event for n, event in enumerate(logged)]
    taken = set(twin_of.values())
    return sorted([*both, *(event for n, event in enumerate(traced) if n not in taken)], key=_order)


def _traits(event: Event) -> Traits:
    if event.sort is Sort.CALL:
        return traits_of(_call(event))
    return Traits(event.id, event.tool or event.length)


def _joined(event: Event, other: Event) -> Event:
    lacking = {name: getattr(other, name) for name in Event.__struct_fields__ if getattr(event, name) is None}
    if other.outcome is Outcome.DECLINED:
        lacking["outcome"] = other.outcome
    return replace(event, **lacking)


class _Callers:
    """Finds the model call that a reply or a tool call came from."""

    def __init__(self, calls: Sequence[ModelCall]) -> None:
        self.by_request = {call.request: call for call in calls if call.request}
        # Older versions do not mark side calls, which are those that use no cache.
        cached = [call for call in calls if call.tokens and call.tokens.context > call.tokens.input]
        self.likely = cached or calls

    def of(self, event: Event) -> ModelCall | None:
        if event.request:
            return self.by_request.get(event.request)
        if event.tool in ("Task", "Agent"):
            return None  # the calls around it are its subagent's
        before = bisect_right(self.likely, event.start or 0, key=lambda call: call.at or 0)
        return self.likely[before - 1] if before else None


def _call(event: Event) -> ModelCall:
    call = ModelCall(event.key, event.model, event.start, event.tokens, recorded_cost=event.cost)
    return replace(call, tier=event.tier, aside=bool(event.aside), request=event.id, skill=event.skill)


def _prompt(event: Event) -> Step:
    text = event.text or ""
    author = Author.HARNESS if event.is_command or text.startswith(_INJECTED) else Author.PERSON
    return Step(event.key, Kind.PROMPT, event.start, text=text, author=author)


def _reply(event: Event, call: ModelCall | None) -> Step:
    """It is logged when its response ends, after that response's first tools have begun."""
    at, key = (call.at, call.key) if call else (event.start, None)
    return Step(event.key, Kind.REPLY, at, key, event.text or "")


def _tool(event: Event, call: ModelCall | None) -> Step:
    step = Step(event.key, Kind.TOOL, event.start, call.key if call else None, tool=event.tool or "")
    step.arguments, step.outcome = event.arguments, event.outcome or Outcome.UNKNOWN
    step.result = None if event.aside or (call and call.aside) else event.result
    if event.start and event.end:
        step.seconds = round(event.end - event.start, 3)
    return step
