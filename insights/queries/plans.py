"""The plan: for each project, the few changes that save most."""

from datetime import date
from typing import NamedTuple, TypedDict

from insights.accounts.access import Viewer
from insights.ledger.ledger import usd
from insights.models import UNRESOLVED, Insight, Plan
from insights.pipeline.planning import worked_out
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.prices import prices_used
from insights.replay.changes import Saving


class SavingRange(TypedDict):
    low_usd: float
    high_usd: float


class PlannedChange(TypedDict):
    insight: str
    project: str
    title: str
    saving: SavingRange
    writes: str
    files: list[str]
    cautions: list[str]


class PlannedProject(TypedDict):
    project: str
    since: date | None
    until: date | None
    spend_usd: float | None
    saving: SavingRange
    assumptions: list[str]


class WholePlan(TypedDict):
    spend_usd: float | None
    saving: SavingRange
    changes: list[PlannedChange]
    projects: list[PlannedProject]  # those that have changes


class Plans(NamedTuple):
    current: list[Plan]  # the largest low saving first
    outdated: list[Plan]  # one of their changes has been fixed or muted since


def as_range(saving: Saving) -> SavingRange:
    return SavingRange(low_usd=saving.low_usd, high_usd=saving.high_usd)


def stored_plans(project: str | None, viewer: Viewer) -> Plans:
    """Read the plans as the pipeline left them, which takes no time."""
    rows = visible.shared(Plan, viewer).filter(visible.of_project(project, viewer)).select_related("project")
    plans = list(rows.order_by("-low_usd", "project__name"))
    planned = {change["insight"] for plan in plans for change in plan.changes}
    unresolved = visible.shared(Insight, viewer).filter(listed=True, status__in=UNRESOLVED)
    closed = planned - set(unresolved.values_list("id", flat=True)) if planned else set()
    outdated = [plan for plan in plans if any(change["insight"] in closed for change in plan.changes)]
    return Plans([plan for plan in plans if plan not in outdated], outdated)


def current_plans(project: str | None, viewer: Viewer) -> list[Plan]:
    """Give the plans, and work out again those that are outdated."""
    plans, outdated = stored_plans(project, viewer)
    plans += (worked_out(plan.project_id)[0] for plan in outdated)
    return sorted(plans, key=lambda plan: (-plan.low_usd, plan.project.name))


def whole_plan(project: str | None, viewer: Viewer) -> WholePlan:
    plans = current_plans(project, viewer)
    priced = [plan.spend_usd for plan in plans if plan.spend_usd is not None]
    ends = sum(plan.low_usd for plan in plans), sum(plan.high_usd for plan in plans)
    return WholePlan(
        spend_usd=usd(sum(priced)) if priced or not plans else None,
        saving=as_range(Saving.between(ends)),
        changes=[
            PlannedChange(
                insight=change.insight,
                project=plan.project.name,
                title=change.title,
                saving=as_range(change.saving),
                writes=change.writes,
                files=list(change.files),
                cautions=list(change.cautions),
            )
            for plan in plans
            for change in plan.listed_changes()
        ],
        projects=[
            PlannedProject(
                project=plan.project.name,
                since=plan.since,
                until=plan.until,
                spend_usd=plan.spend_usd,
                saving=as_range(plan.saving),
                assumptions=[
                    prices_used(Filter(plan.since, plan.until, plan.project.name), viewer).sentence,
                    *plan.assumptions,
                ],
            )
            for plan in plans
            if plan.changes
        ],
    )
