"""What arrived, what became of it, and the work still to do."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from ingest.models.runs import Run, Versioned

INTERRUPTED = "interrupted"  # the start of the error of an import that was ended before it was done


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class Import(models.Model):
    class Source(models.TextChoices):
        UPLOAD = "upload"
        COMMAND = "command"
        WATCH = "watch"
        LANGFUSE = "langfuse"
        OTLP = "otlp", "OpenTelemetry"

    source = models.CharField(max_length=16, choices=Source)
    name = models.TextField()
    folders = models.JSONField(null=True)  # that a command read, in full. Null where only `name` tells
    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="imports")
    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED, db_index=True)
    error = models.TextField(blank=True)
    files_expected = models.IntegerField(default=0)  # 0 until they are counted
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    @property
    def interrupted(self) -> bool:
        return self.error.startswith(INTERRUPTED)


class ImportedFile(models.Model):
    class Result(models.TextChoices):
        READ = "read"
        KNOWN = "known", "Already known"
        SKIPPED = "skipped"

    arrival = models.ForeignKey(Import, models.CASCADE, related_name="files")
    name = models.TextField()
    name_key = models.CharField(max_length=32, db_index=True)  # a name can be too long for an index
    latest = models.BooleanField(default=True)  # no later import brought a file of this name
    # The place, size and age of a file on this disk, by which it is known to be unchanged.
    stamp = models.CharField(max_length=32, blank=True, db_index=True)
    # What `readings.versions_for` said when it was read. Once that says otherwise, it is read again.
    versions = models.CharField(max_length=32, default="1.1")
    result = models.CharField(max_length=16, choices=Result)
    reason = models.TextField(blank=True)
    format = models.CharField(max_length=32, blank=True)
    runs = models.IntegerField(default=0)
    first_run = models.CharField(max_length=32, blank=True)  # the key of a run, or of its assembly
    run_keys = models.JSONField(null=True)  # of all its runs. Null for a live source, and from release 0.1.0
    changed_runs = models.IntegerField(default=0)
    notes = models.JSONField(default=dict)  # what was passed over or is lacking, counted by reason
    refused = models.JSONField(
        null=True
    )  # a `formats.shared.refusals.Refusal` for each run that was not stored

    class Meta:
        constraints = [models.UniqueConstraint(fields=["arrival", "name_key"], name="file_name")]


class Cursor(models.Model):
    """Where the next pull from a tracing service starts."""

    key = models.CharField(max_length=32, primary_key=True)  # of its host and public key
    at = models.FloatField()  # seconds since the epoch


class Job(models.Model):
    """The truth about a piece of work. A Celery message only carries its id, and may be lost or repeated."""

    kind = models.CharField(max_length=32)
    arguments = models.JSONField(default=dict)
    arrival = models.ForeignKey(Import, models.CASCADE, null=True, related_name="jobs")
    # Of the jobs with one key, one runs and at most one waits.
    key = models.CharField(max_length=100, blank=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED, db_index=True)
    attempts = models.IntegerField(default=0)
    owner = models.CharField(max_length=32, blank=True)  # of its lease: new each time that it is claimed
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # While queued, when it may start. While running, when its worker is taken for dead.
    due_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)


class Assembly(models.Model):
    """A run that arrives in pieces, and is built again from all of them when one is added."""

    key = models.CharField(max_length=32, db_index=True)  # of format and source id; unique for each person
    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    format = models.CharField(max_length=32)
    source_id = models.TextField()
    file = models.TextField()
    folder = models.TextField()
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="assemblies")
    revision = models.IntegerField(default=0)
    stale = models.BooleanField(default=True, db_index=True)
    lost_pieces = models.BooleanField(default=False)  # some went when its run's text expired
    error = models.TextField(blank=True)  # why its pieces make no run
    created_at = models.DateTimeField(default=timezone.now)


class Piece(Versioned):
    assembly = models.ForeignKey(Assembly, models.CASCADE, db_index=False, related_name="pieces")
    key = models.CharField(max_length=32)
    revision = models.FloatField()
    size = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["assembly", "key", "reader_version", "redaction_version"], name="piece_key"
            )
        ]
