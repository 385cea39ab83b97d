"""The Runs page: which run was it?"""

from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ingest.search.query import parse
from insights.accounts.access import Need, needs, viewer_of
from insights.queries import names
from insights.queries.filters import NOBODY, Filter
from insights.queries.prices import prices_of_runs
from insights.queries.runs import ORDERS, any_transcripts, open_runs, run_ids
from insights.queries.search import RELEVANCE, count_unindexed, search
from insights.text.days import left_out_notes
from insights.web import filter_bar
from insights.web.filter_bar import FilterBar, Menu

PAGE = 50
SEARCH_PAGE = 25  # fewer, since each result is read for its excerpt
_LONGEST_NUMBER = 9  # digits, past any list


@needs(Need.READ)
def runs(request: HttpRequest) -> HttpResponse:
    wanted, bar = _with_person(request, *filter_bar.chosen(request, (*filter_bar.SHARED, "kind")))
    viewer, typed = viewer_of(request), request.GET.get("q", "")
    query, ascending = parse(typed), "ascending" in request.GET
    sort = filter_bar.pick(request, "sort", [*ORDERS, RELEVANCE], bar.errors) or RELEVANCE
    context: dict[str, Any] = {"bar": bar, "dated": wanted.dated, "ascending": ascending}

    if query.needles:
        number = _number(request, "page") or 1
        results = search(wanted, viewer, query, _rows_of(number), sort, ascending, counts=True)
        page = Paginator(range(results.total), SEARCH_PAGE).get_page(number)
        if page.number < number:
            results = search(wanted, viewer, query, _rows_of(page.number), sort, ascending)
        rows = [(run, results.hits[run.id]) for run in open_runs(list(results.hits), viewer)]
        context |= {
            "query": query,
            "page": page,
            "may_be_more": not results.is_counted,
            "unindexed": count_unindexed(wanted, viewer),
            "phrase": f'"{typed.strip()}"' if query.together and '"' not in typed else "",
        }
    else:
        sort = "date" if sort == RELEVANCE else sort
        ids = list(run_ids(wanted, viewer, sort, ascending))
        context["page"] = Paginator(ids, PAGE).get_page(request.GET.get("page"))
        rows = [(run, None) for run in open_runs(list(context["page"]), viewer)]
    context |= {"rows": rows, "sort": sort, "any_runs": bool(rows) or any_transcripts(viewer)}
    context["prices"] = prices_of_runs([run for run, _ in rows], viewer)
    if wanted.dated:
        undated = run_ids(wanted.all_time(), viewer).filter(started_at=None)
        context["left_out"] = left_out_notes(undated.count())
    return render(request, "runs/list.html", context)


def _with_person(request: HttpRequest, wanted: Filter, bar: FilterBar) -> tuple[Filter, FilterBar]:
    """Add the filter by person. Whoever may not see people gets one answer, whatever name they try."""
    viewer = viewer_of(request)
    bar = replace(bar, hidden=[each for each in bar.hidden if each[0] != "person"])
    if not viewer.sees_people:
        if request.GET.get("person"):
            bar.errors.append("Only those who may see people can filter by person.")
        return wanted, bar
    people = {name: name for name in names.people(viewer)}
    options = {"": "All people", **people, NOBODY: "Belongs to nobody"}
    person = filter_bar.pick(request, "person", options, bar.errors)
    if people:
        bar.menus.append(Menu("person", options, person))
    return replace(wanted, person=person or None), replace(bar, narrowed=bar.narrowed or bool(person))


def _rows_of(page: int) -> range:
    return range((page - 1) * SEARCH_PAGE, page * SEARCH_PAGE)


def _number(request: HttpRequest, name: str) -> int:
    typed = request.GET.get(name, "")
    return int(typed) if typed.isdecimal() and len(typed) <= _LONGEST_NUMBER else 0
