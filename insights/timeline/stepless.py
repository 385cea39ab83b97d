"""Where in a run the model calls lie that left no step: empty replies, and summaries."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from insights.timeline.timeline import Timeline


def stepless_calls(timeline: Timeline) -> dict[int, list[int]]:
    """List the indexes of such calls, by the step that they followed. One that was not billed is left out."""
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    for step, call in enumerate(timeline.call_of):
        if call is not None:
            first.setdefault(call, step)
            last[call] = step
    calls = timeline.run.calls
    following = defaultdict(list)
    for before, after in pairwise([-1, *sorted(first), len(calls)]):
        between = [
            index
            for index in range(before + 1, after)
            if index not in timeline.inherited_calls
            and ((tokens := calls[index].tokens) is None or tokens.total)
        ]
        steps = range(last.get(before, 0), first.get(after, len(timeline.steps)))
        if between and steps:
            for step, call in _placed(timeline, between, steps, answered=after in first):
                following[step].append(call)
    return dict(following)


def _placed(timeline: Timeline, calls: list[int], steps: range, answered: bool) -> Iterator[tuple[int, int]]:
    """Give each call one of these steps: by the clock where that tells them apart, else one each in order.

    The last step is `answered` if a call with steps follows it.
    """
    times = [at for i in steps if (at := timeline.steps[i].at) is not None]
    made = [at for i in calls if (at := timeline.run.calls[i].at) is not None]
    if len(made) == len(calls) and len(set(times)) == len(steps) and times == sorted(times):
        places = [bisect_right(times, at) - 1 for at in made]
    else:
        end = len(steps) - 1 if answered or len(calls) < len(steps) else len(steps)
        places = list(range(end - len(calls), end))
    return ((steps[max(place, 0)], call) for place, call in zip(places, calls, strict=True))
