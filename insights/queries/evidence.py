"""The runs behind an insight, newest first, with short excerpts of the steps that it cites.

A viewer who may not open a run gets only each finding's own line about it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import msgspec
from django.db.models import Count, F, Max, QuerySet, Sum, Window
from django.db.models.functions import RowNumber

from ingest import trace
from ingest.models import Run, Step
from ingest.models.runs import STEPS_PER_PACK
from ingest.store.database import unpack
from insights.accounts.access import Viewer
from insights.detectors import base
from insights.models import Finding
from insights.queries import visible
from insights.queries.aggregates import CONTEXT_TOKENS
from insights.queries.filters import Filter
from insights.text.phrases import clip
from insights.timeline.failures import failure_of

FINDINGS = 2  # of a run: the costliest, which no status changes
STEPS = 6  # of a finding, which is the longest routine; of more, the first `_OPENING_STEPS` and the last
_OPENING_STEPS = 3
_LINE = 160  # characters
_TAIL = 2000  # characters in which to look for an error's last lines

RunSums = tuple[int, int, float | None, int]  # a run's id, its findings, their wasted dollars and tokens
_Place = tuple[int, int]  # a run's id and a step's number


class CallUsage(NamedTuple):
    context: int
    cache_read: int
    cost_usd: float | None


class Excerpt(NamedTuple):
    step: Step
    text: str  # the command, file or words
    result: str
    same_as: int | None  # an earlier step with this very result
    skipped: int  # cited steps left out just before it
    calls: list[CallUsage]  # only for a cache rebuild: the model call before this step's, and its own


class CitedFinding(NamedTuple):
    finding: Finding
    excerpts: list[Excerpt]


class CitedRun(NamedTuple):
    id: int
    agent: str
    opened: Run | None  # None for a viewer who may not open it
    waste_usd: float | None
    waste_tokens: int
    cited: list[CitedFinding]
    more: int  # findings that are not shown


def runs_behind(chosen: Filter, viewer: Viewer) -> QuerySet[Finding, RunSums]:
    """Sum the findings of each run, newest run first. Give a page of them to `cited_runs`."""
    by_run = visible.findings(chosen, viewer).values_list("run")
    sums = by_run.annotate(Count("id"), Sum("waste_usd"), Sum("waste_tokens"))
    return sums.alias(last=Max("at")).order_by(F("last").desc(nulls_last=True), "run")


def cited_runs(sums: Sequence[RunSums], chosen: Filter, viewer: Viewer) -> list[CitedRun]:
    """Load these runs with their costliest findings, in the same few queries however many they are."""
    runs = visible.runs(Filter(), viewer).in_bulk([run for run, *_ in sums])
    order = (F("cost_usd").desc(nulls_last=True), "-cost_tokens", "step")
    findings = visible.findings(chosen, viewer).filter(run__in=runs)
    placed = findings.annotate(place=Window(RowNumber(), "run", order))
    shown = list(placed.filter(place__lte=FINDINGS).order_by("step"))

    sampled: dict[Run, list[int]] = defaultdict(list)
    for finding in shown:
        sampled[runs[finding.run_id]] += _sample(finding.steps)
    rows, texts = _load(sampled, viewer)
    rebuilt = {(f.run_id, number) for f in shown if _is_rebuild(f) for number in f.steps}
    calls = _calls({place: row.call for place, row in rows.items() if place in rebuilt}, runs, viewer)
    cited = defaultdict(list)
    for finding in shown:
        cited[finding.run_id].append(CitedFinding(finding, _excerpts(finding, rows, texts, calls)))
    return [
        CitedRun(
            id=run,
            agent=runs[run].agent,
            opened=runs[run] if viewer.may_open(runs[run]) else None,
            waste_usd=usd,
            waste_tokens=int(tokens),
            cited=cited[run],
            more=count - len(cited[run]),
        )
        for run, count, usd, tokens in sums
        if run in runs
    ]


def _is_rebuild(finding: Finding) -> bool:
    """Tell that by its claim, since a false alarm's receipt is empty."""
    return bool(msgspec.json.decode(finding.data, type=base.Finding[Any]).claim.rebuilt)


def _sample(steps: Sequence[int]) -> Sequence[int]:
    return steps if len(steps) <= STEPS else [*steps[:_OPENING_STEPS], steps[-1]]


def _load(
    sampled: Mapping[Run, list[int]], viewer: Viewer
) -> tuple[dict[_Place, Step], dict[_Place, trace.Step]]:
    """Load the rows and the text of these steps. A run whose text has expired still has its rows."""
    if not sampled:
        return {}, {}
    steps, packs = [], []
    for run, numbers in sampled.items():
        steps.append(visible.steps(run, viewer).filter(number__in=numbers))
        packs.append(visible.packs([run], viewer).filter(number__in={n // STEPS_PER_PACK for n in numbers}))
    texts = {
        (run_id, number): step
        for run_id, pack, data in reduce(or_, packs).values_list("run", "number", "data")
        for number, step in enumerate(unpack(data, list[trace.Step]), pack * STEPS_PER_PACK)
    }
    return {(row.run_id, row.number): row for row in reduce(or_, steps)}, texts


def _calls(
    numbers: Mapping[_Place, int | None], runs: Mapping[int, Run], viewer: Viewer
) -> dict[_Place, list[CallUsage]]:
    """Load, for each step, the model call before its own, and its own."""
    pairs = {place: (call - 1, call) for place, call in numbers.items() if call is not None}
    if not pairs:
        return {}
    wanted: dict[int, list[int]] = defaultdict(list)
    for (run, _), pair in pairs.items():
        wanted[run] += pair
    by_run = (visible.model_calls(runs[run], viewer).filter(number__in=wanted[run]) for run in wanted)
    rows = reduce(or_, by_run).filter(input__isnull=False)
    found = {
        (run, number): CallUsage(size, cached or 0, usd)
        for run, number, size, cached, usd in rows.values_list(
            "run", "number", CONTEXT_TOKENS, "cache_read", "cost_usd"
        )
    }
    return {
        (run, step): [found[run, call] for call in pair if (run, call) in found]
        for (run, step), pair in pairs.items()
    }


def _excerpts(
    finding: Finding,
    rows: Mapping[_Place, Step],
    texts: Mapping[_Place, trace.Step],
    calls: Mapping[_Place, list[CallUsage]],
) -> list[Excerpt]:
    excerpts = []
    first_with: dict[str, int] = {}
    sample = _sample(finding.steps)
    for number in sample:
        if (row := rows.get((finding.run_id, number))) is None:
            continue
        step = texts.get((finding.run_id, number)) or trace.Step("", trace.Kind(row.kind))
        first = first_with.setdefault(step.result, number) if step.result else number
        text = row.target or step.text or (str(step.arguments) if step.arguments else "")
        skipped = len(finding.steps) - len(sample) if number == sample[-1] else 0
        same_as = None if first == number else first
        usage = calls.get((finding.run_id, number), [])
        excerpts.append(Excerpt(row, clip(text, _LINE), _result(step), same_as, skipped, usage))
    return excerpts


def _result(step: trace.Step) -> str:
    """Quote a result's start. Of a failure, quote the line that names it, or else its end."""
    result = step.result or ""
    if step.outcome is not trace.Outcome.ERROR:
        return clip(result, _LINE)
    if failure := failure_of(result):
        return clip(failure.line, _LINE)
    lines = [line for line in result[-_TAIL:].splitlines() if line.strip()]
    return "\n".join(clip(line, _LINE) for line in lines[-3:])
