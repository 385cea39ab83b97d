"""What a team's workers share beyond the runs."""

from django.db import models
from django.utils import timezone


class Chunk(models.Model):
    """Part of an upload that waits to be read. See `insights.upkeep.storage`."""

    name = models.CharField(max_length=100)
    number = models.IntegerField()
    created_at = models.DateTimeField(default=timezone.now)
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="chunk_number")]


class Announcement(models.Model):
    """Something that the team has been told, so that it is not told again."""

    class What(models.TextChoices):
        DIGEST = "digest"
        SEVERE = "severe"
        REGRESSED = "regressed"

    what = models.CharField(max_length=16, choices=What)
    subject = models.CharField(max_length=32, db_index=True)  # an insight's id, or a week's Monday
    at = models.DateTimeField(default=timezone.now)


class Wait(models.Model):
    """Whether the runs behind a kind of notice are still arriving. See `insights.notices.waiting`."""

    class Notice(models.TextChoices):
        DIGEST = "digest", "The digest"
        ALERTS = "alerts", "An alert"

    notice = models.CharField(max_length=16, choices=Notice, primary_key=True)
    figures = models.TextField(blank=True)  # at the last look
    looked_at = models.DateTimeField(null=True)
    changed_at = models.DateTimeField(null=True)
    since = models.DateTimeField(null=True)  # when the notice that is being held back fell due


class TimeZone(models.Model):
    """The zone that the store began with, in one row. See `insights.upkeep.time_zone`."""

    name = models.TextField()
