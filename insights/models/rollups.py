"""Sums of the runs' rows, by project, agent and day or month. `insights.pipeline.rollups` writes them.

Each table holds several rollups, which `insights.pipeline.rolled` lists. A key that a rollup is not divided
by is null in its rows. Ids are text, with commas between, and one may come more than once.
"""

from enum import StrEnum

from django.db import models

from ingest.models.runs import Totals
from insights.models.inbox import Insight
from insights.models.spend import CallFigures, Spend

ALL_PROJECTS = 0  # in place of a project's id


def _text_key() -> "models.TextField[str | None, str | None]":
    return models.TextField(null=True)


class Span(StrEnum):
    DAY = "day"
    MONTH = "month"


class Rolled(models.Model):
    rollup = models.SmallIntegerField()  # its `Rollup.number`
    span = models.CharField(max_length=5)
    day = models.DateField()  # of a month, its first. What has no time is `UNDATED`
    project = models.BigIntegerField()  # its id, or `ALL_PROJECTS`
    agent = models.TextField()

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["rollup", "span", "project", "day"], name="%(class)s_day")]


class RolledUsage(Rolled, Totals):
    person = models.BigIntegerField(null=True)
    model = _text_key()
    main_model = _text_key()  # the one that the run called most

    runs = models.TextField()


class RolledCalls(Rolled, CallFigures):
    person = models.BigIntegerField(null=True)
    model = _text_key()
    branch = _text_key()
    pull_request = _text_key()
    skill = _text_key()
    subagent = _text_key()

    runs = models.TextField()


class RolledContext(Rolled, Spend):
    source = _text_key()
    part = _text_key()
    server = _text_key()
    command = _text_key()
    file = _text_key()


class RolledRunContext(Rolled, Spend):
    run = models.BigIntegerField()
    source = _text_key()
    part = _text_key()

    class Meta(Rolled.Meta):
        indexes = [
            *Rolled.Meta.indexes,
            # It holds all that is read to list the runs of a source or a tool.
            models.Index(
                fields=[
                    "rollup",
                    "span",
                    "source",
                    "part",
                    "run",
                    "day",
                    "usd",
                    "tokens",
                    "estimated_tokens",
                ],
                name="rolledruncontext_run",
            ),
        ]


class RolledWaste(Rolled):
    insight = models.ForeignKey(
        Insight, models.DO_NOTHING, null=True, db_constraint=False, db_index=False, related_name="+"
    )
    kind = _text_key()
    person = models.BigIntegerField(null=True)
    branch = _text_key()
    main_model = _text_key()

    runs = models.TextField()
    people = models.TextField(null=True)  # noqa: DJ001  # null where no run has a person
    findings = models.IntegerField()
    cost_usd = models.FloatField(null=True)
    cost_tokens = models.BigIntegerField()
    waste_usd = models.FloatField(null=True)
    waste_tokens = models.BigIntegerField()
    first_seen = models.DateTimeField(null=True)
    last_seen = models.DateTimeField(null=True)
    most_assumed_calls = models.IntegerField()  # in any of its runs

    class Meta(Rolled.Meta):
        indexes = [
            *Rolled.Meta.indexes,
            # It holds all that is read for the totals and charts of some insights.
            models.Index(
                fields=[
                    "rollup",
                    "span",
                    "insight",
                    "day",
                    "project",
                    "agent",
                    "kind",
                    "findings",
                    "waste_usd",
                    "waste_tokens",
                ],
                name="rolledwaste_insight",
            ),
        ]
