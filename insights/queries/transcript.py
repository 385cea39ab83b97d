"""What is in one run: its steps, model calls, findings and relatives. Only for whoever may open it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet, Sum

from ingest import trace
from ingest.models import ModelCall, Run, Step
from ingest.store import key_of, load_steps
from ingest.store.database import execute
from insights.accounts.access import Viewer
from insights.models import Analysis, Finding, Redaction
from insights.pipeline.signals import DETECT_STAGE
from insights.queries import visible
from insights.queries.filters import Filter

# Of a long run, whole blocks of so many rows are kept in memory, but for the latest, which may still change.
_BLOCK_STEPS = 500
_LONG_RUNS_KEPT = 3  # each step takes some 400 bytes


class StepRow(NamedTuple):
    """A step without its text."""

    number: int
    kind: str
    at: float | None
    call: int | None
    inherited: bool
    tool: str
    action: str
    target: str
    outcome: str
    text_tokens: int
    result_tokens: int | None


class Work(NamedTuple):
    branches: list[str]
    pull_requests: list[str]
    skills: list[str]


def steps(run: Run, viewer: Viewer) -> QuerySet[Step]:
    return visible.steps(run, viewer).order_by("number")


def step_rows(run: Run, viewer: Viewer) -> list[StepRow]:
    """Load all of a run's steps."""
    if not viewer.may_open(run):
        return []
    rows = steps(run, viewer).values_list(*StepRow._fields)
    kept = (run.step_count // _BLOCK_STEPS - 1) * _BLOCK_STEPS
    if kept <= 0 or not Redaction.is_hidden():  # redacting changes rows where they lie
        return _rows(*rows.query.sql_with_params())
    early, late = rows.filter(number__lt=kept), rows.filter(number__gte=kept)
    # A step that changes gets a row with a higher id, unless it only expires or turns out to be a copy.
    sums = early.aggregate(Count("id"), Sum("id"), copied=Sum("number", filter=Q(inherited=True)))
    state = (run.expired_steps, *sums.values())
    return _kept_rows(*early.query.sql_with_params(), state) + _rows(*late.query.sql_with_params())


def _rows(sql: str, parameters: tuple[object, ...]) -> list[StepRow]:
    """Run a query that the ORM wrote. It would itself take twice as long to read the rows."""
    return list(map(StepRow._make, execute(sql, *parameters)))


@lru_cache(maxsize=_LONG_RUNS_KEPT)
def _kept_rows(sql: str, parameters: tuple[object, ...], _state: object) -> list[StepRow]:
    return _rows(sql, parameters)


def step_row(run: Run, number: int, viewer: Viewer) -> StepRow | None:
    values = steps(run, viewer).filter(number=number).values_list(*StepRow._fields).first()
    return StepRow._make(values) if values else None


def step_texts(run: Run, numbers: Iterable[int], viewer: Viewer) -> dict[int, trace.Step]:
    """Load some steps in full, by number."""
    return load_steps(run.id, numbers) if viewer.may_open(run) else {}


def model_call(run: Run, number: int, viewer: Viewer) -> ModelCall | None:
    return visible.model_calls(run, viewer).filter(number=number).first()


def work(run: Run, viewer: Viewer) -> Work:
    """Name what a run's own model calls worked on, the costliest first."""
    spent = [defaultdict[str, float](float) for _ in Work._fields]
    rows = visible.call_spend(Filter(), viewer).filter(run=run).order_by("id")
    named = rows.values_list("usd", "branch", "pull_request", "skill") if viewer.may_open(run) else []
    for usd, *names in named:
        for sums, name in zip(spent, names, strict=True):
            sums[name] += usd or 0
    return Work(*(sorted(filter(None, sums), key=sums.__getitem__, reverse=True) for sums in spent))


def findings(run: Run, viewer: Viewer) -> list[Finding]:
    """List its findings by first step, each with its insight's kind, title and status."""
    if not viewer.may_open(run):
        return []
    own = visible.findings(Filter(), viewer).filter(run=run)
    figures = ("step", "steps", "detail", "cost_usd", "waste_usd", "waste_tokens")
    shown = own.select_related("insight").only(*figures, "insight__kind", "insight__title", "insight__status")
    return list(shown.order_by("step", "insight"))


def analysis(run: Run, viewer: Viewer) -> Analysis | None:
    return visible.shared(Analysis, viewer).filter(run=run).first() if viewer.may_open(run) else None


def analysis_due(run: Run, viewer: Viewer) -> bool:
    """Say whether the detectors have yet to read the run as it now is."""
    read = visible.stage_records(viewer).filter(run=run, stage=DETECT_STAGE, revision=run.revision)
    return viewer.may_open(run) and not read.exists()


def parent(run: Run, viewer: Viewer) -> Run | None:
    return run.parent() if run.parent_key and viewer.may_open(run) else None


def subagents(run: Run, viewer: Viewer) -> list[Run]:
    return list(run.children().order_by("started_at", "id")) if viewer.may_open(run) else []


def started(run: Run, source_ids: Iterable[str], viewer: Viewer) -> dict[str, Run]:
    """Find the runs that some of its steps started, by the ids that the steps give them."""
    named = {key_of(run.agent, source_id): source_id for source_id in source_ids}
    own = visible.transcripts(Filter(), viewer).filter(person=run.person_id)
    return {named[child.key]: child for child in own.filter(key__in=named)}


def original(run: Run, viewer: Viewer) -> Run | None:
    """Find the run that counts the last of the steps that this one inherited."""
    inherited = visible.model_calls(run, viewer).filter(inherited=True)
    last = inherited.order_by("-number").values("shared_key")[:1]
    counting = visible.shared(ModelCall, viewer).filter(shared_key=last, inherited=False).values("run")
    return visible.transcripts(Filter(), viewer).filter(id__in=counting).first()
