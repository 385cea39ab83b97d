"""The Patterns page: how the agents work."""

from datetime import date
from typing import NamedTuple

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from insights.accounts.access import Need, needs, viewer_of
from insights.models import Pattern
from insights.queries.patterns import ORDERS, calls_by_week, echo_by_batch, sequences, tools
from insights.reports import charts
from insights.text import amounts
from insights.text.days import sunday_of
from insights.timeline.repetition import EchoVerdict, verdict
from insights.web import filter_bar

PAGE_SIZE = 20
TOOLS = 10  # shown at once; a link shows them all
_BATCHES = 100  # the latest of a project: more would not fit a chart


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
    viewer, project = viewer_of(request), wanted.project
    sort = filter_bar.pick(request, "sort", ORDERS, bar.errors) or "confidence"
    page = Paginator(sequences(project, viewer, sort), PAGE_SIZE).get_page(request.GET.get("page"))

    by_week = calls_by_week(project, viewer)
    calls = {week: count for week, count, _ in by_week if week}
    failures = {week: count for week, _, count in by_week if week}
    since, until = min(calls, default=date.min), sunday_of(max(calls, default=date.min))
    used = tools(project, viewer)
    context = {
        "bar": bar,
        "project": project,
        "sort": sort,
        "page": page,
        "sequences": [(each, charts.sparkline(_weeks(each), since, until)) for each in page],
        "tools": used if "tools" in request.GET else used[:TOOLS],
        "tool_count": len(used),
        "calls_chart": charts.by_day("Tool calls", {"Calls": calls}, amounts.tokens, weekly=True),
        "failure_chart": charts.by_day(
            "Failure rate", {"Failed": failures}, _percent, weekly=True, out_of=calls
        ),
        "undated_calls": sum(count for week, count, _ in by_week if week is None),
        "trainings": [
            _training(name, batches[-_BATCHES:]) for name, batches in echo_by_batch(project, viewer).items()
        ],
    }
    return render(request, "patterns.html", context)


def _percent(share: float) -> str:
    return f"{round(share * 100, 1):g}%"


def _weeks(pattern: Pattern) -> dict[date, float]:
    return {date.fromisoformat(monday): count for monday, count in pattern.weeks.items()}


def _training(project: str, batches: list[tuple[int, float]]) -> Training:
    series = {
        str(level): [signal if verdict(signal) is level else 0 for _, signal in batches]
        for level in reversed(EchoVerdict)
    }
    names = [f"Batch {batch}" for batch, _ in batches]
    batch, signal = batches[-1]
    chart = charts.bars("Mean echo signal by training batch", names, series, "{:.2f}".format)
    return Training(project, batch, signal, verdict(signal), chart)
