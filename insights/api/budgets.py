"""Monthly budgets, to read. Admins set them on the Settings pages."""

from datetime import date
from functools import partial
from typing import TypedDict

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from insights.accounts.access import viewer_of
from insights.api.paging import PageQuery, page, page_of
from insights.queries.budgets import Standing, standings


class ForecastRecord(TypedDict):
    usd: float
    low_usd: float
    high_usd: float


class BudgetRecord(TypedDict):
    """`project` is null for the team, `month` is its first day, and `forecast` is of the whole month."""

    project: str | None
    month: date
    budget_usd: float
    spent_usd: float
    forecast: ForecastRecord | None


def _record(standing: Standing) -> BudgetRecord:
    project, forecast = standing.budget.project, standing.forecast
    return BudgetRecord(
        project=project.name if project else None,
        month=standing.month,
        budget_usd=standing.budget.usd,
        spent_usd=standing.spent_usd,
        forecast=ForecastRecord(usd=forecast.usd, low_usd=forecast.low_usd, high_usd=forecast.high_usd)
        if forecast
        else None,
    )


class Budgets(APIView):
    @extend_schema(operation_id="budgets_list", parameters=[PageQuery], responses=page_of(BudgetRecord))
    def get(self, request: Request) -> Response:
        """Each budget, with this month's spend so far and a forecast."""
        return page(request, standings(viewer_of(request)), partial(map, _record))
