"""Tell the model calls that carry on a run's conversation from those beside it."""

from itertools import accumulate

from ingest.trace import Kind, ModelCall
from insights.timeline.timeline import Timeline

# Two models' tokenizers count one text up to about this far apart. A smaller context is another text.
SAME_TEXT = 0.7
# Thoughts are dropped from a context between turns, so the same conversation may come back a little smaller.
SAME_CONTEXT = 0.9
_MOST_IN_A_ROW = 8  # side calls. A context that stays small for longer was cut


def context_of(call: ModelCall) -> int:
    return call.tokens.context if call.tokens else 0


def side_calls(timeline: Timeline) -> set[int]:
    """Find the calls that are marked as aside, and the small ones after which the conversation goes on."""
    calls = timeline.run.calls
    beside = {index for index, call in enumerate(calls) if call.aside}
    measured = [index for index, call in enumerate(calls) if context_of(call) and not call.aside]
    compactions = accumulate(int(step.kind is Kind.COMPACTION) for step in timeline.steps)
    era = dict(zip(timeline.call_of, compactions, strict=True))
    if len(measured) > 1 and _is_opening_aside(timeline, *measured[:2]):
        beside.add(measured.pop(0))
    for position, index in enumerate(measured):
        if index in beside:
            continue
        size, small = context_of(calls[index]), list[int]()
        for later in measured[position + 1 : position + 2 + _MOST_IN_A_ROW]:
            if index in era and era.get(later, era[index]) != era[index]:
                break
            if context_of(calls[later]) >= SAME_TEXT * size:
                if context_of(calls[later]) >= SAME_CONTEXT * size:
                    beside.update(small)
                break
            small.append(later)
    return beside


def _is_opening_aside(timeline: Timeline, first: int, second: int) -> bool:
    """Whether a run opens with a small call to another model that uses no tool, as one for a title does."""
    one, other = timeline.run.calls[first], timeline.run.calls[second]
    if one.model == other.model or context_of(one) >= SAME_TEXT * context_of(other):
        return False
    issued = zip(timeline.steps, timeline.call_of, strict=True)
    return not any(step.kind is Kind.TOOL and call == first for step, call in issued)
