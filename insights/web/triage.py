"""Set the status or owner of insights, from their own pages or several at once from the list."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_POST

from insights.accounts.access import Need, needs, viewer_of
from insights.accounts.way_back import is_our_path
from insights.models import Status
from insights.pipeline import lifecycle
from insights.queries.insight import find_insight
from insights.text.phrases import plural
from insights.web.edits import EditForm

_DONE = {
    Status.FIXED: "Marked {} as fixed. Later runs will show whether the fix worked.",
    Status.MUTED: "Muted {}. Muted waste still counts in the totals.",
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
        for insight in insights:
            lifecycle.set_status(insight, Status(status), viewer.person)
        named = f"“{next(iter(insights)).title}”" if len(insights) == 1 else plural(len(insights), "insight")
        messages.success(request, _DONE[status].format(named))
    elif "owner" not in change.edits():
        messages.info(request, "You changed nothing, so the owner stays as it is.")
    elif "owner" in request.POST:
        owner = change.cleaned_data["owner"]
        for insight in insights:
            lifecycle.set_owner(insight, owner, viewer.person)
        messages.success(request, f"Assigned to {owner}." if owner else "Removed the owner.")
    back = request.POST.get("next", "")
    return HttpResponseRedirect(back if is_our_path(back) else "/")
