"""What all routes share: every answer is JSON, errors too."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import SuspiciousOperation
from rest_framework import exceptions
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from insights.accounts.refusals import explain


class TooLarge(exceptions.APIException):
    status_code = 413


class AnyAccept(DefaultContentNegotiation):
    """Ignores `Accept`, since a route has one form or takes `format`."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


def answer_error(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler  # which imports this module, through the settings

    if isinstance(error, SuspiciousOperation):
        status, detail = explain(error)
        return Response({"detail": detail}, status)
    if isinstance(error, RecursionError):
        error = exceptions.ParseError("The JSON is nested too deeply.")
    return exception_handler(error, context)
