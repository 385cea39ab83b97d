"""Stored runs. `ingest.store` writes them. Steps and model calls are numbered from 0."""

from datetime import date

from django.conf import settings
from django.db import models

from ingest import trace
from ingest.trace.titles import short_title

STEPS_PER_PACK = 100  # enough to compress well, and few enough to open one step at once
AGENT_CHARACTERS = 200  # longer than any real name, and short enough for an index
UNDATED = date.min  # stands for the day of what has no time, where a day cannot be null


class Project(models.Model):
    """A repository, or the folder or service of runs that name none. `ingest.store.grouping` writes them."""

    # host/owner/name, or as much of that as is known. Null in a store of 0.1.0 until it is upgraded.
    key = models.CharField(max_length=200, unique=True, null=True)  # noqa: DJ001  # nulls are not equal
    short_name = models.CharField(max_length=200, db_index=True, default="")  # the last part of the key
    name = models.CharField(max_length=200, unique=True)  # as shown: as little of the key as tells it apart
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="merged")
    # The project that it was merged with, which may since have been merged into `merged_into`. Release 0.1.0
    # did not record it.
    merged_with = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    blocked = models.BooleanField(default=False)  # it was deleted, and its runs are turned away
    # All its runs proved to belong to `merged_into`. It stays for its address and its former insights.
    retired = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name


class ProjectMove(models.Model):
    """A note that `target` split off from `source`, or took its last runs, until settings are copied."""

    source = models.ForeignKey(Project, models.CASCADE, related_name="+")
    target = models.ForeignKey(Project, models.CASCADE, related_name="+")


class Place(models.Model):
    """One `trace.projects.Clue`, and the project of all runs that give it. It outlives deleted runs."""

    address = models.CharField(max_length=200)
    recorded = models.BooleanField()
    # A hash of the person and each part of the path, so a folder's is the start of its subfolders'.
    folder = models.TextField(blank=True)
    # The repository that was recorded in or above the folder, else `address`.
    belongs_to = models.CharField(max_length=200)
    short_name = models.CharField(max_length=200)  # the last part of `belongs_to`
    project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="places")  # null while new

    class Meta:
        constraints = [models.UniqueConstraint(fields=["folder", "recorded", "address"], name="place_clue")]
        indexes = [
            models.Index(fields=["short_name", "belongs_to", "recorded", "project"], name="place_by_name")
        ]


class Totals(models.Model):
    """Figures without the history that was copied from another run. `cost_usd` is null with no price."""

    tool_calls = models.IntegerField(default=0)
    model_calls = models.IntegerField(default=0)
    unpriced_calls = models.IntegerField(default=0)
    assumed_calls = models.IntegerField(default=0)  # priced as an older version of their model
    recorded_calls = models.IntegerField(default=0)  # whose source recorded a cost
    input = models.BigIntegerField(default=0)
    output = models.BigIntegerField(default=0)
    cache_read = models.BigIntegerField(default=0)
    cache_write = models.BigIntegerField(default=0)
    cost_usd = models.FloatField(null=True)

    class Meta:
        abstract = True

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class Versioned(models.Model):
    """The versions of the reader and of the redaction rules that made a row. Release 0.1.0 had the first."""

    reader_version = models.IntegerField(default=1)
    redaction_version = models.IntegerField(default=1)

    class Meta:
        abstract = True


class Run(Totals, Versioned):
    id = models.BigIntegerField(primary_key=True)  # from the key, so it does not depend on import order
    key = models.CharField(max_length=32, db_index=True)  # of agent and source id; unique for each person
    parent_key = models.CharField(max_length=32, blank=True, db_index=True)
    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="runs")
    project = models.ForeignKey(Project, models.PROTECT, db_index=False, related_name="runs")
    unmerged_project = models.ForeignKey(Project, models.PROTECT, related_name="unmerged_runs")
    # A subagent has its parent's.
    place = models.ForeignKey(Place, models.PROTECT, null=True, related_name="runs")
    clue_name = models.TextField(default="")  # of its own repository, folder or service; in 0.1.0 its project
    file = models.TextField()  # the one that last changed it
    portions = models.TextField(blank=True)  # JSON: a `store.correct.Portion` for each version that read it

    # As in `trace.Run`, with "" for what the source did not record.
    agent = models.TextField()
    source_id = models.TextField()
    parent_id = models.TextField(blank=True)
    title = models.TextField(blank=True)
    cwd = models.TextField(blank=True)
    repository = models.TextField(blank=True)
    service = models.TextField(blank=True)
    branch = models.TextField(blank=True)
    role = models.TextField(blank=True, default="")
    agent_version = models.TextField(blank=True, default="")
    exit_status = models.TextField(blank=True)
    label = models.TextField(blank=True, default="")
    passed = models.BooleanField(null=True)
    batch = models.BigIntegerField(null=True)
    global_keys = models.BooleanField(default=False)

    opening = models.TextField(blank=True)  # the start of its first prompt
    model = models.TextField(blank=True)  # the one that it called most, by its usual name
    started_at = models.DateTimeField(null=True, db_index=True)
    ended_at = models.DateTimeField(null=True, db_index=True)
    step_count = models.IntegerField(default=0)
    failed_calls = models.IntegerField(default=0)
    calls_without_result = models.IntegerField(default=0)
    calls_without_usage = models.IntegerField(default=0)

    revision = models.IntegerField(default=0)  # rises with every change
    expired = models.BooleanField(default=False)  # its text was dropped, and its figures kept
    # If it went on after that and the text did not come back: the numbers of the first later step and call.
    resumed_step = models.IntegerField(null=True)
    resumed_call = models.IntegerField(null=True)
    withdrawn = models.BooleanField(default=False)  # it proved to be no run, and the pipeline will delete it

    class Meta:
        indexes = [
            # It holds all that is read to find a project's comparable runs.
            models.Index(
                fields=["project", "started_at", "id", "agent", "parent_key", "step_count"],
                name="run_in_project",
            ),
            models.Index(fields=["id"], condition=models.Q(withdrawn=True), name="run_withdrawn"),
            # It holds all that is read to list a viewer's runs, the newest first.
            models.Index(fields=["-started_at", "id", "person", "project", "agent"], name="run_by_date"),
            models.Index(fields=["label"], name="run_label"),
            models.Index(fields=["id", "revision"], name="run_revision"),  # to find those that have changed
            # These hold all that is read to find missing subagents, and to draw a sample of runs to replay.
            models.Index(
                fields=["key", "model_calls", "calls_without_usage", "cost_usd"], name="run_usage_by_key"
            ),
            models.Index(
                fields=["started_at", "key", "id", "model_calls", "cost_usd"], name="run_cost_by_start"
            ),
        ]

    def __str__(self) -> str:
        return short_title(self.title) or short_title(self.opening) or self.source_id

    @property
    def expired_steps(self) -> int:
        """How many of its first steps have lost their text."""
        return self.step_count if self.expired else self.resumed_step or 0

    def children(self) -> "models.QuerySet[Run]":
        return Run.objects.filter(parent_key=self.key, person=self.person_id)

    def parent(self) -> "Run | None":
        return Run.objects.filter(key=self.parent_key, person=self.person_id).first()


