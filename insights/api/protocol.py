"""What all routes share: every answer is JSON, errors too, and the schema says so."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import SuspiciousOperation
from rest_framework import exceptions
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

_ERRORS = {
    "400": "Bad input. Each field at fault is a key, with a list of reasons.",
    "401": "The token is missing, wrong or revoked.",
    "403": "The caller may not do this.",
    "404": "There is no such record, or the caller may not see it.",
    "429": "Too many requests. `Retry-After` says how long to wait.",
}
_BODY_ERRORS = {"413": "The body is too large.", "415": "The body has another Content-Type."}


class TooLarge(exceptions.APIException):
    status_code = 413


class AnyAccept(DefaultContentNegotiation):
    """A route has one form, or takes `format`, so `Accept` is no reason to refuse."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


def answer_error(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler  # which imports this module, through the settings

    if isinstance(error, SuspiciousOperation):
        error = TooLarge("The request is too large, or has too many fields.")
    elif isinstance(error, RecursionError):
        error = exceptions.ParseError("The JSON is nested too deeply.")
    return exception_handler(error, context)


def describe_errors(result: dict[str, Any], **_: object) -> dict[str, Any]:
    """Add to each route of the schema the errors that any can give."""
    error = {"type": "object", "properties": {"detail": {"type": "string"}}, "additionalProperties": True}
    for operations in result["paths"].values():
        for operation in operations.values():
            for status, why in (_ERRORS | (_BODY_ERRORS if "requestBody" in operation else {})).items():
                content = {"application/json": {"schema": error}}
                operation["responses"].setdefault(status, {"description": why, "content": content})
    return result
