"""Monthly budgets, and the alerts that were sent for them. With no project, a row is the whole team's."""

from django.db import models
from django.db.models.functions import Coalesce
from django.utils import timezone

from ingest.models import Project

LEVELS = (80, 100)  # in percent of a budget


def level_reached(spent_usd: float, budget_usd: float) -> int:
    """Give the highest of `LEVELS` that this spend has reached, to the cent, or 0."""
    cents, budget_cents = round(100 * spent_usd), round(100 * budget_usd)
    return max((level for level in LEVELS if 100 * cents >= level * budget_cents), default=0)


class Budget(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    usd = models.FloatField()  # for each month
    set_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Coalesce("project", 0, output_field=models.BigIntegerField()), name="one_budget_each"
            )
        ]


class BudgetAlert(models.Model):
    """A level that the team was told of. It outlives its budget, so setting one again repeats nothing."""

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    month = models.DateField()  # its first day
    level = models.IntegerField()
    spent_usd = models.FloatField()  # when it was sent, or when the amount was last set

    def level_told(self, budget_usd: float) -> int:
        """Give the level that this stands for now. A budget that was raised above its spend starts afresh."""
        return min(self.level, level_reached(self.spent_usd, budget_usd))
