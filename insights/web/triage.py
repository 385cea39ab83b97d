"""Set the status or owner of insights, from their own pages or several at once from the list."""

from collections.abc import Collection

import msgspec
from django import forms
from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_POST

from insights.accounts.access import Need, needs, viewer_of
from insights.accounts.people import everyone
from insights.accounts.way_back import is_our_path, referring_page
from insights.models import Insight, Status
from insights.pipeline import lifecycle
from insights.queries.insight import find_insight
from insights.text.phrases import plural
from insights.web.edits import EditForm

_DONE = {
    Status.FIXED: "Marked {} as fixed. Later runs will show whether the fix worked.",
    Status.MUTED: "Muted {}. The totals stay as they are.",
    Status.FALSE_ALARM: "Marked {} as a false alarm, which no longer counts as waste.",
    Status.OPEN: "Reopened {}.",
}


class TriageForm(EditForm):
    status = forms.ChoiceField(
        choices=[(status.value, status.label) for status in lifecycle.SETTABLE],
        required=False,
        error_messages={"invalid_choice": "That is not a status that can be set."},
    )
    owner = forms.CharField(
        max_length=150,
        required=False,
        error_messages={"max_length": "An owner's name can have up to %(limit_value)d characters."},
    )


@needs(Need.TRIAGE)
@require_POST
def triage(request: HttpRequest) -> HttpResponse:
    viewer, change = viewer_of(request), TriageForm(request.POST)
    insights = {found for each in request.POST.getlist("insight") if (found := find_insight(each, viewer))}
    if not change.is_valid():
        messages.error(request, " ".join(str(error) for errors in change.errors.values() for error in errors))
    elif not insights:
        messages.warning(request, "Nothing changed. Tick one or more insights first.")
    elif status := change.cleaned_data["status"]:
        _set_status(request, insights, Status(status))
    elif "owner" not in change.edits():
        messages.info(request, "You changed nothing, so the owner stays as it is.")
    elif "owner" in request.POST:
        owner = change.cleaned_data["owner"]
        for insight in insights:
            lifecycle.set_owner(insight, owner, viewer.person)
        if owner and viewer.accounts and not everyone().filter(username__iexact=owner).exists():
            messages.warning(request, f"Assigned to {owner}, but no account has that name.")
        else:
            messages.success(request, f"Assigned to {owner}." if owner else "Removed the owner.")
    back = request.POST.get("next", "")
    return HttpResponseRedirect(back if is_our_path(back) else "/")


def _set_status(request: HttpRequest, insights: Collection[Insight], status: Status) -> None:
    """Set it, and say so in a message whose extra tags are the signed ticket for its Undo button."""
    by = viewer_of(request).person
    changed = {each: before for each in insights if (before := lifecycle.set_status(each, status, by))}
    if not changed:
        messages.info(request, "Nothing changed: that is the status already.")
        return
    named = f"“{next(iter(changed)).title}”" if len(changed) == 1 else plural(len(changed), "insight")
    earlier = msgspec.to_builtins({insight.id: before for insight, before in changed.items()})
    ticket = _signer(request).sign_object(earlier, compress=True)
    messages.success(request, _DONE[status].format(named), extra_tags=ticket)


def _signer(request: HttpRequest) -> signing.Signer:
    """Give the signer of this person's tickets, so that nobody can undo what another did."""
    return signing.Signer(salt=f"undo:{viewer_of(request).person}")


@needs(Need.TRIAGE)
@require_POST
def undo(request: HttpRequest) -> HttpResponse:
    back = HttpResponseRedirect(referring_page(request) or "/")
    try:
        ticket = _signer(request).unsign_object(request.POST.get("ticket", ""))
    except signing.BadSignature:
        messages.error(request, "Nothing was undone: only the person who made a change can undo it.")
        return back
    earlier = msgspec.convert(ticket, dict[str, lifecycle.Before])
    undone = sum(lifecycle.undo(insight, before) for insight, before in earlier.items())
    if undone:
        messages.success(request, f"Undid the change to {plural(undone, 'insight')}.")
    if left := len(earlier) - undone:
        messages.warning(request, f"Left {plural(left, 'insight')} alone, whose status has changed since.")
    return back
