"""Ask the detectors whether the latest call of a window is part of a loop."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import msgspec

from ingest.actions import Act
from ingest.formats import describe
from ingest.redact import redact_text, redact_value
from ingest.trace import Kind, ModelCall, Outcome, Run, Step, Tokens
from insights.detectors import busy_poll, call_loop, error_loop, refetch_loop, stall
from insights.detectors.base import Detector, Facts, Finding
from insights.detectors.busy_poll.ways import OUTPUTS
from insights.detectors.folding import fold
from insights.detectors.refetch_loop.wording import advise
from insights.live.guard.tuning import DEFAULTS, Tuning
from insights.live.guard.window import Call
from insights.live.guard.wording import HOW_TO_WAIT, inert
from insights.timeline.similarity import MIN_TOKENS
from insights.timeline.timeline import Timeline

TRIPPING: Sequence[Detector[Any, Any]] = (
    error_loop.DETECTOR,
    busy_poll.DETECTOR,
    call_loop.DETECTOR,
    stall.DETECTOR,
)
# A hook is told no usage, but an agent's instructions alone are longer than this. It is a small context,
# so patient polls never trip.
_USAGE = Tokens(input=MIN_TOKENS)
# A replay meets each call again in every later window.
_described: WeakKeyDictionary[Call, tuple[Step, Act]] = WeakKeyDictionary()


class Loop(NamedTuple):
    kind: str
    reason: str
    is_new: bool  # the agent has not been told of it yet


def trip(calls: list[Call], cwd: str | None, kinds: Set[str], tuning: Tuning = DEFAULTS) -> Loop | None:
    """Find the loop, of one of these kinds, in which the latest call is wasted, and note it on that call."""
    if not kinds:
        return None
    timeline = _timeline(calls, cwd)
    for detector in TRIPPING:
        if detector.kind in kinds and (finding := _ending_here(detector, timeline, tuning)):
            if _is_ignored(detector, finding, tuning):
                return None  # the later kinds would only be other names for the same loop
            if detector is stall.DETECTOR and _is_a_refetch(finding, timeline, tuning):
                return None
            if detector is busy_poll.DETECTOR and finding.subject not in OUTPUTS:
                continue  # with a polling tool, the agent may have no better way to wait
            signatures = {timeline.acts[i].signature for i in finding.steps}
            is_new = all(calls[i].loop is None for i in finding.steps)
            calls[-1].told, calls[-1].loop = detector.kind, sorted(filter(None, signatures))
            detail = finding.detail[:1].lower() + finding.detail[1:]
            reason = f"{detector.word([[finding]]).title} ({detail})"
            if detector is busy_poll.DETECTOR:
                reason += f". {HOW_TO_WAIT}"
                calls[-1].loop = []  # the next read may be the one after the task's end, so none is refused
            return Loop(detector.kind, inert(reason), is_new)
    return None


def refetch_advice(calls: list[Call], cwd: str | None, tuning: Tuning) -> str | None:
    """Advise on a refetch loop that cites the latest call, once for each loop.

    That call need not be charged, since any variant may be the largest.
    """
    detector = refetch_loop.DETECTOR
    for finding in findings(detector, _timeline(calls, cwd), tuning):
        if finding.steps[-1] == len(calls) - 1 and all(calls[i].told != detector.kind for i in finding.steps):
            calls[-1].told = detector.kind
            return inert(advise(finding.facts))
    return None


def signature(call: Call, cwd: str | None) -> str | None:
    return _describe(call, cwd)[1].signature


def findings(detector: Detector[Any, Facts], timeline: Timeline, tuning: Tuning) -> Iterator[Finding[Facts]]:
    """Run a detector as the pipeline does: with a project's thresholds, and without what it ignores."""
    return (each for each in _found(detector, timeline, tuning) if not _is_ignored(detector, each, tuning))


def _found(detector: Detector[Any, Facts], timeline: Timeline, tuning: Tuning) -> Iterable[Finding[Facts]]:
    thresholds = thresholds_of(detector, tuning.thresholds.get(detector.kind, {}))
    return detector.find(timeline, thresholds) if detector.find else ()


def _is_ignored(detector: Detector[Any, Facts], finding: Finding[Facts], tuning: Tuning) -> bool:
    return bool(detector.mentions and tuning.ignores(detector.kind, detector.mentions(finding.facts)))


def thresholds_of(detector: Detector[Any, Any], own: Mapping[str, float]) -> Any:
    """Fill in the defaults. Raises `ValueError` for a value that cannot be. 2.0 will do for 2."""
    return msgspec.convert(own, detector.thresholds, strict=False)


def _ending_here(detector: Detector[Any, Any], timeline: Timeline, tuning: Tuning) -> Finding[Any] | None:
    found = _found(detector, timeline, tuning)
    return next((each for each in found if len(timeline.steps) - 1 in each.claim.steps), None)


def _is_a_refetch(stalled: Finding[Any], timeline: Timeline, tuning: Tuning) -> bool:
    """Whether a stall would fold under a refetch loop, which earns advice and no trip."""
    found = [(refetch_loop.DETECTOR, each.steps) for each in _found(refetch_loop.DETECTOR, timeline, tuning)]
    return len(found) in fold([*found, (stall.DETECTOR, stalled.steps)])


def _timeline(calls: list[Call], cwd: str | None) -> Timeline:
    steps, acts = zip(*(_describe(call, cwd) for call in calls), strict=True)
    turns = [ModelCall(turn, tokens=_USAGE) for turn in dict.fromkeys(call.turn for call in calls)]
    timeline = Timeline(Run("", "", list(steps), turns, cwd=cwd))
    timeline.acts, timeline.turn_of = list(acts), [call.since for call in calls]
    return timeline


def _describe(call: Call, cwd: str | None) -> tuple[Step, Act]:
    """Turn a call into a step and its act. It is redacted first, since a cut secret is not recognised."""
    if call not in _described:
        step = Step(
            "",
            Kind.TOOL,
            at=call.at,
            call=call.turn,
            tool=redact_text(call.tool),
            arguments=redact_value(call.arguments),
            result=call.result and redact_text(call.result),
            outcome=Outcome(call.outcome),
            seconds=call.seconds,
        )
        _described[call] = step, describe(step, cwd)
    return _described[call]
