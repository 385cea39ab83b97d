"""The call that got earlier runs past an error."""

from typing import TypedDict

from ingest.models import Project
from ingest.redact import redact_text
from insights.accounts.access import Viewer
from insights.detectors import base
from insights.detectors.recurring_error import DETECTOR, Facts
from insights.detectors.recurring_error.finding import Signal as Incidents
from insights.detectors.recurring_error.fix import as_rule
from insights.detectors.recurring_error.looking_up import below, failure_in, is_like, look_up
from insights.detectors.shared.ways_out import added_risks
from insights.models import Insight, Signal, Status, Tuning
from insights.pipeline.findings import fingerprint
from insights.pipeline.guarding import with_way_out
from insights.pipeline.signals import decoded
from insights.queries import visible
from insights.queries.filters import Filter
from insights.text.phrases import clip
from insights.text.quoting import COMMAND_CHARACTERS, impersonal
from insights.timeline.failures import Failure

_ERROR_CHARACTERS = 160  # as many as the insight shows


class WayOut(TypedDict):
    project: str
    runs: int  # that met the error
    error: str
    failed: str
    first: list[str]  # the calls that had to come before the one that worked
    worked: str
    advice: str  # the same as a rule, where it can be put as one
    risks: list[str]  # that the way out has and the failed call had not
    insight: str | None
    run: int | None  # where it worked, if that is a run that the viewer may open
    step: int | None


class KnownFix(TypedDict):
    fix: WayOut | None


def known_fix(error: str, project: str, viewer: Viewer) -> KnownFix:
    """Find the way out of an error in a project or, with none named, in the one that met it most.

    Of runs that the viewer may not open, it tells only what an insight shows to all.
    """
    if not (failure := failure_in(redact_text(error))):
        return {"fix": None}
    projects = visible.shared(Project, viewer).filter(merged_into=None).order_by("name")
    if project:
        projects = projects.filter(id__in=visible.projects_named(project, viewer))
    found = (_in_project(below(failure, each.short_name), each, viewer) for each in projects)
    return {"fix": max(filter(None, found), key=lambda each: each["runs"], default=None)}


def _in_project(failure: Failure, project: Project, viewer: Viewer) -> WayOut | None:
    insights = visible.shared(Insight, viewer).filter(listed=True)
    insight = insights.filter(id=fingerprint(project.name, DETECTOR.kind, failure.fingerprint)).first()
    shared = _of_insight(failure, insight, viewer) if insight else None
    if insight and shared and insight.status == Status.FALSE_ALARM:
        return None
    own = look_up(failure, _incidents(project, viewer))
    facts, runs = shared or (own[:2] if own else (None, 0))
    if not facts or Tuning.of(project.id).ignores(
        DETECTOR.kind, base.Finding(failure.fingerprint, (), "", facts)
    ):
        return None
    example = own if own and own.facts == facts else None
    return WayOut(
        project=project.name,
        runs=runs,
        error=_excerpt(facts.error, _ERROR_CHARACTERS),
        failed=_excerpt(facts.failed),
        first=list(map(_excerpt, facts.first)),
        worked=_excerpt(facts.worked),
        advice=impersonal(as_rule(facts)),
        risks=added_risks(facts.failed, facts.worked, facts.first),
        insight=insight.id if insight and shared else None,
        run=example.run if example else None,
        step=example.step if example else None,
    )


def _of_insight(failure: Failure, insight: Insight, viewer: Viewer) -> tuple[Facts, int] | None:
    """Give the facts that all of an insight's findings have, and the number of its runs."""
    findings = viewer.shared(insight.findings.counted())
    found = with_way_out(findings.order_by("-id").values_list("data", flat=True).first())
    return (found.facts, findings.count()) if found and is_like(failure, found.facts) else None


def _incidents(project: Project, viewer: Viewer) -> dict[int, Incidents]:
    runs = visible.transcripts(Filter(), viewer).filter(project=project)
    packed = visible.shared(Signal, viewer).filter(kind=DETECTOR.kind, run__in=runs)
    return {
        run: signal for run, data in packed.values_list("run", "data") if (signal := decoded(data, Incidents))
    }


def _excerpt(text: str, width: int = COMMAND_CHARACTERS) -> str:
    return clip(impersonal(text), width)
