"""Word each insight whose findings changed, and move it through its life cycle."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection

from django.db.models import Min
from django.utils import timezone

from ingest.store import writing
from insights.detectors.base import Wording
from insights.models import Event, Finding, Insight, Status
from insights.pipeline import guarding
from insights.pipeline.severity import dollars, severity_of

log = logging.getLogger(__name__)

# Runs that a routine and its ask must share, and that a cross-run insight must keep after folding.
ENOUGH_RUNS = 3


def publish_due(only: Collection[str] | None = None) -> None:
    due = Insight.objects.filter(stale=True)
    stale = list(due if only is None else due.filter(id__in=only))
    emptied = [insight for insight in stale if not _publish(insight)]
    for insight in emptied:
        _retire(insight)
    for project in {insight.project_id for insight in stale if insight.kind in ("routine", "repeated-ask")}:
        _link(project)
    if any(insight.kind == guarding.KIND for insight in stale):
        guarding.share_known_errors()


def _publish(insight: Insight) -> bool:
    """False if it has no findings to show."""
    figures = ("run", "folded", "waste_usd", "waste_tokens", "cost_usd", "cost_tokens")
    rows = list(insight.findings.values_list(*figures, named=True))
    kept = [row for row in rows if not row.folded]
    runs, all_runs = len({row.run for row in kept}), len({row.run for row in rows})
    # What others explain in most of its runs is not a pattern of its own.
    if not kept or (insight.detector.across and runs < max(all_runs / 2, min(all_runs, ENOUGH_RUNS))):
        return False
    wording = _word(insight)
    waste = sum(dollars(row.waste_usd, row.waste_tokens) for row in kept)
    cost = sum(dollars(row.cost_usd, row.cost_tokens) for row in kept)
    with writing():
        current = Insight.objects.filter(id=insight.id, revision=insight.revision)
        if current.update(
            **wording._asdict(),
            severity=severity_of(runs, waste, cost),
            listed=True,
            stale=False,
            successor=None,
        ):
            _note_first_seen(insight)
            if insight.fixed_at:  # it is marked stale as it is fixed, so this is not out of date
                _note_regression(insight.id)
    return True


def _word(insight: Insight) -> Wording:
    as_it_was = Wording(insight.title or insight.kind, insight.body, insight.suggestion, insight.extra)
    try:
        wording = insight.detector.word(found) if (found := insight.found()) else as_it_was
    except Exception:  # the other insights go on
        log.exception("Could not word the insight %s", insight.id)
        return as_it_was
    return wording._replace(extra=dict(wording.extra))


def _note_first_seen(insight: Insight) -> None:
    first = insight.findings.filter(folded=False).aggregate(at=Min("at"))["at"]
    events = insight.events.filter(what=Event.What.FIRST_SEEN)
    if not (events.update(at=first) if first else events.exists()):
        insight.events.create(what=Event.What.FIRST_SEEN, at=first or timezone.now())


def _note_regression(insight_id: str) -> None:
    """Only a run that began after the fix counts: an older one, however late it is imported, never had it."""
    insight = Insight.objects.filter(id=insight_id, status=Status.FIXED).first()
    if insight and insight.findings.filter(folded=False, run__started_at__gt=insight.fixed_at).exists():
        insight.status = Status.REGRESSED
        insight.save(update_fields=["status"])
        insight.events.create(what=Event.What.REGRESSED)


def _retire(emptied: Insight) -> None:
    """Take an insight off the list. What people set goes to its successor, or waits for its return."""
    with writing():
        insight = Insight.objects.filter(id=emptied.id, revision=emptied.revision).first()
        if insight is None:
            return
        heir = Insight.find(insight.successor_id) if insight.successor_id and insight.listed else None
        history = insight.events.exclude(what=Event.What.FIRST_SEEN)
        if heir and heir != insight and history.exists():
            if heir.status == Status.OPEN:
                heir.status, heir.fixed_at = insight.status, insight.fixed_at
            heir.owner = heir.owner or insight.owner
            heir.save(update_fields=["status", "fixed_at", "owner"])
            for event in history.all():
                heir.events.get_or_create(what=event.what, at=event.at, by_id=event.by_id, note=event.note)
            if heir.status == Status.FALSE_ALARM:
                heir.findings.update(charged=False)
            _note_regression(heir.id)
        if (
            insight.successor_id
            or history.exists()
            or insight.findings.exists()
            or insight.predecessors.exists()
        ):
            # Its words quoted runs that may have been deleted.
            blank = Wording("", "", "", {})._asdict()
            Insight.objects.filter(id=insight.id).update(**blank, listed=False, stale=False, ask=None)
        else:
            insight.delete()


def _link(project_id: int) -> None:
    """Give each routine the ask that at least half of its runs, and enough of them, also hold."""
    findings = Finding.objects.counted().filter(insight__project=project_id)
    asks, routines = defaultdict(set), defaultdict(set)
    for run, ask in findings.filter(insight__kind="repeated-ask").values_list("run", "insight"):
        asks[run].add(ask)
    cited = findings.filter(insight__kind="routine").values_list("run", "insight", "insight__ask")
    for run, routine, linked in cited:
        routines[routine, linked].add(run)
    for (routine, linked), runs in routines.items():
        shared = Counter(ask for run in runs for ask in asks[run])
        enough = sorted(ask for ask in shared if shared[ask] >= max(ENOUGH_RUNS, len(runs) / 2))
        if (best := max(enough, key=lambda ask: shared[ask]) if enough else None) != linked:
            Insight.objects.filter(id=routine).update(ask=best)
