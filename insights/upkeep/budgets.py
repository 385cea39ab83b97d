"""Set and remove budgets."""

from django.utils import timezone

from ingest.store import writing
from insights.accounts.access import LOCAL
from insights.models import Budget, BudgetAlert
from insights.queries.budgets import standings


def set_budget(project_id: int | None, usd: float | None) -> None:
    """Set the monthly budget of a project or, with no project, of the team. With no amount, remove it."""
    with writing():
        if usd is None:
            Budget.objects.filter(project=project_id).delete()
            return
        Budget.objects.update_or_create(
            project_id=project_id, defaults={"usd": usd, "set_at": timezone.now()}
        )
        # A level that was told stays told if spend has reached it under the new amount too.
        for each in standings(LOCAL):
            if each.budget.project_id == project_id:
                told = BudgetAlert.objects.filter(project=project_id, month=each.month)
                told.filter(spent_usd__lt=each.spent_usd).update(spent_usd=each.spent_usd)
