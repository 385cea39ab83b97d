"""Tell which steps of an older reading lie beyond a newer copy, and which that copy corrects or drops."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ingest.formats.shared.values import hash_of
from ingest.trace import Kind, ModelCall, Outcome, Run, Step
from ingest.trace.reading import Interval, times_in

# How many steps in a row a corrected reader may drop, and still be followed through a log without times.
_LOOKAHEAD = 20
_ROUNDING_SECONDS = 0.002  # a step's duration is kept to the millisecond
_MOVED = "+"  # added to a key that the newer copy uses for something else


class Beyond(NamedTuple):
    """The keys of the steps and model calls that stay, each with the key that it is to have."""

    steps: dict[str, str]
    calls: dict[str, str]

    def of(self, run: Run) -> Run:
        """Give a run with only these."""
        steps = [
            replace(step, key=self.steps[step.key], call=step.call and self.calls.get(step.call, step.call))
            for step in run.steps
            if step.key in self.steps
        ]
        calls = [replace(call, key=self.calls[call.key]) for call in run.calls if call.key in self.calls]
        return replace(run, steps=steps, calls=calls)


def beyond(older: Run, newer: Run, covers: Sequence[Interval] | None) -> Beyond:
    """Find the steps and model calls of `older` that `newer` does not reach.

    Any copy reaches what has one of its keys, and what repeats one of its steps. One that is no excerpt also
    reaches what lies in an interval that it `covers`, or between two keys that both have. Without times, it
    reaches as far as the two tell the same steps, and to the end if it says how the run ended.
    A tool call whose result lies beyond stays for the sake of the result.
    """
    has_ended = covers is not None and (newer.exit_status is not None or newer.passed is not None)
    told = 0 if covers is None else _told_by_both(older.steps, newer.steps)
    if covers and max(times_in(older), default=0) > covers[-1][1] + _ROUNDING_SECONDS:
        # The newer copy was cut short, perhaps between two records of the same time.
        covers = [*covers[:-1], (covers[-1][0], covers[-1][1] - _ROUNDING_SECONDS)]

    def has_result_beyond(step: Step, twin: Step) -> bool:
        if not is_waiting(twin) or is_waiting(step):
            return False
        if covers and step.at and step.seconds is not None:
            return not _within(step.at + step.seconds, covers)
        return covers is None or (not has_ended and twin.call == newer.steps[-1].call)

    twins = {step.key: step for step in newer.steps}
    moved = _moved(older.steps, told, newer.steps)
    events = {_event(step) for step in newer.steps if step.at or step.call}
    reached = _reached(older.steps, [step for step in newer.steps if step.key not in moved], covers)
    steps = {}
    for number, step in enumerate(older.steps):
        if step.key in twins and step.key not in moved:
            stays = has_result_beyond(step, twins[step.key])
        else:
            is_reached = has_ended or number < told if reached[number] is None else reached[number]
            stays = not is_reached and _event(step) not in events
        if stays:
            steps[step.key] = step.key + _MOVED if step.key in moved else step.key
    staying = {step.key for step in older.steps if step.key in steps and steps[step.key] not in twins}
    return Beyond(steps, _calls_beyond(older, newer, covers, staying, keys_moved=bool(moved)))


def is_waiting(step: Step) -> bool:
    """Tell whether this is a tool call of whose end nothing is known."""
    has_ended = step.result is not None or step.seconds is not None or step.outcome is not Outcome.UNKNOWN
    return step.kind is Kind.TOOL and not has_ended


def _calls_beyond(
    older: Run, newer: Run, covers: Sequence[Interval] | None, staying: set[str], keys_moved: bool
) -> dict[str, str]:
    """Find the model calls that stay. One without a time goes with its steps, else with the call before."""
    needed = {step.call for step in older.steps if step.key in staying}
    gone = {step.call for step in older.steps if step.key not in staying}
    moved = {call.key for call in newer.calls} & (needed - gone) if keys_moved else set()
    reached = _reached(older.calls, [call for call in newer.calls if call.key not in moved], covers)
    calls, stays = {}, covers is None or not older.steps
    for call, is_reached in zip(older.calls, reached, strict=True):
        if is_reached:
            stays = False
        elif call.key in needed or call.key in gone:
            stays = call.key in needed
        elif is_reached is not None:
            stays = True
        if stays or (covers is None and not is_reached and call.key not in gone):
            calls[call.key] = call.key + _MOVED if call.key in moved else call.key
    return calls


def _reached(
    older: Sequence[Step | ModelCall], newer: Sequence[Step | ModelCall], covers: Sequence[Interval] | None
) -> list[bool | None]:
    """Say of each older item whether the newer copy reaches it, or None where keys and times cannot tell."""
    keys = {item.key for item in newer}
    between = range(0)
    if covers is not None and len(covers) <= 1:  # between two intervals may lie what another file held
        read = {item.key for item in newer if not covers or not item.at or _within(item.at, covers)}
        if shared := [number for number, item in enumerate(older) if item.key in read]:
            between = range(shared[0], shared[-1])
    at = next((item.at for item in older if item.at), None)
    answers: list[bool | None] = []
    for number, item in enumerate(older):
        at = item.at or at
        if item.key in keys or number in between:
            answers.append(True)
        else:
            answers.append(_within(at, covers) if at and covers else None)
    return answers


def _within(at: float, covers: Sequence[Interval]) -> bool:
    return any(start <= at <= end for start, end in covers)


def _told_by_both(older: Sequence[Step], newer: Sequence[Step]) -> int:
    """Count the older steps that the newer ones tell again. It goes by what they say, as keys may differ."""
    position = changed = 0
    for number, step in enumerate(newer):
        ahead = range(position, min(position + min(changed, _LOOKAHEAD) + _LOOKAHEAD, len(older)))
        alike = [each for each in ahead if _saying(older[each]) == _saying(step)]
        if alike:
            found = next((each for each in alike if older[each].call == step.call), alike[0])
            position, changed = found + 1, 0
        elif number or (older and older[0].key == step.key):
            changed += 1
        else:
            return 0  # they begin in different places
    return min(position + changed, len(older))


def _moved(older: Sequence[Step], told: int, newer: Sequence[Step]) -> set[str]:
    """Find the keys that stand for a later step in `older` than in `newer`.

    Some readers number the steps, so one that finds more of them takes the keys of those that follow.
    """
    if not told or _saying(older[told - 1]) != _saying(newer[-1]):
        return set()
    twins = {step.key: (step.at, _saying(step)) for step in newer}
    return {s.key for s in older[told:] if s.key in twins and twins[s.key] != (s.at, _saying(s))}


def _saying(step: Step) -> tuple[object, ...]:
    return step.kind, step.tool, step.text, step.arguments


def _event(step: Step) -> str:
    """Hash what a step says, with its time and model call. A doubled step has the same."""
    return hash_of(step.at, step.call, _saying(step))
