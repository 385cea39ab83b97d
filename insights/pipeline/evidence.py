"""Read from the store what a kind needs to make its fix."""

import json
import re
from functools import partial
from typing import Any

from django.db.models import Q

from ingest.actions import Action
from ingest.models import Step
from ingest.store import load_steps
from ingest.store.database import execute
from ingest.trace import Kind, Outcome
from insights.detectors.fix import Evidence, LinkedRoutine, PassedCall, Work
from insights.detectors.registry import fix_maker
from insights.models import Insight
from insights.text.quoting import HOME

_PLACES = """
    SELECT DISTINCT agent, cwd FROM ingest_run
    WHERE id IN (SELECT run_id FROM insights_finding WHERE insight_id = %s)
"""


def agents_of(insight: Insight) -> frozenset[str]:
    return frozenset(agent for agent, _ in execute(_PLACES, insight.id))


def evidence_of(insight: Insight) -> Evidence[Any] | None:
    """Gather the evidence for an insight's fix. None if it has no finding that can still be read."""
    if not (runs := insight.found()):
        return None
    places, waste = execute(_PLACES, insight.id), insight.waste_as_found()
    priced = [usd for usd, _ in waste if usd is not None]
    return Evidence(
        insight_id=insight.id,
        suggestion=insight.suggestion,
        runs=runs,
        agents=frozenset(agent for agent, _ in places),
        folders=_project_folders({cwd.rstrip("/\\") for _, cwd in places}),
        waste_usd=sum(priced) if priced else None,
        waste_tokens=sum(tokens for _, tokens in waste),
        latest_work=partial(_latest_work, insight),
        linked_routines=partial(_linked_routines, insight),
    )


def _project_folders(folders: set[str]) -> tuple[str, ...]:
    """Drop roots and home folders, and put the longest first."""
    projects = [folder for folder in folders if re.search(r"[/\\]\w", folder) and not HOME.fullmatch(folder)]
    return tuple(sorted(projects, key=lambda folder: (-len(folder), folder)))


def _latest_work(insight: Insight, count: int) -> Work:
    findings = insight.findings.filter(folded=False).order_by("-run__started_at", "run", "step")
    spans = Q(pk__in=[])
    for run, data in findings.values_list("run", "data")[:count]:
        if span := json.loads(data).get("span"):
            spans |= Q(run=run, number__range=span)
    steps = Step.objects.filter(spans).order_by("number", "run")
    passed = steps.filter(kind=Kind.TOOL, outcome=Outcome.OK).values_list("run", "action", "target")
    closing = dict(steps.filter(kind=Kind.REPLY).values_list("run", "number"))
    return Work(
        runs=len(set(steps.values_list("run", flat=True))),
        calls=[PassedCall(run, Action(action), target) for run, action, target in passed],
        replies=[step.text for run, number in closing.items() for step in load_steps(run, [number]).values()],
    )


def _linked_routines(insight: Insight) -> list[LinkedRoutine]:
    return [
        LinkedRoutine(routine.id, routine.extra["steps"], make(evidence))
        for routine in insight.routines.filter(listed=True).order_by("id")
        if (make := fix_maker(routine.kind)) and (evidence := evidence_of(routine))
    ]
