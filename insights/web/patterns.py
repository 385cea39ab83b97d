"""The Patterns page: how the agents work."""

from collections.abc import Mapping
from datetime import date
from itertools import groupby
from typing import NamedTuple
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from insights.accounts.access import Need, needs, viewer_of
from insights.queries import call_counts
from insights.queries.call_counts import by_day
from insights.queries.filters import Filter
from insights.queries.patterns import echo_by_batch
from insights.queries.runs import any_runs, run_ids
from insights.reports import charts
from insights.text import amounts
from insights.text.days import monday_of
from insights.timeline.patterns import added
from insights.timeline.repetition import EchoVerdict, verdict
from insights.web import filter_bar

PAGE_SIZE = 20
TOOLS = 10  # shown at once; a link shows them all
_BATCHES = 100  # the latest of a project: more would not fit a chart
_EXPORTED = (*filter_bar.SHARED, "since", "until")
_FILTERS = ("period", *_EXPORTED)


class Week(NamedTuple):
    monday: date
    calls: int
    failures: int
    runs: str  # their address


class Training(NamedTuple):
    project: str
    batch: int  # the latest, whose signal and verdict follow
    signal: float
    verdict: EchoVerdict
    chart: charts.Chart | None


@needs(Need.READ)
@require_safe
def patterns(request: HttpRequest) -> HttpResponse:
    wanted, bar = filter_bar.chosen(request)
    viewer = viewer_of(request)
    sort = filter_bar.pick(request, "sort", call_counts.ORDERS, bar.errors) or "confidence"
    page = Paginator(call_counts.sequences(wanted, viewer, sort), PAGE_SIZE).get_page(request.GET.get("page"))

    tools = call_counts.tools(wanted, viewer)
    rows = call_counts.rows_of(tools)
    calls, failures = by_day(rows, "times"), by_day(rows, "failed")
    since, until = wanted.since or min(calls, default=date.min), wanted.until or max(calls, default=date.min)
    of_others = not viewer.sees_people and set(rows.run.tolist()).difference(run_ids(Filter(), viewer))
    context = {
        "bar": bar,
        "wanted": wanted,
        "export": urlencode({name: value for name in _EXPORTED if (value := getattr(wanted, name))}),
        "sort": sort,
        "page": page,
        "sequences": [
            (
                each,
                _runs_of(request, sequence=each.id, project=each.within),
                charts.sparkline(by_day(each.rows, "times"), since, until),
            )
            for each in page
        ],
        "tools": [
            (each, _runs_of(request, tool=each.subject[0], agent=each.within))
            for each in (tools if "tools" in request.GET else tools[:TOOLS])
        ],
        "any_runs": bool(tools) or any_runs(Filter(), viewer),
        "tool_count": len(tools),
        "all_tools": added(each.tally for each in tools),
        "all_runs": _runs_of(request),
        "of_others": bool(of_others),
        "calls_chart": charts.by_day("Tool calls", {"Calls": calls}, amounts.tokens, since, until),
        "failure_chart": charts.by_day(
            "Failure rate", {"Failed": failures}, _percent, since, until, out_of=calls
        ),
        "weeks": _weeks(request, calls, failures),
        "undated_calls": call_counts.count_undated_calls(wanted, viewer),
        "undated_runs": _runs_of(request, undated="1", period="all"),
        "trainings": [
            _training(name, batches[-_BATCHES:]) for name, batches in echo_by_batch(wanted, viewer).items()
        ],
    }
    return render(request, "patterns/page.html", context)


def _runs_of(request: HttpRequest, **which: str) -> str:
    """Give the address of the runs behind a count, under the page's filter."""
    kept = {name: request.GET.get(name) for name in _FILTERS if request.GET.get(name)}
    return f"{reverse('pattern-runs')}?{urlencode(kept | which)}"


def _weeks(request: HttpRequest, calls: Mapping[date, int], failures: Mapping[date, int]) -> list[Week]:
    """Sum the charted days by week, the latest first."""
    weeks = []
    for monday, group in groupby(sorted(calls, reverse=True), monday_of):
        days = list(group)
        runs = _runs_of(request, period="", since=str(days[-1]), until=str(days[0]))
        weeks.append(
            Week(monday, sum(calls[day] for day in days), sum(failures.get(day, 0) for day in days), runs)
        )
    return weeks


def _percent(share: float) -> str:
    return f"{round(share * 100, 1):g}%"


def _training(project: str, batches: list[tuple[int, float]]) -> Training:
    series = {
        str(level): [signal if verdict(signal) is level else 0 for _, signal in batches]
        for level in reversed(EchoVerdict)
    }
    names = [f"Batch {batch}" for batch, _ in batches]
    batch, signal = batches[-1]
    chart = charts.bars("Mean echo signal by training batch", names, series, "{:.2f}".format)
    return Training(project, batch, signal, verdict(signal), chart)
