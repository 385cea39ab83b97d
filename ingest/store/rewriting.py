"""Redact the stored steps of a run again, in place. Their numbers, sizes and inheritance stay."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import astuple

from ingest import models, trace
from ingest.formats import describe
from ingest.models.runs import STEPS_PER_PACK
from ingest.redact import redact_run, redact_text
from ingest.store.database import key_of, pack, unpack
from ingest.store.rows import shared_key, target_of
from ingest.store.save import opening_of
from ingest.store.search import entries


@dataclass
class Rewrite:
    """New values for a run's rows. They are made before the transaction, and a pack at a time."""

    row: models.Run
    packs: dict[int, bytes] = field(default_factory=dict)  # by number, as is the next
    changed: dict[int, dict[str, Any]] = field(default_factory=dict)  # steps
    opening: str = ""

    def write(self) -> None:
        """Call it while `writing`."""
        for number, data in self.packs.items():
            self.row.packs.filter(number=number).update(data=data)
        entries.make_again(self.row.id)
        for number, values in self.changed.items():
            self.row.steps.filter(number=number).update(**values)
        if self.opening:
            models.Run.objects.filter(id=self.row.id).update(opening=self.opening)
        heading = _heading(self.row)
        for call, key in self.row.modelcalls.values_list("id", "key"):
            if (new := redact_text(key)) != key:
                self.row.modelcalls.filter(id=call).update(shared_key=shared_key(heading, new))


def rewrite_of(row: models.Run, on_change: Callable[[list[Any], list[Any]], None]) -> Rewrite:
    """Find what today's rules change in a run's steps. `on_change` gets a step's values before and after."""
    rewrite, run = Rewrite(row), _heading(row)
    cwd = redact_text(row.cwd) or None
    for number in row.packs.order_by("number").values_list("number", flat=True):
        for data in row.packs.filter(number=number).values_list("data", flat=True):
            old = unpack(data, list[trace.Step])
            run.steps = list(map(copy, old))
            redact_run(run)
            rewrite.opening = rewrite.opening or opening_of(run)
            if run.steps == old:
                continue
            acts = [describe(step, cwd) for step in run.steps]
            rewrite.packs[number] = pack(run.steps)
            for place, (was, step, act) in enumerate(
                zip(old, run.steps, acts, strict=True), number * STEPS_PER_PACK
            ):
                if was != step:
                    on_change(list(astuple(was)), list(astuple(step)))
                    rewrite.changed[place] = {
                        "target": "" if place < row.expired_steps else target_of(act),
                        "shared_key": shared_key(run, step.key),
                        "child_key": key_of(run.agent, step.child) if step.child else None,
                    }
    return rewrite


def _heading(row: models.Run) -> trace.Run:
    return trace.Run(redact_text(row.agent), "", global_keys=row.global_keys)
