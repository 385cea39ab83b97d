"""Keep the stored findings of a run equal to what its detectors last saw."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import msgspec
from django.db.models import F

from ingest.store import key_of
from ingest.store.database import batches
from insights.detectors import base
from insights.models import Finding, Insight

# StepPack of every insight's id. Raising it gives new ids, to which the old ones hand over their history.
FINGERPRINT_VERSION = 1
_ID_DIGITS = 12


def fingerprint(project: str, kind: str, subject: str) -> str:
    return key_of(FINGERPRINT_VERSION, project, kind, subject)[:_ID_DIGITS]


def as_row(run: int, project_id: int, project: str, kind: str, found: base.Finding[Any]) -> Finding:
    return Finding(
        insight=Insight(id=fingerprint(project, kind, found.subject), project_id=project_id, kind=kind),
        run_id=run,
        step=found.steps[0],
        steps=list(found.steps),
        detail=found.detail,
        data=msgspec.json.encode(found).decode(),
    )


def replace(runs: Sequence[int], kinds: Collection[str], findings: Iterable[Finding]) -> None:
    """Make `findings` the only ones of these kinds in these runs. Call it while `writing`."""
    new = {(each.run_id, each.insight_id, each.data): each for each in findings}
    old = Finding.objects.filter(run__in=runs, insight__kind__in=kinds)
    gone = [
        (row, run, insight, kind, steps)
        for row, run, insight, kind, steps, data in old.values_list(
            "id", "run", "insight", "insight__kind", "steps", "data"
        )
        if new.pop((run, insight, data), None) is None
    ]
    if new:
        insights = {each.insight_id: each.insight for each in new.values()}
        Insight.objects.bulk_create(insights.values(), ignore_conflicts=True)
        Finding.objects.bulk_create(new.values())
    if gone:
        for rows in batches([row for row, *_ in gone]):
            Finding.objects.filter(id__in=rows).delete()
        Finding.objects.filter(run__in={run for _, run, *_ in gone}).update(charged=False)
        mark_stale({insight for _, _, insight, *_ in gone})
        heirs = {
            (each.run_id, each.insight.kind, step): each.insight_id
            for each in new.values()
            for step in each.steps
        }
        successors = {
            insight: heirs[run, kind, step]
            for _, run, insight, kind, steps in gone
            for step in steps
            if heirs.get((run, kind, step), insight) != insight
        }
        for insight, successor in successors.items():
            Insight.objects.filter(id=insight).update(successor=successor)


def mark_stale(insights: Collection[str]) -> None:
    for batch in batches(list(insights)):
        Insight.objects.filter(id__in=batch).update(stale=True, revision=F("revision") + 1)
