"""What holds for every request, whoever sends it: its host, its origin, and the headers of its answer."""

import ipaddress
from collections.abc import Callable
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from insights.accounts.access import SAFE_METHODS
from insights.accounts.refusals import explain, refuse

Handler = Callable[[HttpRequest], HttpResponseBase]

# A view that must differ sets the header itself.
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    "Cache-Control": "private, no-cache",
}
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "via", "x-real-ip", "cf-connecting-ip", "true-client-ip")


def middleware(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponseBase:
        response = _refusal(request) or get_response(request)
        for name, value in HEADERS.items():
            response.setdefault(name, value)
        return response

    return handle


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_local(request: HttpRequest) -> bool:
    """Say whether a request came straight from this machine, to a server meant for nobody else."""
    return not settings.SHARED and is_loopback(request.META.get("REMOTE_ADDR", "")) and not _proxied(request)


def _proxied(request: HttpRequest) -> bool:
    # A bare `proxy_pass` in nginx adds no header, and shows only in this way of asking.
    bare = request.META.get("SERVER_PROTOCOL") == "HTTP/1.0" and request.headers.get("Connection") == "close"
    return bare or any(name.lower().startswith(_PROXY_HEADERS) for name in request.headers)


def _refusal(request: HttpRequest) -> HttpResponse | None:
    try:
        host = request.get_host()
    except DisallowedHost as error:
        # The page that says so needs its styles, which are the same for everyone.
        is_static = request.method == "GET" and request.path.startswith(settings.STATIC_URL)
        return None if is_static else refuse(request, *explain(error))
    if request.method not in SAFE_METHODS and _is_cross_origin(request, host):
        return refuse(request, 403, "A page on another site may not change anything here.")
    return None


def _is_cross_origin(request: HttpRequest, host: str) -> bool:
    """Say whether a browser sent this from another site. A script names none, and has only its own rights."""
    if request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
        return True
    source = request.headers.get("Origin", request.headers.get("Referer"))
    if source is None:
        return False
    try:
        origin = "{}://{}".format(*urlsplit(source))
    except ValueError:
        return True
    return origin not in (f"{request.scheme}://{host}", settings.URL)
