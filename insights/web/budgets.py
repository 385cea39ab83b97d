"""The Settings page for budgets."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from ingest.models import Project
from insights.accounts.access import Need, Viewer, needs, viewer_of
from insights.notices import channels
from insights.queries import budgets as queries
from insights.queries.projects import current_projects
from insights.reports.budgets import budget_lines
from insights.text.amounts import money
from insights.upkeep.budgets import set_budget
from insights.web.edits import EditForm

SMALLEST, LARGEST = 0.01, 1_000_000_000
# A comma must part thousands: "1,20" means different amounts in different countries.
_AMOUNT = re.compile(
    r"(-?)\$? ?(-?(?:\d{1,3}(?:[, ]\d{3})+|\d*)(?:\.\d{0,2})?) ?(k?) ?(?:usd|\$)?", re.I | re.A
)


class Dollars(forms.CharField):
    """An amount as people write it: 1200, $1,200.50 or 1.2k."""

    def clean(self, value: Any) -> float:
        found = _AMOUNT.fullmatch(" ".join(super().clean(value).split()))
        if not found or not found[2].strip("-."):
            raise forms.ValidationError("Write an amount in dollars, such as 500 or $1,200.50.")
        usd = round(float(re.sub("[, ]", "", found[2])) * (1000 if found[3] else 1), 2)
        if found[1] or not SMALLEST <= usd <= LARGEST:
            raise forms.ValidationError(f"A budget is at least {money(SMALLEST)}, and at most ${LARGEST:,}.")
        return usd


class BudgetForm(EditForm):
    project = forms.TypedChoiceField(
        label="For",
        coerce=int,
        empty_value=None,
        required=False,
        error_messages={"invalid_choice": "Choose a project from the list."},
    )
    amount = Dollars(
        label="Dollars a month",
        max_length=40,
        widget=forms.TextInput({"inputmode": "decimal", "autocomplete": "off"}),
    )

    def __init__(self, viewer: Viewer, **options: Any) -> None:
        super().__init__(label_suffix="", **options)
        field = self.fields["project"]
        assert isinstance(field, forms.ChoiceField)
        self.projects = {each.id: each for each in current_projects(viewer)}
        field.choices = [("", "The whole team"), *((each.id, each.name) for each in self.projects.values())]


def _whose(project: Project | None) -> str:
    return project.name if project else "the whole team"


@needs(Need.ADMIN)
@never_cache
def budgets(request: HttpRequest) -> HttpResponse:
    """List the budgets. Posting sets one or, with `remove`, removes the one with that id."""
    viewer = viewer_of(request)
    lines, paused = budget_lines(None, viewer), queries.paused(viewer)
    every = [*(line.standing.budget for line in lines), *paused]
    if "remove" in request.POST:
        for budget in every:
            if str(budget.id) == request.POST["remove"]:
                set_budget(budget.project_id, None)
                messages.success(request, f"Removed the budget of {_whose(budget.project)}.")
                break
        else:
            messages.info(request, "That budget had already been removed.")
        return redirect("budgets")
    if request.method == "POST":
        form = BudgetForm(viewer, data=request.POST)
        if form.is_valid():
            project, usd = form.cleaned_data["project"], form.cleaned_data["amount"]
            name = _whose(form.projects.get(project))
            if form.edits():
                set_budget(project, usd)
                messages.success(request, f"Saved a budget of {money(usd)} a month for {name}.")
            else:
                messages.info(request, f"You changed nothing, so the budget of {name} stays as it is.")
            return redirect("budgets")
    else:
        whose = request.GET.get("project")
        amounts = {str(budget.project_id or ""): f"{budget.usd:,.2f}" for budget in every}
        form = BudgetForm(viewer, initial={"project": whose, "amount": amounts.get(str(whose))})
    context = {"form": form, "budgets": lines, "paused": paused, "channels": channels.configured()}
    return render(request, "settings/budgets.html", context, status=400 if form.errors else 200)
