"""The stage that completes what a project's model calls worked on, from the runs' parents and each other."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from typing import NamedTuple

import msgspec
from django.db.models import Q
from msgspec.structs import astuple

from ingest.models import Project, Run
from ingest.store import stale_days, writing
from ingest.store.database import batches, execute, insert
from insights.ledger.ledger import BilledStep
from insights.ledger.work import Work
from insights.ledger.work.across import Child, Families, Handover, PullRequests
from insights.ledger.work.subagents import Start
from insights.models import CallSpend, Finding, SubagentStart
from insights.pipeline.stage import Attempt, Stage, unrecorded

VERSION = 1  # raise it when the same runs complete each other otherwise
_NAMES = Work.__struct_fields__
_HANDED = ("branch", "pull_request", "skill", "subagent")
_UPDATE = f"UPDATE insights_callspend SET {' = %s, '.join(_NAMES)} = %s, own = %s WHERE id = %s"
_COMPLETED = "SELECT own, branch FROM insights_callspend WHERE run_id = %s AND own > '' ORDER BY id"
_decode = msgspec.json.Decoder(Work).decode


class _Row(NamedTuple):
    id: int
    run: int
    at: float | None
    own: Work
    stored: Work


def write_starts(run_id: int, starts: Sequence[Start], work: Sequence[Work]) -> None:
    """Store what a run handed to its subagents. Call it while `writing`."""
    rows = [(run_id, each.child, each.at, *astuple(work[each.call])[:3], each.role) for each in starts]
    insert(SubagentStart, ("run_id", "child", "at", *_HANDED), rows)


def branch_at(step: int, steps: Sequence[BilledStep], work: Sequence[Work]) -> str:
    """Give the branch of the model call that issued a step, or else of the next one."""
    calls = (steps[number].call for number in range(step, len(steps)))
    call = next((each for each in calls if each is not None), len(work) - 1)
    return work[call].branch if 0 <= call < len(work) else ""


def branch_handed_to(run: Run) -> str:
    """Give the branch that a subagent has from its parent, for the calls that name none."""
    completed = execute(_COMPLETED, run.id) if run.parent_key else ()
    return next((branch for own, branch in completed if not _decode(own).branch), "")


def _complete(attempt: Attempt) -> None:
    project = Project.objects.filter(id=attempt.id).first()
    if project is None:
        return
    rows, families = _rows(project), _families(project)
    pull_requests = PullRequests([(row.at, row.own) for row in rows if row.own.head], project.key)
    finals = (pull_requests.complete(row.at, families.complete(row.run, row.own)) for row in rows)
    changed = [(row, final) for row, final in zip(rows, finals, strict=True) if final != row.stored]
    for batch in batches(changed):
        with writing():
            if attempt.is_overtaken():
                return
            for row, final in batch:
                own = "" if final == row.own else msgspec.json.encode(row.own).decode()
                execute(_UPDATE, *astuple(final), own, row.id)
            stale_days.mark({row.run for row, _ in batch})
            moved = {row.run for row, final in batch if final.branch != row.stored.branch}
            Finding.objects.filter(run__in=moved).update(charged=False)
    with writing():
        attempt.finish()


def _rows(project: Project) -> list[_Row]:
    """Read the rows that can tell others something, or learn from them."""
    every = CallSpend.objects.filter(run__project=project)
    heads = every.filter(pull_request__gt="").exclude(head="").values("head")
    related = every.filter(Q(pull_request__gt="") | Q(branch__in=heads) | Q(run__parent_key__gt=""))
    rows = []
    for row, run, day, started, own, *names in related.values_list(
        "id", "run", "day", "run__started_at", "own", *_NAMES
    ):
        stored = Work(*names)
        rows.append(_Row(row, run, _time(day, started), _decode(own) if own else stored, stored))
    return rows


def _time(day: date | None, started: datetime | None) -> float | None:
    """Time a row by the start of its run or, on a later day, of that day."""
    if day is None or started is None:
        return None
    return max(started, datetime.combine(day, time.min, UTC)).timestamp()


def _families(project: Project) -> Families:
    runs = project.runs.filter(parent_key__gt="")
    children = list(runs.values_list("id", "parent_key", "person", "source_id", "started_at"))
    starts = SubagentStart.objects.filter(run__project=project).order_by("id")
    rows = list(starts.values_list("run", "run__key", "run__person", "child", "at", *_HANDED))
    ids = {(key, person): run for run, key, person, *_ in rows}
    return Families(
        {
            run: Child(ids.get((parent, person)), source_id, started.timestamp() if started else None)
            for run, parent, person, source_id, started in children
        },
        [(run, Handover(child, at, Work(*names))) for run, _, _, child, at, *names in rows],
    )


def _version() -> str:
    return str(VERSION)


COMPLETE_WORK = Stage("work", Project, _version, _complete, unrecorded)
