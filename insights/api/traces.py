"""The OTLP receiver. It answers in that protocol, so it is a plain view, outside the OpenAPI schema."""

import logging
from collections import Counter

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from ingest import limits
from ingest.models import Import
from ingest.sources import otlp
from ingest.sources.feed import Feed
from insights import analysis
from insights.accounts.access import viewer_of

log = logging.getLogger(__name__)

_UNNAMED = "otlp"  # the project of runs that name no service


@require_POST
def receive(request: HttpRequest) -> HttpResponse:
    content_type = request.headers.get("Content-Type")
    try:
        answer = otlp.accepted(content_type, _keep(request, content_type))
    except otlp.Refusal as refusal:
        answer = otlp.refused(content_type, refusal)
    return HttpResponse(answer.body, status=answer.status, headers=answer.headers)


def _keep(request: HttpRequest, content_type: str | None) -> Counter[str]:
    """Gives what was passed over."""
    notes: Counter[str] = Counter()
    body = request.read(limits.OTLP_BYTES + 1)
    pieces = otlp.decode_request(body, content_type, request.headers.get("Content-Encoding"), notes)
    feed = Feed(Import.Source.OTLP, "OpenTelemetry at /v1/traces", _UNNAMED, viewer_of(request).person)
    try:
        if pieces or notes:
            feed.keep(pieces)
            # Also for spans that are known: the attempt that stored them may have failed just here.
            analysis.settle_soon()
            feed.account(notes)
    except DatabaseError as error:
        log.warning("Could not store spans: %s", error)
        raise otlp.Busy("the database is not available: send it again") from None
    return notes
