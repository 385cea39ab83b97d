"""What is in one run: its steps, model calls, findings and relatives. Only for whoever may open it."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import QuerySet

from ingest import trace
from ingest.models import ModelCall, Run, Step
from ingest.store import key_of, load_steps
from insights.accounts.access import Viewer
from insights.models import Analysis, Finding
from insights.pipeline.signals import DETECT_STAGE
from insights.queries import visible
from insights.queries.aggregates import CONTEXT_TOKENS
from insights.queries.filters import Filter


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


class CallSize(NamedTuple):
    number: int
    context: int | None
    cost_usd: float | None
    inherited: bool


def steps(run: Run, viewer: Viewer) -> QuerySet[Step]:
    return visible.steps(run, viewer).order_by("number")


def step_rows(run: Run, viewer: Viewer) -> list[StepRow]:
    return list(map(StepRow._make, steps(run, viewer).values_list(*StepRow._fields)))


def step_row(run: Run, number: int, viewer: Viewer) -> StepRow | None:
    values = steps(run, viewer).filter(number=number).values_list(*StepRow._fields).first()
    return StepRow._make(values) if values else None


def step_texts(run: Run, numbers: Iterable[int], viewer: Viewer) -> dict[int, trace.Step]:
    """Load some steps in full, by number."""
    return load_steps(run.id, numbers) if viewer.may_open(run) else {}


def model_call(run: Run, number: int, viewer: Viewer) -> ModelCall | None:
    return visible.model_calls(run, viewer).filter(number=number).first()


def call_sizes(run: Run, viewer: Viewer) -> list[CallSize]:
    in_order = visible.model_calls(run, viewer).order_by("number")
    return list(map(CallSize._make, in_order.values_list("number", CONTEXT_TOKENS, "cost_usd", "inherited")))


def findings(run: Run, viewer: Viewer) -> list[Finding]:
    """List its findings by first step, each with its insight."""
    if not viewer.may_open(run):
        return []
    own = visible.findings(Filter(), viewer).filter(run=run)
    return list(own.select_related("insight").defer("data", "receipt").order_by("step", "insight"))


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


def subagent(run: Run, source_id: str, viewer: Viewer) -> Run | None:
    """Find the run that one of its steps started."""
    own = visible.transcripts(Filter(), viewer).filter(person=run.person_id)
    return own.filter(key=key_of(run.agent, source_id)).first()


def original(run: Run, viewer: Viewer) -> Run | None:
    """Find the run that counts the last of the steps that this one inherited."""
    inherited = visible.model_calls(run, viewer).filter(inherited=True)
    last = inherited.order_by("-number").values("shared_key")[:1]
    counting = visible.shared(ModelCall, viewer).filter(shared_key=last, inherited=False).values("run")
    return visible.transcripts(Filter(), viewer).filter(id__in=counting).first()
