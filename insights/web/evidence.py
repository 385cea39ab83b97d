"""The runs behind an insight, newest first, with short excerpts of the steps that it cites.

A viewer who may not open a run gets only each finding's own line about it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.core.paginator import Page, Paginator
from django.db.models import Count, F, Max, Q, QuerySet, Sum, Window
from django.db.models.functions import RowNumber

from ingest import trace
from ingest.models import ModelCall, Run, Step, StepPack
from ingest.models.runs import STEPS_PER_PACK
from ingest.store.database import unpack
from insights.accounts.access import Viewer
from insights.ledger.ledger import Item
from insights.models import Finding
from insights.queries.aggregates import CONTEXT_TOKENS
from insights.text.phrases import clip
from insights.timeline.failures import failure_of

RUNS = 8  # at first, and again each time more are asked for
FINDINGS = 2  # of a run: the most wasteful
STEPS = 6  # of a finding, which is the longest routine; of more, the first `_OPENING_STEPS` and the last
_OPENING_STEPS = 3
_LINE = 160  # characters
_TAIL = 2000  # characters in which to look for an error's last lines

_Place = tuple[int, int]  # a run's id and a step's number


class Call(NamedTuple):
    context: int
    cache_read: int
    cost_usd: float | None


class Excerpt(NamedTuple):
    step: Step
    text: str  # the command, file or words
    result: str
    same_as: int | None  # an earlier step with this very result
    skipped: int  # cited steps left out just before it
    calls: list[Call]  # where the cache was lost, the proof is in the usage: the call before, and its own


class Cited(NamedTuple):
    finding: Finding
    excerpts: list[Excerpt]


class Case(NamedTuple):
    run: Run
    may_open: bool
    waste_usd: float | None
    waste_tokens: int
    cited: list[Cited]
    more: int  # findings that are not shown


@dataclass(frozen=True)
class Evidence:
    page: "Page[Any]"
    cases: list[Case]


def evidence(findings: QuerySet[Finding], viewer: Viewer, page_number: str | None) -> Evidence:
    by_run = findings.values_list("run").annotate(Count("id"), Sum("waste_usd"), Sum("waste_tokens"))
    newest_first = by_run.alias(last=Max("at")).order_by(F("last").desc(nulls_last=True), "run")
    page = Paginator(newest_first, RUNS).get_page(page_number)
    runs = Run.objects.in_bulk([run for run, *_ in page])
    order = (F("waste_usd").desc(nulls_last=True), "-waste_tokens", "step")
    placed = findings.filter(run__in=runs).annotate(place=Window(RowNumber(), "run", order))
    shown = list(placed.filter(place__lte=FINDINGS).order_by("step"))

    opened = [finding for finding in shown if viewer.may_open(runs[finding.run_id])]
    rows, texts = _load((finding.run_id, number) for finding in opened for number in _sample(finding.steps))
    rebuilt = {(f.run_id, number) for f in opened if Item.REBUILD in f.receipt for number in f.steps}
    calls = _calls({place: row.call for place, row in rows.items() if place in rebuilt})
    cited = defaultdict(list)
    for finding in shown:
        cited[finding.run_id].append(Cited(finding, _excerpts(finding, rows, texts, calls)))
    cases = [
        Case(runs[run], viewer.may_open(runs[run]), usd, int(tokens), cited[run], count - len(cited[run]))
        for run, count, usd, tokens in page
    ]
    return Evidence(page, cases)


def _sample(steps: Sequence[int]) -> Sequence[int]:
    return steps if len(steps) <= STEPS else [*steps[:_OPENING_STEPS], steps[-1]]


def _load(places: Iterable[_Place]) -> tuple[dict[_Place, Step], dict[_Place, trace.Step]]:
    """Two queries, however many runs. A run whose text has expired still has its rows."""
    steps, packs = Q(pk__in=[]), Q(pk__in=[])
    for run, number in places:
        steps |= Q(run=run, number=number)
        packs |= Q(run=run, number=number // STEPS_PER_PACK)
    texts = {
        (run, number): step
        for run, pack, data in StepPack.objects.filter(packs).values_list("run", "number", "data")
        for number, step in enumerate(unpack(data, list[trace.Step]), pack * STEPS_PER_PACK)
    }
    return {(row.run_id, row.number): row for row in Step.objects.filter(steps)}, texts


def _calls(numbers: Mapping[_Place, int | None]) -> dict[_Place, list[Call]]:
    """For each step, the model call before its own, and its own."""
    pairs = {place: (call - 1, call) for place, call in numbers.items() if call is not None}
    wanted = Q(pk__in=[])
    for (run, _), pair in pairs.items():
        wanted |= Q(run=run, number__in=pair)
    rows = ModelCall.objects.filter(wanted, input__isnull=False).annotate(context=CONTEXT_TOKENS)
    found = {
        (run, number): Call(size, cached or 0, usd)
        for run, number, size, cached, usd in rows.values_list(
            "run", "number", "context", "cache_read", "cost_usd"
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
    calls: Mapping[_Place, list[Call]],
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
    """For a failure, the line that names it, or else its end. Anything else is known by its start."""
    result = step.result or ""
    if step.outcome is not trace.Outcome.ERROR:
        return clip(result, _LINE)
    if failure := failure_of(result):
        return clip(failure.line, _LINE)
    lines = [line for line in result[-_TAIL:].splitlines() if line.strip()]
    return "\n".join(clip(line, _LINE) for line in lines[-3:])
