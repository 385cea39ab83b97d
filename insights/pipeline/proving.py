"""The stage that judges a project's fixed settings by the bills of later runs, and stores the result."""

from collections.abc import Sequence
from datetime import datetime
from functools import reduce
from operator import or_

import msgspec
from django.db.models import Q, QuerySet
from msgspec.structs import replace

from ingest.models import Project, Run
from ingest.store import key_of, writing
from insights.models import Event, Insight, Status
from insights.models.inbox import SettingProof
from insights.pipeline.findings import mark_stale
from insights.pipeline.histories import bills_of
from insights.pipeline.stage import Attempt, Stage, unrecorded
from insights.pipeline.trials import RUNS_BEFORE
from insights.proving.force import Force
from insights.proving.outcomes import outcome_of
from insights.proving.promises import Promise
from insights.replay import bills
from insights.replay.bills import Bill

VERSION = 1  # raise it when the same bills give another proof
# Of more later runs, the first and the latest are read, so that the work does not grow with time.
_FIRST_RUNS, _LATEST_RUNS = 300, 100


def _version() -> str:
    return key_of(VERSION, bills.VERSION)


def runs_for(insight: Insight, promise: Promise) -> QuerySet[Run]:
    """Give the priced runs that a promise's levers are for, while the proof lasts."""
    sorts = [
        (Q(agent=each.agent) if each.agent else Q(agent__isnull=False))
        & {None: Q(), True: ~Q(parent_key=""), False: Q(parent_key="")}[each.subagents]
        for each in promise.changes
    ]
    runs = Run.objects.filter(reduce(or_, sorts), project=insight.project_id, cost_usd__gt=0)
    return runs.filter(started_at__lte=insight.reopened_at) if insight.reopened_at else runs


def proved(insight: Insight) -> SettingProof | None:
    """Judge the newest of its promises that is in force, since that was installed, or else the newest."""
    proofs = []
    for promise in msgspec.convert(insight.promised, list[Promise]):
        proofs.append(_proof(insight, promise))
        if proofs[-1].outcome.force is Force.IN_FORCE:
            return proofs[-1]
    installed = insight.setting_proof()  # once that is known, it stays so
    if installed and installed.was_in_force:
        same = (each for each in proofs if each.outcome.promise.changes == installed.outcome.promise.changes)
        return next((replace(each, was_in_force=True) for each in same), proofs[0])
    return proofs[0] if proofs else None


def _proof(insight: Insight, promise: Promise) -> SettingProof:
    assert insight.fixed_at
    since, ahead = insight.fixed_at, set(insight.runs_ahead)
    runs = runs_for(insight, promise).order_by("started_at", "id").values_list("id", "started_at")
    earlier = list(runs.filter(started_at__lte=since).reverse()[:RUNS_BEFORE])[::-1]
    later = [(run, at) for run, at in runs.filter(started_at__gt=since) if run not in ahead]
    before = _bills(earlier)
    after = _bills(later[:_FIRST_RUNS] + later[_FIRST_RUNS:][-_LATEST_RUNS:])
    if start := promise.start_in([bill for _, bill in before]):  # it was installed before it was marked
        since, before, after = before[start - 1][0], before[:start], before[start:] + after
    old = [_up_to(bill, insight.fixed_at) for _, bill in before]
    outcome = outcome_of(promise, old, [bill for _, bill in after])
    return SettingProof(outcome, since, outcome.force is Force.IN_FORCE)


def _bills(runs: Sequence[tuple[int, datetime | None]]) -> list[tuple[datetime, Bill]]:
    stored = bills_of([run for run, _ in runs])
    return [(at, stored[run]) for run, at in runs if at and run in stored]


def _up_to(bill: Bill, moment: datetime) -> Bill:
    """Leave out the calls after the fix of a run that began before it."""
    end = moment.timestamp()
    return replace(
        bill, lines=[replace(line, counted=False) if line.at > end else line for line in bill.lines]
    )


def prove(insight: Insight) -> None:
    """Store an insight's proof. It has come back if its setting is not in force."""
    if (proof := proved(insight)) is None:
        return
    with writing():
        same = Insight.objects.filter(
            id=insight.id, fixed_at=insight.fixed_at, reopened_at=insight.reopened_at
        )
        same.update(proof=msgspec.to_builtins(proof))
        fixed, levers = same.filter(status=Status.FIXED), proof.outcome.promise.levers
        if levers != insight.chosen_levers() and fixed.update(levers=msgspec.to_builtins(levers)):
            mark_stale([insight.id])
        if proof.outcome.force is Force.NOT_IN_FORCE and fixed.update(status=Status.REGRESSED):
            insight.events.create(what=Event.What.REGRESSED, note="The setting is not in force.")
            mark_stale([insight.id])


def _prove(attempt: Attempt) -> None:
    for insight in Insight.objects.filter(project=attempt.id, listed=True, fixed_at__isnull=False):
        if insight.promised:
            prove(insight)
    with writing():
        attempt.finish()


PROVE = Stage("prove", Project, _version, _prove, unrecorded)
