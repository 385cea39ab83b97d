"""Finding the page that a form was on. The address that it posts to often shows nothing."""

from pathlib import PurePosixPath
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest
from django.urls import is_valid_path
from django.utils.http import url_has_allowed_host_and_scheme


def is_our_path(address: str) -> bool:
    return address.startswith("/") and url_has_allowed_host_and_scheme(address, None)


def referring_page(request: HttpRequest) -> str | None:
    """Give the path and query of the page that a request came from, if that is one of ours."""
    referer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referer, {request.get_host(), urlsplit(settings.URL).netloc}):
        return None
    page = urlsplit(referer)._replace(scheme="", netloc="", fragment="").geturl()
    return page if is_our_path(page) else None


def form_page(request: HttpRequest) -> str:
    """Give the page that a form names in `next`, else the one that it came from, else its own address."""
    # An upload is not parsed for someone who may not send it.
    plain = request.content_type == "application/x-www-form-urlencoded"
    named = request.POST.get("next", "") if plain else ""
    return named if is_our_path(named) else referring_page(request) or request.get_full_path()


def route_above(path: str) -> str:
    """Give the nearest route that a path lies under, such as `/people/` for `/people/3/`."""
    return next((f"{above}/" for above in PurePosixPath(path).parents if is_valid_path(f"{above}/")), "/")
