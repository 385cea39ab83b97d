"""Ask the detectors whether a compaction, or the end of a turn, closes a round of a loop.

The reasons quote nothing from the run, so nothing here is redacted.
"""

from collections.abc import Sequence

from ingest.formats.shared.nudges import from_stop_hook
from ingest.trace import Author, Kind, ModelCall, Outcome, Run, Step
from insights.detectors import compaction_loop, forced_turns
from insights.detectors.forced_turns.turns import Cause
from insights.live.guard import marks
from insights.live.guard.marks import Mark
from insights.live.guard.rules import Loop, findings
from insights.live.guard.tuning import Tuning
from insights.live.guard.window import WINDOW, Call
from insights.timeline.timeline import Timeline

DETECTORS = (forced_turns.DETECTOR, compaction_loop.DETECTOR)

_COMPACTED = "The context is compacted again and again, and the agent gets no further"
_FORCED = "Turn after turn is forced on an agent that gets no further"
_REPLAYED = "The same prompt is sent again and again, and the agent redoes its work"
_FORCED_BY = {
    Cause.HOOK: "A stop hook keeps blocking an agent that gets no further",
    Cause.EMPTY: "The model keeps giving empty replies, and is nudged to try again",
}
_AUTHORS = {
    marks.PROMPT: Author.PERSON,
    marks.RESENT: Author.PERSON,
    marks.MIDWAY: Author.PERSON,
    marks.NOTICE: Author.HARNESS,
}
_BROKE_OFF = "(the turn broke off)"
_UNHEARD = "(a prompt that no event announced)"  # such as a goal's hidden continuation

# A call, with the second at which it ended.
Timed = tuple[float, Call]


def trip(
    calls: Sequence[Timed], marked: Sequence[Mark], agent: str, cwd: str | None, tuning: Tuning
) -> Loop | None:
    """Find the loop that the latest mark goes on with, and note it on that mark."""
    *earlier, latest = marked
    events, run = _merged(calls, marked), Run(agent, "", cwd=cwd)
    if latest.kind == marks.COMPACTION:
        kind, reason = (
            compaction_loop.DETECTOR.kind,
            _compacted(_timeline(events, run, Author.HARNESS), tuning),
        )
    elif latest.kind == marks.MIDWAY:  # it ends the turn before it, which is the one to judge
        kind, reason = forced_turns.DETECTOR.kind, _forced(_timeline(events[:-1], run, Author.PERSON), tuning)
    else:  # an unheard prompt may have brought news, so it must show itself a program's as a person's would
        kind, reason = forced_turns.DETECTOR.kind, _forced(_timeline(events, run, Author.PERSON), tuning)
    if reason is None:
        return None
    before = [mark for mark in earlier if mark.kind == latest.kind]
    latest.told = True
    return Loop(kind, reason, is_new=not (before and before[-1].told))


def _compacted(timeline: Timeline, tuning: Tuning) -> str | None:
    for finding in findings(compaction_loop.DETECTOR, timeline, tuning):
        if len(timeline.steps) - 1 in finding.steps:
            return f"{_COMPACTED} ({finding.detail})"
    return None


def _forced(timeline: Timeline, tuning: Tuning) -> str | None:
    opening = max((i for i, step in enumerate(timeline.steps) if step.kind is Kind.PROMPT), default=0)
    for finding in findings(forced_turns.DETECTOR, timeline, tuning):
        if opening in finding.steps:
            reason = _REPLAYED if finding.facts.error else _FORCED_BY.get(finding.facts.cause, _FORCED)
            return f"{reason} ({finding.detail})"
    return None


def _merged(calls: Sequence[Timed], marked: Sequence[Mark]) -> list[tuple[float, Call | Mark]]:
    """Put both in order, from where neither has been forgotten. Else a turn of lost calls would look idle."""
    timed = [(mark.at, mark) for mark in marked]
    start = max((each[0][0] for each in (calls, timed) if len(each) >= WINDOW), default=0)
    events: list[tuple[float, Call | Mark]] = [*calls, *timed]
    return sorted((event for event in events if event[0] >= start), key=lambda event: event[0])


def _timeline(events: list[tuple[float, Call | Mark]], run: Run, unheard: Author) -> Timeline:
    """Add the events to a run, as a log would have them. `unheard` wrote the prompts that had no event."""
    opening = None  # the prompt of the turn under way
    for number, (ended, event) in enumerate(events):
        key = str(number)
        at = ended - (event.seconds or 0) if isinstance(event, Call) else ended
        if isinstance(event, Mark) and event.kind in _AUTHORS:
            if event.kind == marks.MIDWAY:
                run.steps.append(
                    Step(f"before {key}", Kind.PROMPT, at, text=_BROKE_OFF, author=Author.HARNESS)
                )
            run.steps.append(Step(key, Kind.PROMPT, at, text=event.text, author=_AUTHORS[event.kind]))
            opening = run.steps[-1] if event.kind == marks.MIDWAY else opening or run.steps[-1]
            continue
        if opening is None:  # then the turn is taken to begin just before its first event
            opening = Step(f"before {key}", Kind.PROMPT, at - 0.001, text=_UNHEARD, author=unheard)
            run.steps.append(opening)
        if isinstance(event, Call):
            run.calls.append(ModelCall(key, at=at))
            run.steps.append(_call_step(key, at, event))
        elif event.kind == marks.COMPACTION:
            run.steps.append(Step(key, Kind.COMPACTION, at))
        elif event.kind == marks.STOP:
            run.calls.append(ModelCall(key, at=at))
            if event.text:
                run.steps.append(Step(key, Kind.REPLY, at, key, event.text))
            if event.forced:
                opening.text, opening.author = from_stop_hook(""), Author.HARNESS
            opening = None
    return Timeline(run)


def _call_step(key: str, at: float, call: Call) -> Step:
    return Step(
        key,
        Kind.TOOL,
        at,
        key,
        tool=call.tool,
        arguments=call.arguments,
        result=call.result,
        outcome=Outcome(call.outcome),
        seconds=call.seconds,
    )
