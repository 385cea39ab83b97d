"""Where in a run a loop may lie, what to call it, and how to count it."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from ingest.actions import Act, Action
from ingest.lazy import lazy
from insights.text.phrases import clip
from insights.timeline.masking import MASK, masked
from insights.timeline.timeline import Timeline

# Characters of a call or a result that a finding keeps.
EXCERPT = 200
# However they are spelt, commands that were mangled on their way out of the model are one problem.
GARBLED = "garbled commands"
# `: > log`, `: "${HOME:?}"`, `>&2 echo` and `> log && …` are sound shell.
_STRAY = lazy(r"""[,)\]}]|:(?! (?:>|"?\$))|>(?!&\d|>? ?[^\s;]{1,200} ?(?:&&|;|\n|$))""")


def is_garbled(act: Act) -> bool:
    return bool(_STRAY.match(act.command))


def alike(stretches: Iterable[list[int]], key: Callable[[int], Hashable], least: int) -> Iterator[list[int]]:
    """Group `least` or more calls that share a key and a stretch. A key of None leaves a call out."""
    for stretch in stretches:
        if len(stretch) >= least:
            groups: dict[Hashable, list[int]] = defaultdict(list)
            for i in stretch:
                groups[key(i)].append(i)
            yield from (
                calls for shared, calls in groups.items() if shared is not None and len(calls) >= least
            )


def split(steps: Sequence[int], apart: Callable[[int, int], bool]) -> Iterator[list[int]]:
    """Cut the steps between any two neighbours that are `apart`."""
    start = 0
    for end in range(1, len(steps) + 1):
        if end == len(steps) or apart(steps[end - 1], steps[end]):
            yield list(steps[start:end])
            start = end


def far_apart(timeline: Timeline, max_between: int, earlier: int, later: int) -> bool:
    """Whether a real pause, or so much other work that a second look is fair, lies between two calls."""
    between = timeline.calls_so_far[later] - timeline.calls_so_far[earlier] - 1
    return between > max_between or timeline.waited(earlier, later)


def turns(timeline: Timeline, steps: Iterable[int]) -> int:
    """Count the model calls that issued these steps. Calls sent together learn nothing from each other."""
    return len({timeline.steps[i].call or i for i in steps})


def label(timeline: Timeline, index: int) -> str:
    """Write a call as a person would: the command, or the tool and what it was asked."""
    step, act = timeline.steps[index], timeline.acts[index]
    if act.command and act.action in (Action.READ, Action.EDIT) and not ("\n" in act.command and act.paths):
        return clip(act.command, EXCERPT)
    if act.action in (Action.CALL, Action.PLAN):
        given = json.dumps(step.arguments, ensure_ascii=False, default=str) if step.arguments else ""
        return clip(f"{step.tool} {given}", EXCERPT)
    is_whole = act.action is Action.RUN or (act.command and act.action is Action.SEARCH)
    if is_whole or act.target.startswith((step.tool, f"{act.action} ")):
        return clip(act.target, EXCERPT)
    return clip(f"{act.action} {act.target}", EXCERPT)


def subject(timeline: Timeline, index: int) -> str:
    """Name a call without what differs by run: a named tool's arguments, ids, and the agent's spelling."""
    act = timeline.acts[index]
    if is_garbled(act):
        return GARBLED
    if act.action is Action.CALL:
        return act.shape
    if act.action is Action.PLAN:
        return timeline.steps[index].tool
    number = timeline.answers.number_in(index)
    return f"{act.action} {masked(act.target.replace(number, MASK) if number else act.target)}"


def lines_of(text: str | None) -> set[str]:
    return set(filter(None, map(str.strip, (text or "").splitlines())))
