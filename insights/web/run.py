"""The Run page: what happened? And the parts of it that load on demand."""

from collections import defaultdict
from typing import NamedTuple

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from ingest.models import ModelCall, Run
from ingest.store import load_steps
from insights.accounts.access import Need, needs, viewer_of
from insights.models import Analysis, Finding, Insight
from insights.pipeline.signals import DETECT_STAGE
from insights.queries.failures import failures_of
from insights.queries.runs import with_waste
from insights.text.phrases import plural
from insights.upkeep.erase import erase_runs
from insights.web.transcript.outline import Row
from insights.web.transcript.sections import Gap, Transcript
from insights.web.transcript.steps import Shown
from insights.web.transcript.strip import strip_of

_DIGITS = 9  # more steps than any run has


class Sightings(NamedTuple):
    """One insight's findings in a run."""

    insight: Insight
    steps: list[int]
    waste_usd: float | None
    waste_tokens: int


@needs(Need.READ)
def run(request: HttpRequest, run_id: int) -> HttpResponse:
    row = _opened(request, run_id)
    transcript = Transcript(row)
    step = _number(request, "step")
    if step is not None and step >= len(transcript.rows):
        step = None
    starts = sorted({finding.step for finding in transcript.findings})
    copied = sum(each.inherited for each in transcript.rows)
    analysis = Analysis.objects.filter(run=row).first()
    mean_ms = analysis.features["mean_duration_ms"] if analysis and analysis.features else None
    context = {
        "run": row,
        "seconds": (row.ended_at - row.started_at).total_seconds()
        if row.started_at and row.ended_at
        else None,
        "analysis": analysis,
        "analysis_due": not row.stages.filter(stage=DETECT_STAGE, revision=row.revision).exists(),
        "failures": failures_of(row, viewer_of(request)),
        "mean_seconds": mean_ms and mean_ms / 1000,
        "parent": row.parent() if row.parent_key else None,
        "copied": copied,
        "original": _original(request, row) if copied else None,
        "children": row.children().order_by("started_at", "id"),
        "findings": transcript.findings,
        "insights": _by_insight(transcript.findings),
        "strip": strip_of(transcript, step),
        "part": transcript.around(step),
        "step": step,
        "no_such_step": step is None and bool(request.GET.get("step")),
        "previous": max((start for start in starts if step is not None and start < step), default=None),
        "next": next((start for start in starts if step is None or start > step), None),
        "may_delete": _may_delete(request, row),
    }
    return render(request, "runs/run.html", context)


@needs(Need.READ)
def steps(request: HttpRequest, run_id: int) -> HttpResponse:
    """A gap in a transcript, the inside of a fold, or the start of a subagent's run."""
    row = _opened(request, run_id)
    gap = Gap(_number(request, "start") or 0, _number(request, "stop") or row.step_count)
    part = Transcript(row).fill(gap, "unfolded" in request.GET, "backwards" in request.GET)
    return render(request, "runs/_part.html", {"run": row, "part": part, "nested": "nested" in request.GET})


@needs(Need.READ)
def step(request: HttpRequest, run_id: int, number: int) -> HttpResponse:
    shown = _shown(_opened(request, run_id), number)
    return render(request, "runs/_body.html", {"run": shown.run, "shown": shown})


@needs(Need.READ)
def step_text(request: HttpRequest, run_id: int, number: int) -> HttpResponse:
    text = _shown(_opened(request, run_id), number).in_full()
    return HttpResponse(text, content_type="text/plain; charset=utf-8")


@needs(Need.ACCOUNT)
def delete(request: HttpRequest, run_id: int) -> HttpResponse:
    """An admin can delete a run that they may not read."""
    row = get_object_or_404(Run, id=run_id)
    if not _may_delete(request, row):
        raise PermissionDenied("Only an admin, or whoever sent a run, can delete it.")
    if request.method != "POST":
        context = {"run": row, "named": viewer_of(request).may_open(row), "subagents": row.children().count()}
        return render(request, "runs/delete.html", context)
    messages.success(request, f"Deleted {plural(erase_runs(Run.objects.filter(id=row.id)), 'run')}.")
    return redirect("runs")


def _opened(request: HttpRequest, run_id: int) -> Run:
    row: Run = get_object_or_404(with_waste(Run.objects.select_related("project")), id=run_id)
    if not viewer_of(request).may_open(row):
        raise PermissionDenied("This run is someone else’s. Only they can read its transcript.")
    return row


def _original(request: HttpRequest, row: Run) -> Run | None:
    """The run that counts the last of the steps that this one copied."""
    last = row.modelcalls.filter(inherited=True).order_by("-number").values("shared_key")[:1]
    counting = ModelCall.objects.filter(shared_key=last, inherited=False).values("run")
    return viewer_of(request).transcripts(Run.objects.filter(id__in=counting)).first()


def _by_insight(findings: list[Finding]) -> list[Sightings]:
    """The most wasteful first."""
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.insight].append(finding)
    sightings = (
        Sightings(
            insight,
            sorted({each.step for each in group}),
            sum(each.waste_usd or 0 for each in group) or None,
            sum(each.waste_tokens for each in group),
        )
        for insight, group in groups.items()
    )
    return sorted(sightings, key=lambda each: (-(each.waste_usd or 0), -each.waste_tokens))


def _may_delete(request: HttpRequest, row: Run) -> bool:
    viewer = viewer_of(request)
    return viewer.is_admin or (viewer.person is not None and viewer.person == row.person_id)


def _shown(row: Run, number: int) -> Shown:
    values = row.steps.filter(number=number).values_list(*Row._fields).first()
    texts = load_steps(row.id, [number]) if values else {}
    if not (values and texts):
        raise Http404("This run has no such step.")
    return Shown(row, Row._make(values), texts[number], opened=True)


def _number(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name, "").strip().replace(",", "")
    return int(text) if text.isdecimal() and len(text) <= _DIGITS else None
