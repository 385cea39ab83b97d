"""The admin's page of people and invitations."""

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from ingest.store import writing
from insights.accounts import invitations, people
from insights.accounts.access import viewer_of
from insights.accounts.examples import server_url
from insights.accounts.forms import InvitationForm
from insights.upkeep.handover import count_unowned
from insights.web.accounts import once
from insights.web.accounts.account import acting
from insights.web.edits import EditForm


class RightsForm(EditForm):
    admin = forms.BooleanField(required=False)
    sees_people = forms.BooleanField(required=False)
    active = forms.BooleanField(required=False)


@never_cache
def everyone(request: HttpRequest) -> HttpResponse:
    if not viewer_of(request).accounts:
        return render(request, "accounts/none.html")
    form = InvitationForm(request.POST if request.method == "POST" else None)

    def invite(secret: str) -> str:
        by = acting(request, admin=True)
        return server_url(request) + invitations.invite(by, secret=secret, **form.cleaned_data)

    if form.is_valid():
        return once.make(request, "people", invite)
    context = {
        **once.take(request),
        "form": form,
        "invitation_days": invitations.INVITATION_DAYS,
        "reset_days": invitations.RESET_DAYS,
        "people": [(person, people.rights_of(person)) for person in people.everyone()],
        "unowned": count_unowned(),
        "invitations": invitations.pending().order_by("expires_at"),
    }
    return once.show(request, "accounts/people.html", context)


@never_cache
@require_POST
def reset(request: HttpRequest, person: int) -> HttpResponse:
    def link(secret: str) -> str:
        user = get_object_or_404(User, id=person, is_active=True)
        return server_url(request) + invitations.reset(user, acting(request, admin=True), secret)

    return once.make(request, "people", link, about=get_object_or_404(User, id=person).username)


@require_POST
def change(request: HttpRequest, person: int) -> HttpResponse:
    user, form = get_object_or_404(User, id=person), RightsForm(request.POST)
    form.full_clean()
    # A page of 0.1.0 that is still open does not say what it showed, and so not what was meant.
    if not form.was_shown("active") and "text/html" in request.headers.get("Accept", ""):
        messages.error(request, f"That page was out of date, so {user} was not changed. Try again here.")
        return redirect("people")
    try:
        with writing():
            rights = people.change_rights(user, form.edits(), by=acting(request, admin=True).username)
    except ValidationError as error:
        messages.error(request, error.message)
        return redirect("people")
    meanwhile = (
        "" if rights._asdict() == form.cleaned_data else " A change made since you opened the page is kept."
    )
    messages.success(request, f"Saved {user}.{meanwhile}")
    return redirect("account" if user == request.user and not rights.admin else "people")


@require_POST
def withdraw(request: HttpRequest, invitation: int) -> HttpResponse:
    if invitations.pending().filter(id=invitation).delete()[0]:
        messages.success(request, "The link no longer works.")
    else:
        messages.warning(request, "That link had already been used, withdrawn or left to expire.")
    return redirect("people")
