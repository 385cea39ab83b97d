"""What must be known of a whole stored run to add to it. It has no text, and is read once for many steps."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

from ingest import models, trace
from ingest.models.runs import STEPS_PER_PACK
from ingest.search.texts import CALL_FIELDS, Work, work_of
from ingest.store.copies import relatives_of
from ingest.store.database import execute, in_pages, unpack
from ingest.store.save import asks
from ingest.store.totals import RunningSums

_PACKS_AT_ONCE = 10
_CALLS = f"""
    SELECT number, key, estimated AND aside, {", ".join(CALL_FIELDS)} FROM ingest_modelcall WHERE run_id = %s
"""


class _Keys(Struct):
    """A step of a pack, of which no text is decoded."""

    key: str
    call: str | None = None


class Outline:
    def __init__(self, row: models.Run) -> None:
        self.version = version_of(row)
        # Their numbers, by key.
        self.steps: dict[str, int] = {}
        self.calls: dict[str, int] = {}
        self.opening: int | None = None  # the number of the prompt that the run is listed by
        self.lacking: set[str] = set()  # the keys of model calls that steps name, and the run does not have
        self.has_sums = False  # of calls that the source did not show
        self.work: set[Work] = set()  # all that its model calls have named
        self.relatives = relatives_of(row.id) if row.global_keys else set()

        for number, key, is_sum, *work in execute(_CALLS, row.id):
            self.calls[key] = number
            self.has_sums |= bool(is_sum)
            self.work.add(tuple(each or None for each in work))
        packs = row.packs.order_by("number").values_list("number", "data")
        for number, data in in_pages(packs, _PACKS_AT_ONCE):
            first = number * STEPS_PER_PACK
            self.note_steps(enumerate(unpack(data, list[_Keys]), first))
            if self.opening is None:
                steps = enumerate(unpack(data, list[trace.Step]), first)
                self.opening = next((place for place, step in steps if asks(step)), None)
        self.sums = RunningSums(row.id, row.started_at, len(self.steps), len(self.calls))

    def forget(self, steps: Iterable[trace.Step], calls: Iterable[trace.ModelCall]) -> None:
        """Drop the numbers of those that were replaced."""
        for step in steps:
            del self.steps[step.key]
        for call in calls:
            del self.calls[call.key]

    def note_calls(self, calls: Mapping[int, trace.ModelCall]) -> None:
        self.calls |= {call.key: number for number, call in calls.items()}
        self.has_sums |= any(call.is_sum for call in calls.values())
        self.work |= work_of(calls.values())

    def note_steps(self, steps: Iterable[tuple[int, trace.Step | _Keys]]) -> None:
        """Take steps, after their model calls."""
        for number, step in steps:
            self.steps[step.key] = number
            if step.call is not None and step.call not in self.calls:
                self.lacking.add(step.call)


def version_of(row: models.Run) -> tuple[Any, ...]:
    """Give what shows any change to a run, also if it was deleted or restored and has that revision again."""
    return row.id, row.revision, row.step_count, row.ended_at, row.expired, row.withdrawn
