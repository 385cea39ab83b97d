"""Making a secret once for each form, and showing it once on the page that the form redirects to.

On its way there the secret is in two parts: the form's fingerprint in a cookie, and a random salt in the
store. Neither gives it alone, and both are deleted when it is shown.
"""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.crypto import salted_hmac

from ingest.store import writing
from insights.accounts import repeats, tokens
from insights.accounts.access import viewer_of

COOKIE = "made"
ASKED = "new"  # in the query, so that no other tab is shown the secret first
COOKIE_SECONDS = 60  # it only has to outlast a redirect
REMEMBERED = timedelta(seconds=settings.SESSION_COOKIE_AGE)  # no form outlives its session
_PLACE = "{secret}"


def make(request: HttpRequest, page: str, create: Callable[[str], str], about: str = "") -> HttpResponse:
    """Call `create` with a new secret, unless this form was sent before, and redirect to the page so named.

    `create` gives the text to show, which holds the secret. A form is known by its hidden field `once`, so a
    script that sends none gets a new secret each time.
    """
    person, from_page = str(viewer_of(request).person), bool(request.POST.get("once"))
    form = repeats.fingerprint(request, person if from_page else tokens.new_secret())
    with writing():
        if (made := repeats.recall(form)) is None:
            salt = tokens.new_secret()
            secret = _secret(form, salt)
            text = create(secret).replace(secret, _PLACE)
            made = {"person": person, "salt": salt, "text": text, "about": about}
            repeats.note(form, made, REMEMBERED)
    if "salt" not in made:
        messages.warning(
            request, "That form was sent before. Nothing new was made, and a secret is shown once."
        )
        return redirect(page)
    response = redirect(f"{reverse(page)}?{ASKED}")
    if not from_page:  # a script may follow no redirect
        response.content = render_to_string("accounts/_secret.html", {"secret": _text(form, made)})
    response.set_cookie(
        COOKIE,
        form,
        COOKIE_SECONDS,
        path=reverse(page),
        secure=settings.TLS,
        httponly=True,
        samesite="Strict",
    )
    return response


def take(request: HttpRequest) -> dict[str, str]:
    """Give the `secret` that waits to be shown, if any, and its `about`. It is never given again."""
    if request.method != "GET" or ASKED not in request.GET or not (form := request.COOKIES.get(COOKIE)):
        return {}
    with writing():
        made = repeats.recall(form)
        if not made or made.get("person") != str(viewer_of(request).person):
            return {}
        repeats.note(form, {"shown": "yes"}, REMEMBERED)
    return {"secret": _text(form, made), "about": made["about"]}


def show(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Render a page with `once` for its forms, and drop the cookie of a secret that it was asked for."""
    response = render(request, template, context | {"once": tokens.new_secret()})
    if ASKED in request.GET and COOKIE in request.COOKIES:
        response.delete_cookie(COOKIE, path=request.path, samesite="Strict")
    return response


def _secret(form: str, salt: str) -> str:
    return salted_hmac(salt, form, algorithm="sha256").hexdigest()[: 2 * tokens.SECRET_BYTES]


def _text(form: str, made: dict[str, str]) -> str:
    return made["text"].replace(_PLACE, _secret(form, made["salt"]))
