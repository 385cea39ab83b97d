"""The rows of a run's steps and model calls. Those of an unchanged beginning are left as they are."""

from collections.abc import Sequence
from typing import Any

import msgspec
import xxhash

from ingest import models
from ingest.actions import Act
from ingest.models.runs import STEPS_PER_PACK
from ingest.search.entries import HEADING, entry_of_heading, entry_of_steps
from ingest.search.texts import heading_of, work_of
from ingest.store.database import insert, key_of, pack
from ingest.store.load import Stored
from ingest.store.prices import load_prices
from ingest.store.search import entries
from ingest.trace import ModelCall, Run, Step, Tokens
from ingest.trace.comparing import common_start
from ingest.trace.pricing import Prices, cost_of
from ingest.trace.sizes import Sizes, sizes_of

_TARGET_CHARACTERS = 200

_COPYABLE = ("number", "at", "shared_key", "inherited")
_ACT = ("tool", "action", "target", "outcome")
STEP_COLUMNS = (*_COPYABLE, "kind", "call", *_ACT, "text_tokens", "result_tokens", "child_key")
_PRICING = ("estimated", "recorded_cost", "cost_usd", "assumed", "tier", "searches", "aside")
_WORK = ("added", "branch", "skill", "pull_request")
_CALL = (*_COPYABLE, "key", "model", "provider", *_PRICING, "request", *_WORK, "changed")
CALL_COLUMNS = (*_CALL, *Tokens.__struct_fields__)
_NO_USAGE = (None,) * len(Tokens.__struct_fields__)


class Rows:
    """The rows to write. They are made before the transaction, so that it holds the lock only to write."""

    def __init__(self, stored: Stored, before: Run | None, anew: bool = False, expired: int = 0) -> None:
        """Make the rows from the first change on or, with `anew`, from the beginning.

        The first `expired` steps keep their rows, since only those still tell their sizes and actions.
        """
        run, self.rewrites = stored.run, before is not None
        before = None if anew else before
        self.first_call = common_start(run.calls, before.calls) if before else 0
        call_numbers = _call_numbers(run)
        same_steps = 0
        if before and before.cwd == run.cwd:
            same_steps = min(
                common_start(run.steps, before.steps), common_start(call_numbers, _call_numbers(before))
            )
        self.first_pack = same_steps // STEPS_PER_PACK
        self.first_step = max(self.first_pack * STEPS_PER_PACK, expired)

        self.steps = [
            step_row(run, number, step, act, call_numbers[number], sizes)
            for number, (step, act, sizes) in enumerate(
                zip(run.steps, stored.acts, stored.sizes, strict=True)
            )
            if number >= self.first_step
        ]
        self.prices = load_prices()
        self.calls = [
            call_row(run, number, call, self.prices)
            for number, call in enumerate(run.calls[self.first_call :], self.first_call)
        ]
        self.packs, self.entries = [], []
        for start in range(self.first_pack * STEPS_PER_PACK, len(run.steps), STEPS_PER_PACK):
            number, packed = start // STEPS_PER_PACK, run.steps[start : start + STEPS_PER_PACK]
            self.packs.append((number, pack(packed)))
            targets = map(target_of, stored.acts[start : start + STEPS_PER_PACK])
            self.entries.append(entry_of_steps(number, packed, targets))
        heading = heading_of(run, work_of(run.calls))
        self.has_new_heading = not before or heading != heading_of(before, work_of(before.calls))
        if self.has_new_heading:
            self.entries.append(entry_of_heading(heading))

    def write(self, run_id: int) -> None:
        tables: list[tuple[Any, int, Sequence[str], Sequence[tuple[Any, ...]]]] = [
            (models.Step, self.first_step, STEP_COLUMNS, self.steps),
            (models.ModelCall, self.first_call, CALL_COLUMNS, self.calls),
            (models.StepPack, self.first_pack, ("number", "data"), self.packs),
        ]
        for model, first, columns, rows in tables:
            if self.rewrites:
                model.objects.filter(run=run_id, number__gte=first).delete()
            insert(model, ("run_id", *columns), [(run_id, *row) for row in rows])
        if self.rewrites:
            entries.remove(run_id, self.first_pack)
            if self.has_new_heading:
                entries.remove(run_id, HEADING, HEADING)
        entries.add(run_id, self.entries)


def shared_key(run: Run, key: str) -> int | None:
    return xxhash.xxh3_64_intdigest(f"{run.agent} {key}".encode()) >> 1 if run.global_keys else None


def target_of(act: Act) -> str:
    return act.target[:_TARGET_CHARACTERS]


def step_row(
    run: Run, number: int, step: Step, act: Act, call_number: int | None, sizes: Sizes | None = None
) -> tuple[Any, ...]:
    return (
        *(number, step.at, shared_key(run, step.key), False, step.kind.value, call_number),
        *(step.tool, act.action.value, target_of(act), step.outcome.value),
        *(sizes or sizes_of(step)),
        key_of(run.agent, step.child) if step.child else None,
    )


def call_row(run: Run, number: int, call: ModelCall, prices: Prices) -> tuple[Any, ...]:
    cost = cost_of(call, prices)
    return (
        *(number, call.at, shared_key(run, call.key), False, call.key, call.model or ""),
        *(call.provider or "", call.estimated, call.recorded_cost, cost.usd, cost.assumed),
        *(call.tier or "", call.searches, call.aside, call.request or ""),
        msgspec.json.encode(call.added).decode() if call.added else "",
        *(call.branch or "", call.skill or "", call.pull_request or ""),
        msgspec.json.encode(call.changed).decode() if call.changed else "",
        *(msgspec.structs.astuple(call.tokens) if call.tokens else _NO_USAGE),
    )


def _call_numbers(run: Run) -> list[int | None]:
    numbers: dict[str | None, int] = {call.key: number for number, call in enumerate(run.calls)}
    return [numbers.get(step.call) for step in run.steps]
