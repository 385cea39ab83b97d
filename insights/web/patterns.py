"""The Patterns page: how the agents work."""

from collections import defaultdict
from datetime import date
from typing import NamedTuple

from django.core.paginator import Paginator
from django.db.models import Avg, F, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from insights.accounts.access import Need, needs
from insights.models import Analysis, Pattern, ToolUse
from insights.reports import charts
from insights.text import amounts
from insights.text.days import sunday_of
from insights.timeline.repetition import EchoVerdict, verdict
from insights.web import filter_bar

PAGE_SIZE = 20
TOOLS = 10  # shown at once; a link shows them all
_BATCHES = 100  # the latest of a project: more would not fit a chart
_ORDERS = {
    "confidence": F("confidence").desc(),
    "frequency": F("frequency").desc(),
    "runs": F("runs").desc(),
    "success": F("success_rate").asc(),
    "duration": F("mean_duration_ms").desc(nulls_last=True),
}


class Tool(NamedTuple):
    name: str
    agent: str
    calls: int
    failures: int

    @property
    def rate(self) -> float:
        return self.failures / self.calls


class Training(NamedTuple):
    project: str
    batch: int  # the latest, whose signal and verdict follow
    signal: float
    verdict: EchoVerdict
    chart: charts.Chart | None


@needs(Need.READ)
@require_safe
def patterns(request: HttpRequest) -> HttpResponse:
    wanted, bar = filter_bar.chosen(request, ("project",), dated=False)
    within = Q(project__name=wanted.project) if wanted.project else Q()
    sort = filter_bar.pick(request, "sort", _ORDERS, bar.errors) or "confidence"
    ordered = Pattern.objects.filter(within).order_by(_ORDERS[sort], "-frequency", "key", "project")
    page = Paginator(ordered.prefetch_related("project"), PAGE_SIZE).get_page(request.GET.get("page"))

    uses = ToolUse.objects.filter(within)
    by_week = list(uses.values_list("week").annotate(Sum("calls"), Sum("failures")))
    calls = {week: count for week, count, _ in by_week if week}
    failures = {week: count for week, _, count in by_week if week}
    since, until = min(calls, default=date.min), sunday_of(max(calls, default=date.min))
    tools = _tools(uses)
    context = {
        "bar": bar,
        "project": wanted.project,
        "sort": sort,
        "page": page,
        "sequences": [(each, charts.sparkline(_weeks(each), since, until)) for each in page],
        "tools": tools if "tools" in request.GET else tools[:TOOLS],
        "tool_count": len(tools),
        "calls_chart": charts.by_day("Tool calls", {"Calls": calls}, amounts.tokens, weekly=True),
        "failure_chart": charts.by_day(
            "Failure rate", {"Failed": failures}, _percent, weekly=True, out_of=calls
        ),
        "undated_calls": sum(count for week, count, _ in by_week if week is None),
        "trainings": _trainings(within),
    }
    return render(request, "patterns.html", context)


def _percent(share: float) -> str:
    return f"{round(share * 100, 1):g}%"


def _weeks(pattern: Pattern) -> dict[date, float]:
    return {date.fromisoformat(monday): count for monday, count in pattern.weeks.items()}


def _tools(uses: QuerySet[ToolUse]) -> list[Tool]:
    """By failures and not by rate, which a tool that was called once would lead."""
    sums = uses.values_list("tool", "agent").annotate(Sum("calls"), Sum("failures"))
    return sorted((Tool(*row) for row in sums), key=lambda tool: (-tool.failures, -tool.calls, tool))


def _trainings(within: Q) -> list[Training]:
    rollouts = Analysis.objects.filter(within, echo_signal__isnull=False, run__batch__isnull=False)
    means = rollouts.values_list("project__name", "run__batch").annotate(Avg("echo_signal"))
    by_project: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for project, batch, signal in sorted(means):
        by_project[project].append((batch or 0, signal))
    return [_training(project, batches[-_BATCHES:]) for project, batches in by_project.items()]


def _training(project: str, batches: list[tuple[int, float]]) -> Training:
    series = {
        str(level): [signal if verdict(signal) is level else 0 for _, signal in batches]
        for level in reversed(EchoVerdict)
    }
    names = [f"Batch {batch}" for batch, _ in batches]
    batch, signal = batches[-1]
    chart = charts.bars("Mean echo signal by training batch", names, series, "{:.2f}".format)
    return Training(project, batch, signal, verdict(signal), chart)
