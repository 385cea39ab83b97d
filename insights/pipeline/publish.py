"""The stage that words an insight whose findings changed, and moves it through its life cycle."""

import logging

from django.db import InterfaceError, OperationalError
from django.db.models import Min, QuerySet
from django.utils import timezone

from ingest.store import key_of, writing
from ingest.store.database import execute
from insights.detectors.base import Wording
from insights.detectors.registry import DETECTORS
from insights.models import Event, Finding, Insight, Severity, Status
from insights.models.inbox import FIX_FIELDS
from insights.pipeline.findings import mark_days
from insights.pipeline.fixing import fix_with
from insights.pipeline.planning import PLAN
from insights.pipeline.proving import PROVE
from insights.pipeline.severity import dollars, severity_of
from insights.pipeline.stage import Attempt, Id, Stage, error_text

log = logging.getLogger(__name__)

VERSION = 2  # raise it when the same findings give another severity or other words
ENOUGH_RUNS = 3  # that a cross-run insight must keep after folding


def _version() -> str:
    return key_of(VERSION)


def _stale(_: Stage) -> set[Id]:
    return {each for (each,) in execute("SELECT id FROM insights_insight WHERE stale = %s", True)}


def _publish(attempt: Attempt) -> None:
    """List an insight or, if it has no findings to show, retire it."""
    insight = Insight.objects.filter(id=attempt.id).first()
    if insight is None:
        return
    figures = ("run", "folded", "ignored", "cost_usd", "cost_tokens")
    rows = list(insight.findings.values_list(*figures, named=True))
    kept = [row for row in rows if not row.folded]
    runs, all_runs = len({row.run for row in kept}), len({row.run for row in rows})
    own_runs = len({row.run for row in rows if row.ignored or not row.folded})
    wording, error = _word(insight) if kept and stands_alone(insight, own_runs, all_runs) else (None, "")
    waste = sum(dollars(usd, tokens) for usd, tokens in insight.waste_as_found())
    cost = sum(dollars(row.cost_usd, row.cost_tokens) for row in kept)
    with writing():
        if attempt.is_current():
            if wording:
                _list(insight, wording, severity_of(runs, waste, cost))
            else:
                _retire(Insight.objects.get(id=insight.id))
            for stage in (PROVE, PLAN):
                stage.update([insight.project_id], "requested = requested + 1")
            attempt.finish(error)


def stands_alone(insight: Insight, own_runs: int, all_runs: int) -> bool:
    """Tell whether it is a pattern of its own. It is not if other insights explain most of its runs."""
    explained = insight.detector.across and own_runs < max(all_runs / 2, min(all_runs, ENOUGH_RUNS))
    return bool(insight.promised or not explained)


def _word(insight: Insight) -> tuple[Wording, str]:
    """Have its detector word it. If that fails or is gone, it keeps its words. Gives any error too."""
    as_it_was = Wording(insight.title or insight.kind, insight.body, insight.suggestion, insight.extra)
    try:
        if insight.kind not in DETECTORS or not (found := insight.found()):
            return as_it_was, ""
        wording = insight.detector.word(found)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        log.debug("Could not word the insight %s", insight.id, exc_info=True)
        return as_it_was, error_text(error)
    return wording._replace(extra=dict(wording.extra)), ""


def _list(insight: Insight, wording: Wording, severity: Severity) -> None:
    stored = Insight.objects.only("levers", "listed", "status", "body", "suggestion").get(id=insight.id)
    if not stored.listed:
        mark_days(insight.findings.all())
    is_closed = stored.listed and stored.status in (Status.FIXED, Status.FALSE_ALARM)
    if levers := stored.chosen_levers():
        wording = wording._replace(suggestion=fix_with(levers).summary)
    elif is_closed and stored.body == wording.body:
        # The plan may have given its suggestion, and will not again.
        wording = wording._replace(suggestion=stored.suggestion)
    Insight.objects.filter(id=insight.id).update(
        **wording._asdict(), severity=severity, listed=True, stale=False, successor=None
    )
    _note_first_seen(insight)
    if insight.fixed_at:  # it is marked stale as it is fixed, so this is not out of date
        _note_regression(insight.id)


def _note_first_seen(insight: Insight) -> None:
    first = insight.findings.filter(folded=False).aggregate(at=Min("at"))["at"]
    events = insight.events.filter(what=Event.What.FIRST_SEEN)
    if not (events.update(at=first) if first else events.exists()):
        insight.events.create(what=Event.What.FIRST_SEEN, at=first or timezone.now())


def _note_regression(insight_id: str) -> None:
    """Mark a fixed insight as come back, if it shows in a run that began after the fix."""
    insight = Insight.objects.filter(id=insight_id, status=Status.FIXED).first()
    if insight is None or insight.promised:  # a setting comes back when it is not in force: see `proving`
        return
    later = insight.findings.filter(folded=False, run__started_at__gt=insight.fixed_at)
    if set(later.values_list("run", flat=True)).difference(insight.runs_ahead):
        insight.status = Status.REGRESSED
        insight.save(update_fields=["status"])
        insight.events.create(what=Event.What.REGRESSED)


def _retire(insight: Insight) -> None:
    """Take an insight off the list. What people set goes to its successor, or waits for its return."""
    mark_days(Finding.objects.counted().filter(insight=insight))
    history = insight.events.exclude(what=Event.What.FIRST_SEEN)
    if insight.listed and history.exists() and (successor := _successor_of(insight)):
        _pass_on(insight, history, successor)
    if insight.successor_id or history.exists() or insight.findings.exists() or insight.predecessors.exists():
        # Its words quoted runs that may have been deleted.
        blank = Wording("", "", "", {})._asdict()
        Insight.objects.filter(id=insight.id).update(**blank, listed=False, stale=False, ask=None)
    else:
        insight.delete()


def _successor_of(insight: Insight) -> Insight | None:
    """Follow its findings to the insight that holds them now, which may not be published yet."""
    seen, successor = {insight.id}, insight.successor
    while successor and successor.id not in seen:
        if successor.findings.filter(folded=False).exists():
            return successor
        seen.add(successor.id)
        successor = successor.successor
    return None


def _pass_on(insight: Insight, history: QuerySet[Event], successor: Insight) -> None:
    """Give the successor an insight's history, and its status and owner unless it has its own.

    Where several insights of a project merge, the successor takes a status only if they all have it.
    """
    merged = [insight, *successor.predecessors.filter(project=successor.project_id)]
    agreed = all(each.status == insight.status for each in merged)
    if successor.status == Status.OPEN and agreed:
        successor.status = insight.status
        if fixes := {each.fixed_at: each for each in merged if each.fixed_at}:
            for name in FIX_FIELDS:
                setattr(successor, name, getattr(fixes[max(fixes)], name))
    successor.owner = successor.owner or insight.owner
    successor.save(update_fields=["status", "owner", *FIX_FIELDS])
    for event in history.all():
        successor.events.get_or_create(what=event.what, at=event.at, by_id=event.by_id, note=event.note)
    if successor.status == Status.OPEN and not agreed:  # or its history would end in another status
        latest = successor.events.exclude(what__in=(Event.What.FIRST_SEEN, Event.What.ASSIGNED)).order_by(
            "at"
        )
        if latest.values_list("what", flat=True).last() not in (None, Event.What.REOPENED):
            successor.events.create(what=Event.What.REOPENED)
    if successor.status == Status.FALSE_ALARM:
        successor.findings.update(charged=False)
    _note_regression(successor.id)


PUBLISH = Stage("publish", Insight, _version, _publish, _stale)
