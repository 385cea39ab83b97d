"""Tell the model calls that carry on a run's conversation from those beside it."""

from itertools import accumulate, pairwise, zip_longest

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
    """Find the lone calls to another model that use no tool, as one for a title does.

    One that answers a person is none of them. Nor is one that answers a tool or opens the run, unless it is
    far smaller than the call beside it.
    """
    calls = timeline.run.calls
    if len({calls[index].model for index in measured}) < 2:
        return set()
    asked, use_tools, is_asked = set(), set(), False
    for step, call in zip(timeline.steps, timeline.call_of, strict=True):
        if is_asked and call != measured[0]:
            asked.add(call)
        if step.kind is Kind.TOOL:
            use_tools.add(call)
        is_asked = step.author is Author.PERSON or (is_asked and call is None)
    beside, latest = set(), None
    for index, following in zip_longest(measured, measured[1:]):
        near = [calls[each] for each in (latest, following) if each is not None]
        has_cause = latest is None or latest in use_tools
        is_small = bool(near) and context_of(calls[index]) < SAME_TEXT * context_of(near[0])
        goes_on = has_cause and not is_small
        if (
            goes_on
            or index in asked
            or index in use_tools
            or any(calls[index].model == each.model for each in near)
        ):
            latest = index
        else:
            beside.add(index)
    return beside


def _dips(timeline: Timeline, measured: list[int]) -> set[int]:
    """Find the calls with a far smaller context, after which the large one is back."""
    sizes = [context_of(timeline.run.calls[index]) for index in measured]
    drops = [at for at, (size, after) in enumerate(pairwise(sizes)) if after < SAME_TEXT * size]
    if not drops:
        return set()
    compactions = accumulate(int(step.kind is Kind.COMPACTION) for step in timeline.steps)
    era = dict(zip(timeline.call_of, compactions, strict=True))
    dips: set[int] = set()
    for position in drops:
        index, size = measured[position], sizes[position]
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
