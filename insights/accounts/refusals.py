"""Saying no: in JSON to a script, and as a page to a person."""

from http import HTTPStatus

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from insights.accounts.access import SAFE_METHODS
from insights.accounts.way_back import form_page

# Where the status's own phrase would tell a person little.
_HEADINGS = {
    **dict.fromkeys((400, 405), "That request cannot be answered"),
    403: "You do not have access to this",
    404: "Nothing at this address",
    **dict.fromkeys((413, 431), "That is too much at once"),
    429: "Wait a moment",
}
MALFORMED = "The request is malformed, or broke off on its way. Nothing was changed: send it again."


def is_script(request: HttpRequest) -> bool:
    is_page = request.path == "/api/v1/docs/" and "text/html" in request.headers.get("Accept", "")
    return (request.path.startswith(("/api/", "/v1/")) and not is_page) or _has_bearer(request)


def _has_bearer(request: HttpRequest) -> bool:
    return bearer_secret(request) is not None


def bearer_secret(request: HttpRequest) -> str | None:
    """Read the bearer token. Other schemes are left to whatever proxy asked for them."""
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def refuse(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    if is_script(request):
        return JsonResponse({"detail": detail}, status=status)
    context = {"heading": _HEADINGS.get(status, HTTPStatus(status).phrase), "detail": detail}
    return render(request, "accounts/refused.html", context, status=status)


def explain(error: Exception) -> tuple[int, str]:
    """Give the status for a request that Django would not read, and say what to do about it."""
    match error:
        case DisallowedHost():
            return 400, (
                "This server does not answer to that host name. Use the address that it printed at its "
                "start, or have its admin set WHEELSPIN_URL to this one."
            )
        case TooManyFilesSent():
            return 413, (
                f"An upload takes up to {settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files, so nothing was "
                "imported. Pack them into one zip or tar, and upload that."
            )
        case TooManyFieldsSent():
            return 413, (
                f"A form or address takes up to {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields, so "
                "nothing was changed. Choose fewer at once."
            )
        case RequestDataTooBig():
            return 413, (
                f"This route takes up to {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes, so nothing was "
                "changed. Send less at once. Logs go to Imports, as files."
            )
    return 400, MALFORMED


def ask_who(request: HttpRequest) -> HttpResponse:
    if is_script(request):
        known = "This token is unknown or revoked."
        missing = "Send a token in the header `Authorization: Bearer`. Make one on the page /account/."
        response = refuse(request, 401, known if _has_bearer(request) else missing)
        response["WWW-Authenticate"] = "Bearer"
        return response
    if "HX-Request" in request.headers:  # a redirect would put the login form inside the page
        return HttpResponse(status=401, headers={"HX-Refresh": "true"})
    if request.method in SAFE_METHODS:
        return redirect_to_login(request.get_full_path())
    messages.warning(
        request, "You were signed out, so nothing was changed. Sign in, and send the form again."
    )
    return redirect_to_login(form_page(request))


def too_many(request: HttpRequest, seconds: int, what: str) -> HttpResponse:
    response = refuse(request, 429, f"{what} Try again in {seconds} seconds.")
    response["Retry-After"] = str(seconds)
    return response
