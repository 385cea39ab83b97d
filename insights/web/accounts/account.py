"""One's own account: tokens, password, and who can read one's transcripts."""

import logging

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from insights.accounts import people, throttle, tokens
from insights.accounts.examples import example_call, server_url
from insights.accounts.forms import TokenForm
from insights.models import Invitation
from insights.web.accounts import once
from insights.web.accounts.entry import address_of, refuse_guessing

log = logging.getLogger(__name__)


def signed_in(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise Http404
    return request.user


def acting(request: HttpRequest, admin: bool = False) -> User:
    """Read the signed-in person again. Call it while writing, since rights can go while a request waits."""
    person = User.objects.get(id=signed_in(request).id)
    if not person.is_active or (admin and not person.is_superuser):
        raise PermissionDenied("Your rights were changed a moment ago, so this was not done.")
    return person


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    if not isinstance(person := request.user, User):
        return render(request, "accounts/none.html")
    form = TokenForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        return once.make(
            request,
            "account",
            lambda secret: tokens.create(acting(request), secret=secret, **form.cleaned_data),
            about=form.cleaned_data["scope"],
        )
    new = once.take(request)
    context = {
        **new,
        "example": example_call(request, new["secret"], new["about"]) if new else example_call(request),
        "form": form,
        "server": server_url(request),
        "tokens": person.tokens.order_by("-id"),
        "readers": people.everyone().filter(clearance__isnull=False, is_active=True).exclude(id=person.id),
    }
    return once.show(request, "accounts/account.html", context)


@require_POST
def revoke(request: HttpRequest, token: int) -> HttpResponse:
    tokens.revoke(get_object_or_404(signed_in(request).tokens, id=token))
    messages.success(request, "The token is revoked.")
    return redirect("account")


def password(request: HttpRequest) -> HttpResponse:
    person = signed_in(request)
    form = PasswordChangeForm(person, request.POST if request.method == "POST" else None)
    if form.is_bound:
        if refusal := refuse_guessing(request, person.username):
            return refusal
        if "old_password" not in form.errors:
            throttle.forgive(person.username, address_of(request))
    if not form.is_valid():
        return render(request, "accounts/password.html", {"form": form})
    # Only the password: this person's rights may have changed while it was hashed.
    form.save(commit=False).save(update_fields=["password"])
    update_session_auth_hash(request, person)
    Invitation.objects.filter(person=person).delete()
    log.info("%s changed their password", person)
    messages.success(request, "Your password is changed, and your other browsers are signed out.")
    return redirect("account")
