"""The team's report: totals, breakdowns, and what is new, worse and fixed against the period before."""

from dataclasses import replace
from datetime import date, timedelta
from typing import Literal, NamedTuple, TypedDict

from django.conf import settings
from django.db.models import F, Q
from django.utils import timezone

from insights.accounts.access import Viewer
from insights.detectors.base import RERUN
from insights.detectors.registry import detector_of
from insights.ledger.ledger import usd
from insights.models import UNRESOLVED, Event, Insight, Status
from insights.pipeline import rolled
from insights.pipeline.severity import dollars
from insights.queries import visible
from insights.queries.breakdowns import By, Share, breakdowns
from insights.queries.change.explanation import SpendChange, explain
from insights.queries.figures import Figures, Totals, insights_behind, ranked, totals
from insights.queries.filters import Filter
from insights.queries.prices import prices_used
from insights.queries.saved import Working, savings, savings_by_run, working_fixes
from insights.queries.sums import sums
from insights.queries.undated import count_left_out

# To be worse, waste must rise by a quarter and by a cent: less is the noise of any two weeks.
WORSE_RATIO = 1.25
WORSE_USD = 0.01

Change = Literal["new", "worse", "fixed"]


class ReportedInsight(TypedDict):
    """An insight, with its figures for the period."""

    id: str
    kind: str
    severity: str
    status: str
    experimental: bool
    title: str
    suggestion: str
    project: str
    change: Change | None
    runs: int
    cost_usd: float | None
    waste_usd: float | None
    waste_tokens: int
    assumed_price: bool
    previous_waste_usd: float | None
    previous_waste_tokens: int


class Period(TypedDict):
    since: date | None
    until: date | None
    totals: Totals
    saved_usd: float


class TeamReport(Period):
    time_zone: str
    prices: str  # which prices its dollars are at, as a sentence
    project: str | None
    agent: str | None
    undated_runs: int  # which have no times, and which its period leaves out
    previous: Period | None
    spend_change: SpendChange | None
    breakdowns: dict[str, list[Share]]
    insights: list[ReportedInsight]


class _Insight(NamedTuple):
    """What the report needs of an insight. Hundreds of whole ones would take a tenth of its time to load."""

    id: str
    kind: str
    severity: str
    status: str
    title: str
    suggestion: str
    project_name: str
    rerun: bool

    @property
    def experimental(self) -> bool:
        return detector_of(self.kind).experimental or self.rerun


class _Waste(NamedTuple):
    waste_usd: float | None = 0.0
    waste_tokens: int = 0


def team_report(chosen: Filter, viewer: Viewer, splits: tuple[By, ...] = tuple(By)) -> TeamReport:
    chosen = chosen.remembering()
    before = chosen.before(timezone.localdate())
    fixes = working_fixes(chosen, viewer)
    saved = savings_by_run(fixes, chosen, viewer) if splits else {}
    return TeamReport(
        **_period(chosen, viewer, fixes),
        time_zone=settings.TIME_ZONE,
        prices=prices_used(chosen, viewer).sentence,
        project=chosen.project,
        agent=chosen.agent,
        undated_runs=count_left_out(chosen, viewer),
        previous=_period(before, viewer, fixes) if before else None,
        spend_change=explain(chosen, viewer),
        breakdowns=breakdowns(chosen, viewer, splits, saved) if splits else {},
        insights=_insights(chosen, before, viewer),
    )


def _period(chosen: Filter, viewer: Viewer, fixes: Working) -> Period:
    return Period(
        since=chosen.since,
        until=chosen.until,
        totals=totals(chosen, viewer),
        saved_usd=usd(savings(fixes, chosen, viewer)) or 0.0,
    )


def _insights(chosen: Filter, before: Filter | None, viewer: Viewer) -> list[ReportedInsight]:
    """List insights by waste. One that was fixed in the period is listed even if it was not seen in it."""
    ever = chosen.all_time()
    now = ranked(chosen, viewer)
    then = _waste_by_insight(before, viewer) if before else {}
    marked = visible.shared(Insight, viewer).filter(status=Status.FIXED).filter(_within("fixed_at", chosen))
    ids = set(marked.values_list("id", flat=True))
    fixed = ids & _seen(ever, viewer, Status.FIXED) if ids else ids
    came_back = visible.shared(Event, viewer).filter(what=Event.What.REGRESSED).filter(_within("at", chosen))
    regressed = set(came_back.filter(insight__status=Status.REGRESSED).values_list("insight", flat=True))
    old = set()
    if before and chosen.since:
        old = _seen(replace(ever, until=chosen.since - timedelta(days=1)), viewer)

    def change(insight: _Insight, figures: Figures) -> Change | None:
        if insight.id in fixed:
            return "fixed"
        if insight.status not in UNRESOLVED or insight.experimental:
            return None
        if insight.id in regressed:
            return "worse"
        if not before:
            return None
        if insight.id not in old:
            return "new"
        return "worse" if _has_grown(figures, then.get(insight.id, _Waste())) else None

    unseen = [_no_figures(insight) for insight in sorted(fixed - {each.id for each in now})]
    return [
        _reported(insight, figures, then.get(insight.id, _Waste()), change(insight, figures))
        for insight, figures in _with_insights(now + unseen, viewer)
    ]


def _waste_by_insight(chosen: Filter, viewer: Viewer) -> dict[str, _Waste]:
    rows = sums(rolled.WASTE_BY_INSIGHT, ["insight"], _Waste._fields, chosen, viewer)
    return {insight: _Waste(usd(wasted), tokens) for insight, wasted, tokens in rows}


def _with_insights(figures: list[Figures], viewer: Viewer) -> list[tuple[_Insight, Figures]]:
    rows = insights_behind(figures, viewer).annotate(
        project_name=F("project__name"), rerun=Q(extra__has_key=RERUN)
    )
    insights = {row[0]: _Insight._make(row) for row in rows.values_list(*_Insight._fields)}
    return [(insights[each.id], each) for each in figures if each.id in insights]


def _seen(chosen: Filter, viewer: Viewer, status: Status | None = None) -> set[str]:
    """Find the insights that have findings in the period: all, or those of one status."""
    if status and chosen.statuses and status not in chosen.statuses:
        return set()
    chosen = replace(chosen, statuses=(status,)) if status else chosen
    return {insight for (insight,) in sums(rolled.WASTE_BY_INSIGHT, ["insight"], (), chosen, viewer)}


def _within(field: str, chosen: Filter) -> Q:
    ends = {f"{field}__date__gte": chosen.since, f"{field}__date__lte": chosen.until}
    return Q(**{lookup: day for lookup, day in ends.items() if day})


def _has_grown(now: Figures, then: _Waste) -> bool:
    was = dollars(*then)
    return dollars(now.waste_usd, now.waste_tokens) >= max(was * WORSE_RATIO, was + WORSE_USD)


def _no_figures(insight: str) -> Figures:
    return Figures(insight, 0, 0, 0, 0.0, 0, 0.0, 0, None, None)


def _reported(insight: _Insight, now: Figures, then: _Waste, change: Change | None) -> ReportedInsight:
    return ReportedInsight(
        id=insight.id,
        kind=insight.kind,
        severity=insight.severity,
        status=insight.status,
        experimental=insight.experimental,
        title=insight.title,
        suggestion=insight.suggestion,
        project=insight.project_name,
        change=change,
        runs=now.runs,
        cost_usd=now.cost_usd,
        waste_usd=now.waste_usd,
        waste_tokens=now.waste_tokens,
        assumed_price=now.assumed_price,
        previous_waste_usd=then.waste_usd,
        previous_waste_tokens=then.waste_tokens,
    )