class Copyable(models.Model):
    """What a fork may copy. Of all rows with one `shared_key`, one counts and the rest are inherited."""

    run = models.ForeignKey(Run, models.CASCADE, db_index=False, related_name="%(class)ss")
    number = models.IntegerField()
    at = models.FloatField(null=True)  # seconds since the epoch
    shared_key = models.BigIntegerField(null=True)
    inherited = models.BooleanField(default=False)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="%(class)s_number")]


class ModelCall(Copyable):
    """One request to a model. Its token buckets are null together, where the source has no usage."""

    key = models.TextField()
    model = models.TextField(blank=True)
    provider = models.TextField(blank=True)
    input = models.BigIntegerField(null=True)
    cache_read = models.BigIntegerField(null=True)
    cache_write_5m = models.BigIntegerField(null=True)
    cache_write_1h = models.BigIntegerField(null=True)
    output = models.BigIntegerField(null=True)
    estimated = models.BooleanField(default=False)
    tier = models.TextField(blank=True, default="")
    searches = models.BigIntegerField(default=0)
    aside = models.BooleanField(default=False)
    request = models.TextField(blank=True, default="")
    added = models.TextField(blank=True, default="")  # JSON: its `trace.Addition`s
    branch = models.TextField(blank=True, default="")
    skill = models.TextField(blank=True, default="")
    pull_request = models.TextField(blank=True, default="")
    changed = models.TextField(blank=True, default="")  # JSON: its `trace.Change`s
    recorded_cost = models.FloatField(null=True)
    cost_usd = models.FloatField(null=True)
    assumed = models.BooleanField(default=False)  # its price is that of an older version of its model

    class Meta(Copyable.Meta):
        # Steps have no such index: its keys are random, so each new row would cost a page to write.
        indexes = [models.Index(fields=["shared_key"], name="modelcall_shared_key")]


class Step(Copyable):
    """What lists, charts and the ledger need of a step. Its text is in a `StepPack`."""

    kind = models.CharField(max_length=16, choices=[(kind.value, kind.value) for kind in trace.Kind])
    call = models.IntegerField(null=True)  # the number of the model call that issued it
    tool = models.TextField(blank=True)
    action = models.CharField(max_length=16)
    target = models.TextField(blank=True)
    outcome = models.CharField(max_length=16)
    text_tokens = models.IntegerField()  # estimated, as is the next
    result_tokens = models.IntegerField(null=True)
    child_key = models.CharField(max_length=32, null=True)  # noqa: DJ001  # of the subagent that it started

    class Meta(Copyable.Meta):
        indexes = [
            models.Index(
                fields=["run", "child_key", "shared_key", "inherited"],
                condition=models.Q(child_key__isnull=False),
                name="step_with_child",
            )
        ]


class StepPack(models.Model):
    """The full text of `STEPS_PER_PACK` steps, compressed."""

    run = models.ForeignKey(Run, models.CASCADE, db_index=False, related_name="packs")
    number = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="part_number")]


class Dated(models.Model):
    """A table of figures by `run` and `day`, which is rolled up. See `store.stale_days`."""

    class Meta:
        abstract = True


class StaleDay(models.Model):
    """A day of a project whose figures have changed since they were rolled up."""

    project = models.ForeignKey(Project, models.CASCADE, db_index=False, related_name="+")
    day = models.DateField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "day"], name="stale_day")]


class Usage(Totals, Dated):
    """One run's figures for one day and model. Every run has a row; tool calls go under the model ""."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="usage")
    day = models.DateField(null=True)
    model = models.TextField(blank=True)  # its usual name

    class Meta:
        # It holds all that a sum by day reads.
        indexes = [
            models.Index(fields=["day", "run", *(f.name for f in Totals._meta.fields)], name="usage_by_day")
        ]


class ErasedRun(models.Model):
    """A run that was deleted, so that sync does not bring it back. `store/deleted.py` adds more keys."""

    key = models.CharField(max_length=32, db_index=True)
    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
