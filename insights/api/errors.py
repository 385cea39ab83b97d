"""Django's own error pages, in JSON for a script."""

import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from insights.accounts.refusals import explain, is_script, refuse
from insights.api import traces

_SOON = {"Retry-After": "1"}


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, *explain(exception))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_script(request):
        return JsonResponse({"detail": "There is no such route. /api/v1/docs/ lists them."}, status=404)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    """Answer a crash. A database failure, even before any view, is a 503, which senders try again."""
    if not isinstance(sys.exception(), OperationalError | InterfaceError):
        if is_script(request):
            return JsonResponse({"detail": "Wheelspin failed. The server's log says why."}, status=500)
        return defaults.server_error(request)
    if not is_script(request):  # rendered without the request, whose session is in the database
        return HttpResponse(render_to_string("503.html"), status=503, headers=_SOON)
    if request.path in (f"/{traces.ROUTE}", f"/{traces.LOGS_ROUTE}"):
        return traces.busy(request)
    return JsonResponse({"detail": traces.NO_DATABASE}, status=503, headers=_SOON)
