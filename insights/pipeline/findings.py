"""Keep the stored findings of a run equal to what its detectors last saw."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import msgspec
from django.db.models import QuerySet

from ingest.models import Project, Run
from ingest.store import key_of, stale_days
from ingest.store.database import batches, execute, insert_objects, slots
from insights.detectors import base
from insights.models import Finding, Insight
from insights.pipeline import aliases
from insights.pipeline.excerpts import without_secrets

# Every insight's id depends on it. Raising it gives new ids, which take over the old ones' history.
FINGERPRINT_VERSION = 1
_ID_DIGITS = 12


class StoredFinding(NamedTuple):
    id: int
    run: int
    insight: str
    kind: str
    steps: list[int]
    data: str


def fingerprint(project: str, kind: str, subject: str) -> str:
    """Give the id of the insight that has, or would have, the findings with this subject."""
    return aliases.resolved(key_of(FINGERPRINT_VERSION, project, kind, subject)[:_ID_DIGITS])


def filing(project: Project) -> str:
    """Hash what the fingerprints of a project's insights share. When it changes, its runs are refiled."""
    return key_of(FINGERPRINT_VERSION, project.name)


def subject_of(data: str) -> str:
    return msgspec.json.decode(data, type=base.Finding[Any]).subject


def as_row(run: int, project: Project, kind: str, found: base.Finding[Any]) -> Finding:
    found = without_secrets(found, base.Finding[Any])
    return Finding(
        insight=Insight(id=fingerprint(project.name, kind, found.subject), project_id=project.id, kind=kind),
        run_id=run,
        step=found.steps[0],
        steps=list(found.steps),
        detail=found.detail,
        data=msgspec.json.encode(found).decode(),
    )


def replace(runs: Sequence[int], kinds: Collection[str], findings: Sequence[Finding]) -> None:
    """Make `findings` the only ones of these kinds in these runs. Call it while `writing`.

    What was found in a resumed run before its text expired stays, and nothing is added there.
    """
    resumed = dict(execute(f"SELECT id, resumed_step FROM ingest_run WHERE id IN {slots(runs)}", *runs))

    def has_text(run: int, steps: Sequence[int]) -> bool:
        return max(steps) >= (resumed.get(run) or 0)

    old = stored_in(runs, kinds)
    aliases.keep_ids((row[1:] for row in old), findings)
    new = {
        (each.run_id, each.insight_id, each.data): each
        for each in findings
        if has_text(each.run_id, each.steps)
    }
    gone = [
        (row, run, insight, kind, steps)
        for row, run, insight, kind, steps, data in old
        if has_text(run, steps) and new.pop((run, insight, data), None) is None
    ]
    add(list(new.values()))
    stale_days.mark({run for _, run, *_ in gone})
    if gone:
        for rows in batches([row for row, *_ in gone]):
            Finding.objects.filter(id__in=rows).delete()
        Finding.objects.filter(run__in={run for _, run, *_ in gone}).update(charged=False)
        mark_stale({insight for _, _, insight, *_ in gone})
        took_over = {
            (each.run_id, each.insight.kind, step): each.insight_id
            for each in new.values()
            for step in each.steps
        }
        successors = {
            insight: took_over[run, kind, step]
            for _, run, insight, kind, steps in gone
            for step in steps
            if took_over.get((run, kind, step), insight) != insight
        }
        for insight, successor in successors.items():
            Insight.objects.filter(id=insight).update(successor=successor)


def add(findings: Sequence[Finding]) -> None:
    """Store findings, and those of their insights that are new. Call it while `writing`."""
    insights = {each.insight_id: each.insight for each in findings}
    for ids in batches(list(insights)):
        known = {
            each for (each,) in execute(f"SELECT id FROM insights_insight WHERE id IN {slots(ids)}", *ids)
        }
        Insight.objects.bulk_create(
            [insights[each] for each in ids if each not in known], ignore_conflicts=True
        )
    insert_objects(findings)
    stale_days.mark({each.run_id for each in findings})


def stored_in(runs: Sequence[int], kinds: Collection[str]) -> list[StoredFinding]:
    if not execute(f"SELECT 1 FROM insights_finding WHERE run_id IN {slots(runs)} LIMIT 1", *runs):
        return []
    stored = Finding.objects.filter(run__in=runs, insight__kind__in=kinds)
    rows = stored.values_list("id", "run", "insight", "insight__kind", "steps", "data")
    return list(map(StoredFinding._make, rows))


def refile(run: Run) -> None:
    """Move a run's findings to the insights of its present project and name. Call it while `writing`.

    An insight that is new begins as a copy of the old one, so both halves of a split keep what people set.
    """
    moves = defaultdict(list)
    for row, insight, kind, data in run.findings.values_list("id", "insight", "insight__kind", "data"):
        moves[insight, fingerprint(run.project.name, kind, subject_of(data))].append(row)
    for (old, new), rows in moves.items():
        if new != old:
            if not Insight.objects.filter(id=new).exists():
                _copy(old, new)
            Insight.objects.filter(id=old).update(successor=new)
            for batch in batches(rows):
                move(Finding.objects.filter(id__in=batch), new)
        Insight.objects.filter(id=new).update(project=run.project_id)
        mark_stale({old, new})


def move(findings: QuerySet[Finding], insight: str) -> None:
    """Give findings to another insight, and have them charged again. Call it while `writing`."""
    mark_days(findings)
    findings.update(insight=insight, charged=False)


def mark_days(findings: QuerySet[Finding]) -> None:
    """Have these findings rolled up again, as when their insight is listed. Call it while `writing`."""
    stale_days.mark(set(findings.values_list("run", flat=True)))


def _copy(old: str, new: str) -> None:
    insight = Insight.objects.get(id=old)
    events = list(insight.events.all())
    insight.id, insight.successor = new, None
    insight.save(force_insert=True)
    for event in events:
        insight.events.create(what=event.what, at=event.at, by_id=event.by_id, note=event.note)


def mark_stale(insights: Collection[str]) -> None:
    """Have these insights published again."""
    for batch in batches(list(insights)):
        change = "UPDATE insights_insight SET stale = TRUE, revision = revision + 1"
        execute(f"{change} WHERE id IN {slots(batch)}", *batch)
