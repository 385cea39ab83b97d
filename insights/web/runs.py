"""The Runs page: which run was it?"""

from typing import NamedTuple

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from insights.accounts.access import Need, needs, viewer_of
from insights.queries.runs import ORDERS, any_transcripts, open_runs, run_ids
from insights.queries.search import hits_in, terms_of
from insights.web import filter_bar
from insights.web.transcript.text import around_match

PAGE = 50


class MarkedHit(NamedTuple):
    step: int
    label: str
    pieces: list[str]  # every second one is a match


@needs(Need.READ)
def runs(request: HttpRequest) -> HttpResponse:
    wanted, bar = filter_bar.chosen(request, (*filter_bar.SHARED, "kind"))
    viewer, query = viewer_of(request), request.GET.get("q", "")
    sort = filter_bar.pick(request, "sort", ORDERS, bar.errors) or "date"
    ascending = "ascending" in request.GET

    # All the ids at once, since a count and then a page would search twice.
    ids = list(run_ids(wanted, viewer, query, sort, ascending))
    page = Paginator(ids, PAGE).get_page(request.GET.get("page"))
    shown, terms = open_runs(list(page), viewer), terms_of(query)
    hits = hits_in(shown, terms, viewer) if terms else {}
    marked = {run: MarkedHit(hit.step, hit.label, around_match(hit.text, terms)) for run, hit in hits.items()}
    context = {
        "bar": bar,
        "page": page,
        "rows": [(run, marked.get(run.id)) for run in shown],
        "searched": bool(terms),
        "phrase": f'"{query.strip()}"' if len(terms) > 1 and '"' not in query else "",
        "dated": wanted.dated,
        "any_runs": bool(ids) or any_transcripts(viewer),
        "sort": sort,
        "ascending": ascending,
    }
    return render(request, "runs/list.html", context)
