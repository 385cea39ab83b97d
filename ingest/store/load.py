"""Stored runs as plain values again."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec

from ingest import models, trace
from ingest.actions import Act
from ingest.formats import describe
from ingest.models.runs import STEPS_PER_PACK
from ingest.store.database import batches, execute, unpack
from ingest.trace.sizes import Sizes, sizes_of

TEXT_FIELDS = (
    *("parent_id", "title", "cwd", "repository", "service", "branch"),
    *("role", "agent_version", "exit_status", "label"),
)
OTHER_FIELDS = ("agent", "source_id", "passed", "batch", "global_keys")
_CALL_FIELDS = [name for name in trace.ModelCall.__struct_fields__ if name != "tokens"]
_BILLED = f"""
    SELECT inherited, model, at, provider, recorded_cost, estimated, tier, searches,
    {", ".join(trace.Tokens.__struct_fields__)} FROM ingest_modelcall WHERE run_id = %s ORDER BY number
"""
_decode_added = msgspec.json.Decoder(tuple[trace.Addition, ...]).decode
_decode_changed = msgspec.json.Decoder(tuple[trace.Change, ...]).decode


@dataclass
class Stored:
    """A run with its row, and the numbers of the steps and model calls that another run answers for."""

    row: models.Run
    run: trace.Run
    inherited: set[int] = field(default_factory=set)
    inherited_calls: set[int] = field(default_factory=set)

    @cached_property
    def acts(self) -> list[Act]:
        return [describe(step, self.run.cwd) for step in self.run.steps]

    @cached_property
    def sizes(self) -> list[Sizes]:
        return list(map(sizes_of, self.run.steps))

    def read_inherited(self) -> None:
        self.inherited = set(self.row.steps.filter(inherited=True).values_list("number", flat=True))
        self.inherited_calls = set(
            self.row.modelcalls.filter(inherited=True).values_list("number", flat=True)
        )


def load(row: models.Run) -> Stored:
    """Load a whole run.

    A writer may come between the queries. Whoever writes what follows from them checks `row.revision`.
    """
    packs = row.packs.order_by("number").values_list("data", flat=True)
    steps = [step for data in packs for step in unpack(data, list[trace.Step])]
    stored = Stored(row, run_of(row, steps, load_calls(row.id)))
    stored.read_inherited()
    return stored


def run_of(row: models.Run, steps: list[trace.Step], calls: list[trace.ModelCall]) -> trace.Run:
    about: dict[str, Any] = {name: getattr(row, name) or None for name in TEXT_FIELDS}
    about |= {name: getattr(row, name) for name in OTHER_FIELDS}
    return trace.Run(steps=steps, calls=calls, **about)


def load_calls(run_id: int, first: int = 0) -> list[trace.ModelCall]:
    columns = ", ".join((*_CALL_FIELDS, *trace.Tokens.__struct_fields__))
    sql = f"SELECT {columns} FROM ingest_modelcall WHERE run_id = %s AND number >= %s ORDER BY number"
    rows = execute(sql, run_id, first)
    return [_call(*row) for row in rows]


def _call(key: str, model: str, at: float | None, provider: str, *others: Any) -> trace.ModelCall:
    cost, estimated, tier, searches, aside, request, added, branch, skill, pull_request, *rest = others
    changed, *buckets = rest
    tokens = None if None in buckets else trace.Tokens(*buckets)
    terms = (cost, estimated, tier or None, searches, aside, request or None)
    work = (_decode_added(added) if added else (), branch or None, skill or None, pull_request or None)
    changes = _decode_changed(changed) if changed else ()
    return trace.ModelCall(key, model or None, at, tokens, provider or None, *terms, *work, changes)


def load_billed(run_id: int) -> tuple[list[trace.ModelCall], set[int]]:
    """Load a run's model calls with only what they are priced by, and the numbers of the inherited ones."""
    calls, inherited = [], set()
    for number, row in enumerate(execute(_BILLED, run_id)):
        is_copy, model, at, provider, cost, estimated, tier, searches = row[:8]
        tokens = None if None in (buckets := row[8:]) else trace.Tokens(*buckets)
        calls.append(
            trace.ModelCall(
                "", model or None, at, tokens, provider or None, cost, estimated, tier or None, searches
            )
        )
        if is_copy:
            inherited.add(number)
    return calls, inherited


def load_steps(run_id: int, numbers: Iterable[int]) -> dict[int, trace.Step]:
    """Load some steps in full, by number. Those that do not exist are left out."""
    wanted = set(numbers)
    found = {}
    for batch in batches(sorted({number // STEPS_PER_PACK for number in wanted})):
        packs = models.StepPack.objects.filter(run=run_id, number__in=batch).order_by("number")
        for pack_number, data in packs.values_list("number", "data"):
            steps = enumerate(unpack(data, list[trace.Step]), pack_number * STEPS_PER_PACK)
            found.update({number: step for number, step in steps if number in wanted})
    return found
