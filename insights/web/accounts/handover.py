"""The page on which an admin hands the runs that belong to nobody to a person."""

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from insights.accounts.access import viewer_of
from insights.pipeline.doubles import MERGES
from insights.pipeline.runner import run_here
from insights.text.phrases import plural
from insights.upkeep.handover import count_unowned, hand_over, offer_to

_MERGED_AT_ONCE = 25  # about a second. The worker merges the rest


class _Choice(forms.Form):
    person = forms.ModelChoiceField(User.objects.filter(is_active=True))


def page(request: HttpRequest) -> HttpResponse:
    """Say what handing over means, and then do it."""
    form = _Choice(request.POST if request.method == "POST" else request.GET)
    if not count_unowned():
        messages.info(request, "Every run belongs to a person.")
        return redirect("people")
    if not form.is_valid():
        messages.error(request, "Choose an active person to hand the runs to.")
        return redirect("people")
    person = form.cleaned_data["person"]
    if request.method != "POST":
        return render(request, "accounts/hand_over.html", {"person": person, "offer": offer_to(person)})
    done = hand_over(person, viewer_of(request).name)
    for stage in MERGES:
        run_here(stage, stage.due()[:_MERGED_AT_ONCE])
    waiting = " The doubled ones are being merged." if done.doubled > _MERGED_AT_ONCE else ""
    messages.success(request, f"Handed {plural(done.runs, 'run')} to {person}.{waiting}")
    return redirect("people")
