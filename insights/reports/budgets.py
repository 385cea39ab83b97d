"""Budgets as people read them. The pages and the alerts say these words."""

from typing import NamedTuple

from django.utils.http import urlencode

from ingest.store.projects import exact_name
from insights.accounts.access import Viewer
from insights.queries.budgets import Standing, standings
from insights.queries.forecast import FEWEST_DAYS, PACE_DAYS
from insights.text.amounts import money
from insights.text.phrases import plural

_ROUGH_FROM = 20  # dollars, from which a forecast's cents would only look exact


class BudgetLine(NamedTuple):
    standing: Standing

    @property
    def name(self) -> str:
        project = self.standing.budget.project
        return project.name if project else "The whole team"

    @property
    def spent(self) -> str:
        spent, budget = self.standing.spent_usd, self.standing.budget.usd
        percent = 100 * round(100 * spent) // round(100 * budget)  # rounded down, to agree with the level
        return f"{money(spent)} of {money(budget)} ({percent:,}%)"

    @property
    def badge(self) -> tuple[str, str] | None:
        """Say how it stands, with a badge's class. It is on track only if the whole range fits."""
        budget, forecast = self.standing.budget.usd, self.standing.forecast
        if self.standing.level == 100:
            return "Used up", "danger"
        if forecast and forecast.low_usd > budget:
            return "Likely to go over", "warning"
        if forecast and forecast.usd > budget:
            return "May go over", "warning"
        if self.standing.level:
            return "Nearly used up", "warning"
        return ("On track", "good") if forecast and forecast.high_usd <= budget else None

    @property
    def forecast(self) -> str:
        if not (forecast := self.standing.forecast):
            return f"No forecast yet: it needs {FEWEST_DAYS} whole days, and spend in the last {PACE_DAYS}."
        usd, low, high = (
            f"${each:,.0f}" if forecast.low_usd >= _ROUGH_FROM else money(each) for each in forecast[:3]
        )
        return f"Forecast for the month: {usd}, likely {low} to {high}."

    @property
    def basis(self) -> str:
        """Say what the forecast rests on, and what the spend lacks."""
        said = []
        if forecast := self.standing.forecast:
            said.append(
                f"At the pace of the last {forecast.days} days: {money(forecast.weekday_usd)} a weekday, "
                f"{money(forecast.weekend_day_usd)} a weekend day."
            )
        if unpriced := self.standing.unpriced_calls:
            said.append(f"It leaves out {plural(unpriced, 'model call')} with no price.")
        return " ".join(said)

    @property
    def link(self) -> str:
        """Give the address of the month's spend."""
        query = {"since": str(self.standing.month), "until": str(self.standing.last_day)}
        if project := self.standing.budget.project:
            query["project"] = exact_name(project)
        return f"/spend/?{urlencode(query)}"

    @property
    def bar(self) -> dict[str, str]:
        """Place the spend, the forecast and the budget on one bar, in percent of its length."""
        forecast, spent = self.standing.forecast, self.standing.spent_usd
        marks = {
            "spent": spent,
            "forecast": forecast.usd if forecast else spent,
            "budget": self.standing.budget.usd,
        }
        return {name: f"{100 * usd / max(marks.values()):.1f}" for name, usd in marks.items()}


def budget_lines(project: str | None, viewer: Viewer) -> list[BudgetLine]:
    """Word this month's budgets: all, or the team's and those of the projects that a name means."""
    return list(map(BudgetLine, standings(viewer, project)))
