"""The Runs page: which run was it?"""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ingest.models import Run
from insights.accounts.access import Need, needs, viewer_of
from insights.queries.runs import ORDERS, ordered, search, terms_of, with_waste
from insights.web import filter_bar
from insights.web.transcript.hits import hits_in

PAGE = 50


@needs(Need.READ)
def runs(request: HttpRequest) -> HttpResponse:
    wanted, bar = filter_bar.chosen(request, (*filter_bar.SHARED, "kind"))
    viewer, query = viewer_of(request), request.GET.get("q", "")
    sort = filter_bar.pick(request, "sort", ORDERS, bar.errors) or "date"
    ascending = "ascending" in request.GET

    found = search(viewer.transcripts(wanted.runs()), query)
    if wanted.kinds:
        found = found.filter(id__in=wanted.findings().values("run"))
    # All the ids at once, since a count and then a page would search twice.
    ids = list(ordered(with_waste(found), sort, ascending).values_list("id", flat=True))
    page = Paginator(ids, PAGE).get_page(request.GET.get("page"))
    rows = with_waste(Run.objects.filter(id__in=list(page)).select_related("project"))
    shown = list(ordered(rows, sort, ascending))
    hits = hits_in(shown, terms) if (terms := terms_of(query)) else {}
    context = {
        "bar": bar,
        "page": page,
        "rows": [(run, hits.get(run.id)) for run in shown],
        "searched": bool(terms),
        "phrase": f'"{query.strip()}"' if len(terms) > 1 and '"' not in query else "",
        "dated": wanted.dated,
        "any_runs": bool(ids) or viewer.transcripts(Run.objects.all()).exists(),
        "sort": sort,
        "ascending": ascending,
    }
    return render(request, "runs/list.html", context)
