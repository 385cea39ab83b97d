"""What an admin has handed to a person. `ingest.store.handover` writes it."""

from django.conf import settings
from django.db import models


class Handover(models.Model):
    """A run, assembly or deleted run that was nobody's. What a command reads of it is now a person's."""

    key = models.CharField(max_length=32, primary_key=True)
    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    # The id of a second copy of the run, which was merged into the first. Its address leads there.
    former_id = models.BigIntegerField(null=True, db_index=True)
