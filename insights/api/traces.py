"""The OTLP receiver. It answers in that protocol, so it is a plain view, outside the OpenAPI schema."""

import logging
from collections import Counter

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from ingest.imports.feed import Feed
from ingest.models import Import
from ingest.sources import otlp
from ingest.trace import limits
from insights import pipeline
from insights.accounts.access import viewer_of

log = logging.getLogger(__name__)

ROUTE = "v1/traces"
LOGS_ROUTE = "v1/logs"
NO_DATABASE = "The database is not available. Try again."
_UNNAMED = "otlp"  # the project of runs that name no service


@require_POST
def receive(request: HttpRequest, logs: bool = False) -> HttpResponse:
    notes: Counter[str] = Counter()
    body = request.read(limits.OTLP_BYTES + 1)
    try:
        pieces = otlp.decode_request(
            body, request.content_type, request.headers.get("Content-Encoding"), notes, logs
        )
    except otlp.Refusal as refusal:
        return _answer(otlp.refused(request.content_type, refusal))
    name = f"OpenTelemetry at /{LOGS_ROUTE if logs else ROUTE}"
    feed = Feed(Import.Source.OTLP, name, _UNNAMED, viewer_of(request).person)
    try:
        if pieces or notes:
            feed.keep(pieces)
            # Also for spans that are known: the attempt that stored them may have failed just here.
            pipeline.assemble_soon()
            feed.account(notes)
    except DatabaseError as error:
        log.warning("Could not store spans: %s", error)
        return busy(request)
    return _answer(otlp.accepted(request.content_type, notes, logs))


def busy(request: HttpRequest) -> HttpResponse:
    return _answer(otlp.refused(request.content_type, otlp.Busy(NO_DATABASE)))


def _answer(response: otlp.Response) -> HttpResponse:
    return HttpResponse(response.body, status=response.status, headers=response.headers)
