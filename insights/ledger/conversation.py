"""Tell the model calls that carry on a run's conversation from those beside it."""

from itertools import accumulate, zip_longest

from ingest.trace import Author, Kind, ModelCall
from insights.timeline.timeline import Timeline

# Two models' tokenizers count one text up to about this far apart. A smaller context is another text.
SAME_TEXT = 0.7
# Thoughts are dropped from a context between turns, so the same conversation may come back a little smaller.
SAME_CONTEXT = 0.9
_MOST_IN_A_ROW = 8  # side calls. A context that stays small for longer was cut


def context_of(call: ModelCall) -> int:
    return call.tokens.context if call.tokens else 0


def side_calls(timeline: Timeline) -> set[int]:
    """Find the calls that are marked as aside, and those that the conversation goes on without."""
    calls = timeline.run.calls
    measured = [index for index, call in enumerate(calls) if context_of(call) and not call.aside]
    beside = _on_another_model(timeline, measured)
    beside |= _dips(timeline, [index for index in measured if index not in beside])
    return beside | {index for index, call in enumerate(calls) if call.aside}


def _on_another_model(timeline: Timeline, measured: list[int]) -> set[int]:
    """Find the lone calls to another model that use no tool and answer no person, as one for a title does.

    The run's first call follows a prompt in any case, so it must also be small.
    """
    calls = timeline.run.calls
    if len({calls[index].model for index in measured}) < 2:
        return set()
    working, is_asked = set(), False
    for step, call in zip(timeline.steps, timeline.call_of, strict=True):
        if call is not None and (is_asked or step.kind is Kind.TOOL):
            working.add(call)
        is_asked = step.author is Author.PERSON or (is_asked and call is None)
    first, second = measured[:2]
    uses_tools = any(timeline.call_of[step] == first for step in timeline.tool_steps)
    is_small = context_of(calls[first]) < SAME_TEXT * context_of(calls[second])
    working = working - {first} if is_small and not uses_tools else working | {first}
    beside, model = set(), None
    for index, following in zip_longest(measured, measured[1:]):
        near = (model, None if following is None else calls[following].model)
        if index in working or calls[index].model in near:
            model = calls[index].model
        else:
            beside.add(index)
    return beside


def _dips(timeline: Timeline, measured: list[int]) -> set[int]:
    """Find the calls with a far smaller context, after which the large one is back."""
    sizes = [context_of(timeline.run.calls[index]) for index in measured]
    compactions = accumulate(int(step.kind is Kind.COMPACTION) for step in timeline.steps)
    era = dict(zip(timeline.call_of, compactions, strict=True))
    dips: set[int] = set()
    for position, (index, size) in enumerate(zip(measured, sizes, strict=True)):
        following = range(position + 1, min(position + 2 + _MOST_IN_A_ROW, len(sizes)))
        back = next((later for later in following if sizes[later] >= SAME_TEXT * size), None)
        if (
            back
            and index not in dips
            and sizes[back] >= SAME_CONTEXT * size
            and era.get(index) == era.get(measured[back])
        ):
            dips.update(measured[position + 1 : back])
    return dips
