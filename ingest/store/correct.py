"""Add a copy to a stored run. A newer reading replaces an older one as far as it reaches.

A run remembers which versions each of its steps and model calls came from, so copies may come in any order.

Where a log has no times and does not say how it ended, surplus steps at the end of the older reading stay,
since they look like a longer copy.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ingest.store.merge import interleave, merge
from ingest.store.reach import beyond, is_waiting
from ingest.trace import Outcome, Run, Step
from ingest.trace.reading import Reading, covered_by, size_of

# What a log tells only late, so that a copy which is cut short may lack it.
_LATE_FIELDS = ("title", "exit_status", "passed")
_NO_RESULT = {"result": None, "outcome": Outcome.UNKNOWN, "exit_code": None, "seconds": None}


class Portion(Struct, omit_defaults=True):
    """What a run has from the readings of one version. The newest lists nothing, and has all the rest."""

    reading: Reading
    steps: list[str] = []
    calls: list[str] = []
    results: list[str] = []  # the keys of a newer reading's tool calls whose result is from this one
    fields: list[str] = []


class _Copy(NamedTuple):
    reading: Reading
    run: Run


def combine(
    stored: Run, portions: Sequence[Portion], run: Run, reading: Reading
) -> tuple[Run, list[Portion]]:
    """Give the run that a stored one and a new copy make, and its portions, the newest first."""
    newest = portions[0].reading
    if newest.reader and reading.reader not in ("", newest.reader):
        reading = replace(newest, covers=None)  # two readers' versions say nothing about each other
    copies = split(stored, portions)
    newer = [copy for copy in copies if copy.reading.versions > reading.versions]
    same = [copy for copy in copies if copy.reading.versions == reading.versions]
    older = [copy for copy in copies if copy.reading.versions < reading.versions]

    if newer:
        run = beyond(run, _stack(newer)[0], covered_by(copy.reading for copy in newer)).of(run)
    run = merge(same[0].run, run, 0 if newer else reading.size) if same else run
    readings = [believed(reading, run), *(copy.reading for copy in same)]
    reader = max(each.reader for each in readings)
    copies = [*newer, _Copy(replace(readings[0], reader=reader, covers=covered_by(readings)), run)]
    if older:
        # The whole stored run is compared, since what remains of an older reading has no beginning.
        kept = beyond(stored, _stack(copies)[0], covered_by(copy.reading for copy in copies))
        copies += [_Copy(copy.reading, kept.of(copy.run)) for copy in older]
    return _stack(copies)


def believed(reading: Reading, run: Run) -> Reading:
    """Give a reading as it is stored. A pushed one counts as an excerpt until all of its copy is in `run`."""
    return replace(reading, covers=reading.covers if size_of(run) >= reading.size else None, size=0)


def split(stored: Run, portions: Sequence[Portion]) -> list[_Copy]:
    """Take a run apart into a copy for each portion. It undoes `_stack`."""
    rest, copies = stored, []
    for portion in reversed(portions[1:]):
        steps, calls, results = set(portion.steps), set(portion.calls), set(portion.results)
        own = replace(
            rest,
            steps=[step for step in rest.steps if step.key in steps or step.key in results],
            calls=[call for call in rest.calls if call.key in calls],
            **{name: None for name in _LATE_FIELDS if name not in portion.fields},
        )
        copies.append(_Copy(portion.reading, own))
        others = (step for step in rest.steps if step.key not in steps)
        rest = replace(
            rest,
            steps=[replace(step, **_NO_RESULT) if step.key in results else step for step in others],
            calls=[call for call in rest.calls if call.key not in calls],
            **dict.fromkeys(portion.fields),
        )
    return [_Copy(portions[0].reading, rest), *reversed(copies)]


def _stack(copies: Sequence[_Copy]) -> tuple[Run, list[Portion]]:
    """Join copies, the newest first. Each adds only what those before it lack."""
    run, portions = copies[0].run, [Portion(copies[0].reading)]
    for reading, older in copies[1:]:
        known, known_calls = {step.key for step in run.steps}, {call.key for call in run.calls}
        steps = [step for step in older.steps if step.key not in known]
        calls = [call for call in older.calls if call.key not in known_calls]
        waiting = {step.key for step in run.steps if is_waiting(step)}
        ended = {step.key: step for step in older.steps if step.key in waiting and not is_waiting(step)}
        if not (steps or calls or ended):
            continue
        late = {name: getattr(older, name) for name in _LATE_FIELDS if getattr(run, name) is None}
        late = {name: value for name, value in late.items() if value is not None}
        completed = [_with_result(step, ended[step.key]) if step.key in ended else step for step in run.steps]
        # Without times, what an older reading has follows a whole copy, and comes before a pushed addition.
        if covered_by(portion.reading for portion in portions) is None:
            run = replace(run, steps=interleave(steps, completed), calls=interleave(calls, run.calls), **late)
        else:
            run = replace(run, steps=interleave(completed, steps), calls=interleave(run.calls, calls), **late)
        portions.append(Portion(reading, [s.key for s in steps], [c.key for c in calls], [*ended], [*late]))
    return run, portions


def _with_result(step: Step, ended: Step) -> Step:
    return replace(
        step, child=step.child or ended.child, **{name: getattr(ended, name) for name in _NO_RESULT}
    )
