"""Each project's plan. `insights.pipeline.planning` writes it."""

import msgspec
from django.db import models

from ingest.models import Project
from insights.replay.changes import Saving


class Change(msgspec.Struct, frozen=True):
    """One change of a plan: the fix of one insight."""

    insight: str
    title: str
    saving: Saving  # by itself
    writes: str  # what it adds to the repository, as a sentence
    files: tuple[str, ...]
    cautions: tuple[str, ...]


class Plan(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="plan")
    # The days that it looked at. Null for a project whose runs have no times.
    since = models.DateField(null=True)
    until = models.DateField(null=True)
    spend_usd = models.FloatField(null=True)
    # What one replay of all its changes saves.
    low_usd = models.FloatField(default=0)
    high_usd = models.FloatField(default=0)
    changes = models.JSONField(default=list)
    assumptions = models.JSONField(default=list)

    @property
    def saving(self) -> Saving:
        return Saving(self.low_usd, self.high_usd)

    def listed_changes(self) -> list[Change]:
        return msgspec.convert(self.changes, list[Change])
