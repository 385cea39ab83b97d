"""The what-if card of the Spend page."""

from typing import Any

from django.http import HttpRequest

from insights.accounts.access import Viewer
from insights.queries.filters import Filter
from insights.queries.what_if import ChangesForm, what_if
from insights.reports.savings import curve_chart, verdict_on


def what_if_card(request: HttpRequest, chosen: Filter, viewer: Viewer) -> dict[str, Any]:
    """Give the form and, only if it was filled in, the replay."""
    form = ChangesForm(request.GET.dict())
    kept = [(name, value) for name, value in request.GET.items() if name.replace("-", "_") not in form.fields]
    card: dict[str, Any] = {"form": form, "kept": kept}
    if form.is_valid():
        answer = what_if(form.changes(), chosen, viewer)
        curve = answer.get("curve")
        card |= {
            "verdict": verdict_on(answer["saving"], answer["spend_usd"]),
            "assumptions": answer["assumptions"],
            "chart": curve and curve_chart(curve, form.cleaned_data[curve["change"]]),
        }
    return card
