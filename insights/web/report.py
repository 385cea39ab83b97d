"""The Report page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from insights.accounts.access import Need, needs, viewer_of
from insights.queries.breakdowns import splits_to_show
from insights.queries.team import team_report
from insights.reports.outline import outline
from insights.reports.spend_chart import spend_chart
from insights.web import filter_bar

_DOWNLOADS = {"HTML": "html", "Markdown": "md", "CSV": "csv"}


@needs(Need.READ)
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    wanted, bar = filter_bar.chosen(request)
    query = {
        name: value for name in ("since", "until", "project", "agent") if (value := getattr(wanted, name))
    }
    downloads = {
        name: f"/api/v1/report/?{urlencode(query | {'format': format})}"
        for name, format in _DOWNLOADS.items()
    }
    context = {
        "bar": bar,
        "report": outline(team_report(wanted, viewer, splits_to_show(viewer))),
        "chart": spend_chart(wanted, viewer),
        "downloads": downloads,
    }
    return render(request, "report/page.html", context)
