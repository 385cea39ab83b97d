"""The stages that compare a project's runs, one for each kind. They read signals, not transcripts."""

import os
from collections import defaultdict
from collections.abc import Collection
from functools import partial

from django.db.models import F, Q

from ingest.models import Project, Run
from ingest.store import key_of, writing
from ingest.store.database import batches, execute, slots
from insights.detectors.registry import DETECTORS
from insights.models import Finding, Tuning
from insights.pipeline import findings
from insights.pipeline.patterns import SUM_PATTERNS
from insights.pipeline.planning import PLAN
from insights.pipeline.proving import PROVE
from insights.pipeline.signals import PATTERNS, signals_of
from insights.pipeline.stage import Attempt, Stage, unrecorded
from insights.pipeline.work import COMPLETE_WORK

VERSION = 2  # raise it when the same comparison leaves other findings in the store
RUNS_AT_ONCE = 200  # in one transaction


def comparisons() -> dict[str, Stage]:
    """List the stages of a project, by the kind of signal that each reads, or else by its name."""
    return {PATTERNS: SUM_PATTERNS, COMPLETE_WORK.name: COMPLETE_WORK} | {
        kind: Stage(f"compare {kind}", Project, partial(_version, kind), partial(_compare, kind), unrecorded)
        for kind, detector in DETECTORS.items()
        if detector.across
    }


def request_comparisons(project_id: int, kinds: Collection[str] | None = None) -> None:
    """Have a project's runs compared again, for these kinds or for all, and its plan made again.

    Call it while `writing`.
    """
    wanted = [stage.name for kind, stage in comparisons().items() if kinds is None or kind in kinds]
    if wanted:  # a stage that has no record of the project is due in any case
        wanted += [PROVE.name, PLAN.name]
        execute(
            "UPDATE insights_stagerecord SET requested = requested + 1 "
            f"WHERE project_id = %s AND stage IN {slots(wanted)}",
            *(project_id, *wanted),
        )


def _version(kind: str) -> str:
    detector = DETECTORS[kind]
    assert detector.across
    variables = [os.environ.get(name, "") for name in detector.across.variables]
    return key_of(VERSION, detector.version, variables)


def _compare(kind: str, attempt: Attempt) -> None:
    """Write only the findings that changed. If the detector fails, the project keeps those that it had."""
    detector, project = DETECTORS[kind], Project.objects.filter(id=attempt.id).first()
    assert detector.across
    if project is None:
        return
    tuning = Tuning.of(project.id)
    signals = signals_of(project, kind, detector.across.signal)
    old = defaultdict(set)
    stored = Finding.objects.filter(run__project=project, run__expired=False, insight__kind=kind)
    for run, insight, data in stored.values_list("run", "insight", "data"):
        old[run].add((insight, data))

    new = defaultdict(list)
    for run, found in detector.across.compare(signals, tuning.thresholds_for(detector)):
        new[run].append(findings.as_row(run, project, kind, found))
    if old:
        for each in _outliving(project, kind, new):
            new[each.run_id].append(each)
    _write(attempt, kind, old, new)


def _outliving(project: Project, kind: str, new: dict[int, list[Finding]]) -> list[Finding]:
    """Find the stored findings that are no longer made, but whose insight must stay.

    It must if other runs' text has expired, or if a setting fixed it: later runs then hide its problem.
    """
    stored = Finding.objects.filter(run__project=project, insight__project=project, insight__kind=kind)
    fixed = project.insights.filter(kind=kind, fixed_at__isnull=False).values_list("id", "promised")
    staying = {insight for insight, promised in fixed if promised}
    expired = Q(run__expired=True) | Q(step__lt=F("run__resumed_step"))
    staying.update(stored.filter(expired).values_list("insight", flat=True))
    made = {each.insight_id for found in new.values() for each in found}
    return [
        each
        for each in stored.filter(run__expired=False, insight__in=staying)
        if each.insight_id not in made and not any(each.step in other.steps for other in new[each.run_id])
    ]


def _write(
    attempt: Attempt, kind: str, old: dict[int, set[tuple[str, str]]], new: dict[int, list[Finding]]
) -> None:
    changed = [run for run in {*old, *new} if old[run] != {(each.insight_id, each.data) for each in new[run]}]
    for batch in batches(changed, RUNS_AT_ONCE):
        with writing():
            if attempt.is_overtaken():
                return
            if not attempt.is_current():  # a process that is at it now must not trust these findings
                attempt.stage.request([attempt.id])
            current = Run.objects.filter(id__in=batch, project=attempt.id, expired=False)
            runs = list(current.values_list("id", flat=True))
            findings.replace(runs, [kind], [each for run in runs for each in new[run]])
    with writing():
        attempt.finish()
