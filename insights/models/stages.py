"""What each stage of the pipeline last did, from which its next work follows."""

from django.db import models
from django.db.models import F, Q

from ingest import redact
from ingest.models import Assembly, Project, Run
from insights.models.inbox import Insight

SUBJECTS = ("run", "project", "assembly", "insight")


class StageRecord(models.Model):
    """One stage's last try at one subject: a run, a project, an assembly or an insight."""

    stage = models.CharField(max_length=64)
    run = models.ForeignKey(Run, models.CASCADE, null=True, db_index=False, related_name="stages")
    project = models.ForeignKey(Project, models.CASCADE, null=True, db_index=False, related_name="stages")
    assembly = models.ForeignKey(Assembly, models.CASCADE, null=True, db_index=False, related_name="stages")
    insight = models.ForeignKey(Insight, models.CASCADE, null=True, db_index=False, related_name="stages")

    revision = models.IntegerField(null=True)  # of the subject, as it was read
    version = models.CharField(max_length=32, blank=True)  # of the stage
    # How often it was asked for because another input changed, and how many of those it had seen.
    requested = models.IntegerField(default=0)
    answered = models.IntegerField(default=0)

    error = models.TextField(blank=True)
    open_attempts = models.IntegerField(default=0)  # begun and not ended: under way, or their process died
    killed = models.BooleanField(default=False)  # the error is that it kills the process

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=[subject, "stage"],
                condition=Q(**{f"{subject}__isnull": False}),
                name=f"stage_of_{subject}",
            )
            for subject in SUBJECTS
        ]
        indexes = [
            models.Index(fields=["stage", "version"], name="stage_version"),
            models.Index(fields=["stage"], condition=Q(requested__gt=F("answered")), name="stage_requested"),
            models.Index(fields=["stage"], condition=Q(error__gt=""), name="stage_failed"),
        ]


class Pace(models.Model):
    """When a task may next be done for a subject that keeps changing. See `pipeline.pacing`.

    Times are seconds since the epoch. Without these rows, the same work is due, only sooner.
    """

    task = models.CharField(max_length=32)
    subject = models.BigIntegerField()  # the id of a run, or of whatever else the task is for
    changed_at = models.FloatField()
    quiet = models.FloatField()  # the least seconds to wait after that
    rested_at = models.FloatField()
    due_at = models.FloatField(null=True)  # of its next turn. Null once it has caught up
    # How often the subject has changed, and how often it had when the task last began with its first part.
    changes = models.IntegerField()
    seen = models.IntegerField()
    part = models.IntegerField()  # with which the next turn begins

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "subject"], name="pace_of_subject")]


class Redaction(models.Model):
    """How far the store has been redacted again, in one row. A store without it has nothing older."""

    hidden = models.IntegerField()  # the version of the rules that all its text has been through
    wiped = models.IntegerField()  # the same, once all that was made from older text is gone too

    @classmethod
    def is_hidden(cls) -> bool:
        return not cls.objects.exclude(hidden=redact.VERSION).exists()

    @classmethod
    def is_finished(cls) -> bool:
        return not cls.objects.exclude(hidden=redact.VERSION, wiped=redact.VERSION).exists()
