"""Ask `echo` whether the latest calls only restate one thought. The reason quotes nothing from the run."""

from ingest.trace import Kind, Run, Step
from insights.detectors.echo import DETECTOR
from insights.live.guard.rules import Loop, findings
from insights.live.guard.thinking import thoughts_at_end
from insights.live.guard.tuning import Tuning
from insights.live.guard.window import Call
from insights.timeline.timeline import Timeline

_REASON = "One thought is restated in call after call, and nothing is done about it"


def trip(calls: list[Call], tuning: Tuning) -> Loop | None:
    """Find the loop that the latest call goes on with, and note it on that call."""
    if not (thinking := thoughts_at_end(calls)):
        return None
    steps = [
        Step(str(n), Kind.TOOL, tool=call.tool, arguments=call.arguments) for n, call in enumerate(thinking)
    ]
    found = findings(DETECTOR, Timeline(Run("", "", steps)), tuning)
    if not any(len(steps) - 1 in finding.claim.steps for finding in found):
        return None
    is_new = all(call.told != DETECTOR.kind for call in thinking)
    calls[-1].told = DETECTOR.kind
    return Loop(DETECTOR.kind, _REASON, is_new)
