"""Where the guard would have tripped in stored runs, and the breakers of runs that are under way."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from ingest.models import Run


class ReplayedTrip(models.Model):
    """One loop of a stored run. Dollars are null with no price."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="replayed_trips")
    step = models.IntegerField()
    kind = models.CharField(max_length=32)
    reason = models.TextField()
    repeats = models.IntegerField()  # later calls that went on with the loop
    saved_usd = models.FloatField(null=True)  # what those cost
    saved_tokens = models.BigIntegerField()


class ReplayedColdStart(models.Model):
    """A prompt of a stored run that the hook warns of, if resuming costs enough. Null with no price."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="replayed_cold_starts")
    step = models.IntegerField()
    resume_usd = models.FloatField(null=True)
    afresh_usd = models.FloatField(null=True)


class LiveRun(models.Model):
    """The breaker of a run that reports to the API. It holds no text."""

    key = models.CharField(primary_key=True, max_length=32)  # of the sender, and its own name for the run
    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    options = models.JSONField(default=dict)  # the breaker's settings, where they are not the default
    state = models.BinaryField(default=b"")
    seen_at = models.DateTimeField(default=timezone.now, db_index=True)


class LiveTrip(models.Model):
    """A trip of such a breaker."""

    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now, db_index=True)
    run = models.TextField()
    action = models.CharField(max_length=16)
    reason = models.TextField()
