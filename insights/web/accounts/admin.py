"""The admin's page of people and invitations."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from insights.accounts import invitations, people
from insights.accounts.access import viewer_of
from insights.accounts.forms import InvitationForm
from insights.upkeep.handover import count_unowned
from insights.web.accounts.account import server_url, signed_in


@never_cache
def everyone(request: HttpRequest) -> HttpResponse:
    if not viewer_of(request).accounts:
        return render(request, "accounts/none.html")
    form = InvitationForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        return _page(request, InvitationForm(), invitations.invite(signed_in(request), **form.cleaned_data))
    return _page(request, form)


@never_cache
@require_POST
def reset(request: HttpRequest, person: int) -> HttpResponse:
    user = get_object_or_404(User, id=person, is_active=True)
    return _page(request, InvitationForm(), invitations.reset(user, signed_in(request)), user)


def _page(request: HttpRequest, form: InvitationForm, path: str = "", of: User | None = None) -> HttpResponse:
    context = {
        "form": form,
        "link": path and server_url(request) + path,
        "link_for": of,
        "days": invitations.RESET_DAYS if of else invitations.INVITATION_DAYS,
        "people": [(person, people.rights_of(person)) for person in people.everyone()],
        "unowned": count_unowned(),
        "invitations": invitations.pending().order_by("expires_at"),
    }
    return render(request, "accounts/people.html", context)


@require_POST
def change(request: HttpRequest, person: int) -> HttpResponse:
    user = get_object_or_404(User, id=person)
    rights = people.Rights(*(name in request.POST for name in people.Rights._fields))
    try:
        people.set_rights(user, rights, by=viewer_of(request).name)
    except ValidationError as error:
        messages.error(request, error.message)
        return redirect("people")
    messages.success(request, f"Saved {user}.")
    return redirect("account" if user == request.user and not rights.admin else "people")


@require_POST
def withdraw(request: HttpRequest, invitation: int) -> HttpResponse:
    get_object_or_404(invitations.pending(), id=invitation).delete()
    messages.success(request, "The link no longer works.")
    return redirect("people")
