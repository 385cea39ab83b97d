"""Add a copy to a run that has steps whose text has expired.

Findings cite steps and model calls by number, and cannot be made again without the text. So unless the copy
brings all the text back, those steps stay as they are and where they are, and what is new comes after them.

The new part is then analysed by itself, so a loop that spans both parts is a finding in each part where it is
long enough.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ingest.store.correct import Portion, combine
from ingest.store.load import Stored
from ingest.trace import Kind, ModelCall, Run, Step
from ingest.trace.reading import Reading, times_in

# Text is kept for a day at least, so a run that went on after it expired has a longer gap than this.
_PAUSE_SECONDS = 12 * 3600


class Resumed(NamedTuple):
    """A run, and how many of its first steps and model calls are still expired."""

    run: Run
    portions: list[Portion]
    steps: int | None = None
    calls: int | None = None


def resume(old: Stored, portions: Sequence[Portion], run: Run, reading: Reading) -> Resumed | None:
    """Give the run that the two make. None if the stored one has expired, and has not gone on since."""
    by_one_reader = all(portion.reading.versions == reading.versions for portion in portions)
    whole = Resumed(*combine(old.run, portions, run, reading))
    if old.row.expired and not _has_gone_on(old.run, whole.run, by_one_reader):
        return None
    # A log may hold a blank thought. A blank tool call comes from another expired copy.
    arrived = {step.key for step in run.steps if step.kind is not Kind.TOOL or not step.is_blank}
    if not any(step.is_blank and step.key not in arrived for step in whole.run.steps):
        return whole

    calls = old.run.calls if old.row.expired else old.run.calls[: old.row.resumed_call]
    expired = replace(old.run, steps=old.run.steps[: old.row.expired_steps], calls=calls)
    step_keys, call_keys = {step.key for step in expired.steps}, {call.key for call in calls}
    later = replace(run, steps=[step for step in run.steps if step.key not in step_keys])
    if not by_one_reader:  # another reader may have other keys for the same steps
        end = max(times_in(expired), default=0)

        def is_later(item: Step | ModelCall) -> bool:
            return item.at is None or item.at > end

        later.steps, later.calls = [*filter(is_later, later.steps)], [*filter(is_later, later.calls)]
        reading = replace(reading, covers=None)
    merged, new_portions = combine(old.run, portions, later, reading)
    completed = {call.key: call for call in merged.calls}
    merged = replace(
        merged,
        steps=expired.steps + [step for step in merged.steps if step.key not in step_keys],
        calls=[completed.get(call.key, call) for call in calls]
        + [call for call in merged.calls if call.key not in call_keys],
    )
    return Resumed(merged, new_portions, len(expired.steps), len(calls))


def _has_gone_on(expired: Run, merged: Run, by_one_reader: bool) -> bool:
    """Tell whether an expired run has gone on since. Nothing else changes it, not even a newer reading."""
    if by_one_reader:
        return len(merged.steps) > len(expired.steps)
    # Another reader may find more steps in the same log, so only their times can tell.
    seen = times_in(expired)
    return bool(seen) and max(times_in(merged), default=0) > max(seen) + _PAUSE_SECONDS
