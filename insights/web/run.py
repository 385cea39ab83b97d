"""The Run page: what happened? And the sections of it that load on demand."""

from collections import defaultdict
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from ingest.models import Run
from insights.accounts.access import Need, Viewer, needs, viewer_of
from insights.ledger.work import link_of
from insights.models import Finding, Insight
from insights.queries import transcript as queries
from insights.queries.failures import failures_of
from insights.queries.filters import Filter
from insights.queries.prices import prices_of_runs
from insights.queries.run_costs import awaits_profile, costs_of
from insights.queries.runs import count_subagents, deletable_run, open_run, run_exists
from insights.queries.subagents import missing_from
from insights.text.phrases import plural
from insights.upkeep.erase import erase_run
from insights.upkeep.forks import copies_of_run, erase_copies
from insights.web.transcript.costs import account_of
from insights.web.transcript.following import following
from insights.web.transcript.sections import Gap, Transcript
from insights.web.transcript.steps import ShownStep, load_shown
from insights.web.transcript.strip import strip_of

_DIGITS = 9  # more steps than any run has


class InsightInRun(NamedTuple):
    """One insight's findings in a run."""

    insight: Insight
    steps: list[int]
    waste_usd: float | None
    waste_tokens: int


@needs(Need.READ)
def run(request: HttpRequest, run_id: int) -> HttpResponse:
    """Show a run. A page that is open asks with the state that it has `seen`, and the steps that it shows."""
    viewer = viewer_of(request)
    row = _opened(run_id, viewer)
    now = following(row, viewer)
    if request.GET.get("seen") == now.state:
        return HttpResponse(status=204)
    transcript = Transcript(row, viewer, _numbers(request, "opened"), _numbers(request, "kept"))
    step = len(transcript.rows) - 1 if request.GET.get("step") == "last" else _number(request, "step")
    if step is not None and not 0 <= step < len(transcript.rows):
        step = None
    starts = sorted({finding.step for finding in transcript.findings})
    copied = sum(map(attrgetter("inherited"), transcript.rows))
    analysis = queries.analysis(row, viewer)
    mean_ms = analysis.features["mean_duration_ms"] if analysis and analysis.features else None
    work = queries.work(row, viewer)
    shown = Gap(_number(request, "start") or 0, _number(request, "stop") or 0)
    section = transcript.again(shown, step) if "seen" in request.GET else transcript.around(step)
    costliest, latest = transcript.costliest_and_latest()
    context = {
        "run": row,
        "following": now,
        "seconds": (row.ended_at - row.started_at).total_seconds()
        if row.started_at and row.ended_at
        else None,
        "prices": prices_of_runs([row], viewer),
        "analysis": analysis,
        "analysis_due": queries.analysis_due(row, viewer),
        "awaits_profile": not transcript.costs and awaits_profile(row, viewer),
        "failures": failures_of(row, viewer),
        "mean_seconds": mean_ms and mean_ms / 1000,
        "parent": queries.parent(row, viewer),
        "copied": copied,
        "original": queries.original(row, viewer) if copied else None,
        "children": queries.subagents(row, viewer),
        "missing_subagents": missing_from(row, viewer),
        "findings": transcript.findings,
        "insights": _by_insight(transcript.findings),
        "strip": strip_of(transcript, step),
        "account": transcript.costs and account_of(transcript.costs, transcript.later_calls),
        "costliest": costliest,
        "work": work,
        "pull_requests": [(key, link_of(key)) for key in work.pull_requests],
        "section": section,
        "nested": False,
        "latest": latest if section.later.size else [],
        "step": step,
        "no_such_step": step is None and bool(request.GET.get("step")),
        "previous": max((start for start in starts if step is not None and start < step), default=None),
        "next": next((start for start in starts if step is None or start > step), None),
        "may_delete": viewer.may_delete(row),
    }
    return render(request, "runs/run.html", context)


@needs(Need.READ)
def steps(request: HttpRequest, run_id: int) -> HttpResponse:
    """Load a gap in a transcript, the inside of a repeat, or the start of a subagent's run."""
    viewer = viewer_of(request)
    row = _opened(run_id, viewer)
    gap = Gap(_number(request, "start") or 0, _number(request, "stop") or row.step_count)
    section = Transcript(row, viewer).fill(gap, "expanded" in request.GET, "backwards" in request.GET)
    context = {"run": row, "section": section, "nested": "nested" in request.GET}
    return render(request, "runs/_section.html", context)


@needs(Need.READ)
def step(request: HttpRequest, run_id: int, number: int) -> HttpResponse:
    shown = _shown(run_id, number, viewer_of(request))
    return render(request, "runs/_body.html", {"run": shown.run, "shown": shown})


@needs(Need.READ)
def step_text(request: HttpRequest, run_id: int, number: int) -> HttpResponse:
    text = _shown(run_id, number, viewer_of(request), priced=False).in_full()
    return HttpResponse(text, content_type="text/plain; charset=utf-8")


@needs(Need.ACCOUNT)
def delete(request: HttpRequest, run_id: int) -> HttpResponse:
    """Ask whether to delete a run, and then delete it."""
    viewer = viewer_of(request)
    if (row := deletable_run(run_id, viewer)) is None:
        raise _refusal(run_id, viewer, "Only an admin, or whoever sent a run, can delete it.")
    copies = copies_of_run(row, viewer)
    if request.method != "POST":
        context = {"run": row, "named": viewer.may_open(row), "subagents": count_subagents(row, viewer)}
        return render(request, "runs/delete.html", context | {"copies": copies})
    forks = erase_copies(copies, request.POST)
    messages.success(request, f"Deleted {plural(forks + erase_run(row), 'run')}.")
    return redirect("runs")


def _opened(run_id: int, viewer: Viewer) -> Run:
    if (row := open_run(run_id, viewer)) is None:
        raise _refusal(run_id, viewer, "This run is someone else’s. Only they can read its transcript.")
    return row


def _refusal(run_id: int, viewer: Viewer, why: str) -> Exception:
    return PermissionDenied(why) if run_exists(run_id, Filter(), viewer) else Http404()


def _by_insight(findings: list[Finding]) -> list[InsightInRun]:
    """Group findings by insight, the most wasteful first."""
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.insight].append(finding)
    summed = (
        InsightInRun(
            insight,
            sorted({each.step for each in group}),
            sum(each.waste_usd or 0 for each in group) or None,
            sum(each.waste_tokens for each in group),
        )
        for insight, group in groups.items()
    )
    return sorted(summed, key=lambda each: (-(each.waste_usd or 0), -each.waste_tokens))


def _shown(run_id: int, number: int, viewer: Viewer, priced: bool = True) -> ShownStep:
    row = _opened(run_id, viewer)
    step_row = queries.step_row(row, number, viewer)
    loaded = (
        load_shown(row, [step_row], costs_of(row, viewer) if priced else None, viewer) if step_row else {}
    )
    if not loaded:
        raise Http404("This run has no such step.")
    return replace(loaded[number], opened=True)


def _numbers(request: HttpRequest, name: str) -> set[int]:
    typed = request.GET.get(name, "").split(",")
    return {int(each) for each in typed if each.isdecimal() and len(each) <= _DIGITS}


def _number(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name, "").strip().replace(",", "")
    return int(text) if text.isdecimal() and len(text) <= _DIGITS else None
