"""The profiles of runs, and their sums. `insights.pipeline.profiles` writes them.

Each of a run's dollars is in one `CallSpend` and in one `ContextSpend`. Dollars are null with no price, and
a name is "" where there is none.
"""

from django.db import models

from ingest.models import Dated, Run


class StoredLayout(models.Model):
    """A run's `ledger.segments.Layout`, compressed. It outlives the run's text."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="layout")
    revision = models.IntegerField()  # of the run, as it was laid out
    data = models.BinaryField()
    bill = models.BinaryField(default=b"")  # a `replay.bills.Bill`: the same at today's prices, for replay
    by_step = models.BinaryField(null=True)  # only of a very long run: see `pipeline.stored_steps`
    steps = models.IntegerField(null=True)  # that the run had then. Null if that was not recorded
    # The steps and model calls that its findings and sums reach, which may be more: see `pipeline.stretches`.
    summed_steps = models.IntegerField(null=True)
    summed_calls = models.IntegerField(null=True)

    class Meta:
        indexes = [models.Index(fields=["run", "revision"], name="layout_revision")]


class Spend(models.Model):
    usd = models.FloatField(null=True)
    tokens = models.BigIntegerField()  # counted each time that they were sent
    estimated_tokens = models.BigIntegerField()  # those of them that no bill gives call by call

    class Meta:
        abstract = True


class CallFigures(Spend):
    model_calls = models.IntegerField()
    unpriced_calls = models.IntegerField()
    assumed_calls = models.IntegerField()
    billed_tokens = models.BigIntegerField()  # as reports count them: without calls that have no usage

    # `usd` and `tokens` again, by `ledger.profile.Payment`.
    first_usd = models.FloatField()
    first_tokens = models.BigIntegerField()
    carried_usd = models.FloatField()
    carried_tokens = models.BigIntegerField()
    rebuilt_usd = models.FloatField()
    rebuilt_tokens = models.BigIntegerField()
    output_usd = models.FloatField()
    output_tokens = models.BigIntegerField()
    fee_usd = models.FloatField()
    miss_usd = models.FloatField()  # the part of `rebuilt_usd` that reading from the cache would have saved
    # For the change in spend. What a run's first call puts into the cache comes with the run, not the call:
    # these are its tokens and their cost beyond a read. The rest that was neither read nor rebuilt is fresh.
    opening_tokens = models.BigIntegerField()
    opening_usd = models.FloatField()
    fresh_tokens = models.BigIntegerField()
    fresh_usd = models.FloatField()

    class Meta:
        abstract = True


class CallSpend(CallFigures, Dated):
    """The model calls of one run and day that share a model and what they worked on."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="call_spend")
    day = models.DateField(null=True, db_index=True)
    model = models.TextField(blank=True)  # its usual name
    branch = models.TextField(blank=True)
    pull_request = models.TextField(blank=True)
    skill = models.TextField(blank=True)
    subagent = models.TextField(blank=True)
    head = models.TextField(blank=True)  # as in `ledger.work.Work`
    # JSON: the `Work` that the run itself tells, where `pipeline.work` has added to it from other runs.
    own = models.TextField(blank=True, db_default="")

    class Meta:
        indexes = [
            # It holds all that is read to sum pull requests.
            models.Index(
                fields=["pull_request", "day", "usd", "tokens", "run"],
                condition=models.Q(pull_request__gt=""),
                name="spend_of_pull_request",
            )
        ]


class SubagentStart(models.Model):
    """A step that started a subagent, with what its run was working on."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="subagent_starts")
    child = models.TextField(blank=True)  # the subagent's source id, where the log gives it
    at = models.FloatField(null=True)  # seconds since the epoch
    branch = models.TextField(blank=True)
    pull_request = models.TextField(blank=True)
    skill = models.TextField(blank=True)
    subagent = models.TextField(blank=True)  # the type that it asked for


class ContextSpend(Spend):
    """What the segments of one origin cost in one run and day. Its days are among those of `CallSpend`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="context_spend")
    day = models.DateField(null=True, db_index=True)
    source = models.CharField(max_length=16)  # a `ledger.segments.Source`
    part = models.TextField(blank=True)  # a tool, or another part of the source, such as "CLAUDE.md"
    # Of a result only.
    command = models.TextField(blank=True)
    file = models.TextField(blank=True)
    server = models.TextField(blank=True)

    class Meta:
        # They hold all that is read to list the runs of a command or a server.
        indexes = [
            *(
                models.Index(
                    fields=[name, "run", "day", "source", "part", "usd", "tokens", "estimated_tokens"],
                    condition=models.Q((f"{name}__gt", "")),
                    name=f"spend_of_{name}",
                )
                for name in ("command", "server")
            ),
            models.Index(fields=["file"], condition=models.Q(file__gt=""), name="spend_of_file"),
        ]
