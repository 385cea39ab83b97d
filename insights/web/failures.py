"""Try again what the pipeline has set aside."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from insights.accounts.access import Need, needs, viewer_of
from insights.pipeline.settling import try_again
from insights.queries.failures import to_mend


@needs(Need.SEND)
@require_POST
def retry(request: HttpRequest, record_id: int | None = None) -> HttpResponse:
    """Try one again or, with no id, all that the viewer may."""
    records = to_mend(viewer_of(request))
    if try_again(records if record_id is None else records.filter(id=record_id)):
        messages.success(request, "The analysis will be tried again.")
    return redirect("imports")
