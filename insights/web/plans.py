"""The plan at the top of the Insights page. It shows what the pipeline has stored, and replays nothing."""

import shlex
from typing import NamedTuple

from insights.accounts.access import Viewer
from insights.models import Plan
from insights.models.plans import Change
from insights.queries.plans import as_range, stored_plans
from insights.reports.savings import NO_PLAN, Verdict, verdict_on
from insights.text.days import period_in_words

PROJECTS_SHOWN = 2  # in full. More would push the insights off the screen
PROJECTS_NAMED = 10


class ShownPlan(NamedTuple):
    plan: Plan
    period: str
    verdict: Verdict
    changes: list[Change]
    command: str


class PlanCard(NamedTuple):
    shown: list[ShownPlan]
    others: list[ShownPlan]
    unnamed: int
    pending: bool  # a plan is being made again
    nothing: str  # why there is no plan, if there is none


def plan_card(project: str | None, viewer: Viewer, server_option: str) -> PlanCard:
    current, outdated = stored_plans(project, viewer)
    plans = [plan for plan in current if plan.changes]
    named = [_shown(plan, server_option) for plan in plans[: PROJECTS_SHOWN + PROJECTS_NAMED]]
    is_empty = not (plans or outdated) and any(plan.spend_usd for plan in current)
    return PlanCard(
        named[:PROJECTS_SHOWN],
        named[PROJECTS_SHOWN:],
        len(plans) - len(named),
        bool(outdated),
        NO_PLAN if is_empty else "",
    )


def _shown(plan: Plan, server_option: str) -> ShownPlan:
    return ShownPlan(
        plan,
        period_in_words(plan.since, plan.until),
        verdict_on(as_range(plan.saving), plan.spend_usd),
        plan.listed_changes(),
        f"wheelspin plan --write {shlex.quote(f'--project={plan.project.name}')}{server_option}",
    )
