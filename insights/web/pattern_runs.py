"""The runs and steps behind a count on the Patterns page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ingest.models import Run
from insights.accounts.access import Need, needs, viewer_of
from insights.pipeline.call_days import NO_DAY
from insights.queries import call_counts
from insights.queries.call_counts import sum_by
from insights.queries.runs import open_runs, run_ids
from insights.timeline.patterns import Occurrence
from insights.web import filter_bar

RUNS = 20  # on a page
OF_EACH_RUN = 24  # occurrences; a link leads to the others
OF_ONE_RUN = 500  # on a page


class Listed(NamedTuple):
    run: Run
    times: int
    shown: Sequence[Occurrence]


@needs(Need.READ)
def pattern_runs(request: HttpRequest) -> HttpResponse:
    """List the runs that have a `sequence`, or a call of a `tool` or of any.

    `failed` and `undated` narrow what is counted, and `run` lists all the occurrences in one run.
    """
    wanted, bar = filter_bar.chosen(request)
    viewer, asked = viewer_of(request), request.GET
    if "sequence" in asked:
        counted = list(call_counts.sequences(wanted, viewer, with_id=asked["sequence"]))
    else:
        counted = call_counts.tools(wanted, viewer)
        counted = [each for each in counted if "tool" not in asked or each.subject == (asked["tool"],)]
    rows, only_failed = call_counts.rows_of(counted), "failed" in asked
    rows = rows.only(rows.day == NO_DAY) if "undated" in asked else rows
    by_run = sum_by(rows.run, rows.failed if only_failed else rows.times)
    ids = [run for run in run_ids(wanted.all_time(), viewer) if run in by_run]
    subjects, days = {each.subject for each in counted}, sum_by(rows.day, rows.times)

    def occurrences(run: Run) -> list[Occurrence]:
        found = call_counts.occurrences_in(run, subjects, days, viewer)
        return [each for each in found if each.tally.failed or not only_failed]

    page: Page[Any]
    if one := open_runs([run for run in ids if str(run) == asked.get("run")], viewer):
        page = Paginator(occurrences(one[0]), OF_ONE_RUN).get_page(asked.get("page"))
        listed = [Listed(one[0], by_run[one[0].id], page)]
    else:
        page = Paginator(ids, RUNS).get_page(asked.get("page"))
        listed = [
            Listed(run, by_run[run.id], occurrences(run)[:OF_EACH_RUN])
            for run in open_runs(list(page), viewer)
        ]
    context = {
        "bar": replace(bar, narrowed=False),  # clearing its filters would also clear what is counted
        "dated": wanted.dated,
        "steps": counted[0].subject if counted and "sequence" in asked else (),
        "noun": "time" if "sequence" in asked else "call",
        "only_failed": only_failed,
        "times": int(rows.times.sum()),
        "failed": int(rows.failed.sum()),
        "total": by_run.total(),
        "runs": len(by_run),
        "closed_runs": len(by_run) - len(ids),
        "closed_times": by_run.total() - sum(by_run[run] for run in ids),
        "one": bool(one),
        "page": page,
        "listed": listed,
    }
    return render(request, "patterns/runs.html", context)
