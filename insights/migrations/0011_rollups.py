"""Replace the rollups of spend by origin with those of all figures, and mark every day as still to do."""

from typing import Any

from django.db import migrations, models

Fields = list[tuple[str, "models.Field[Any, Any]"]]

_SUMMED = ("run", "day", "source", "part", "usd", "tokens", "estimated_tokens")
_MARK_ALL = """
    INSERT INTO ingest_staleday (project_id, day)
    SELECT DISTINCT project_id, COALESCE(day, '0001-01-01') FROM ingest_run JOIN (
        SELECT run_id, day FROM ingest_usage
        UNION SELECT run_id, day FROM insights_callspend
        UNION SELECT run_id, day FROM insights_finding
    ) AS dated ON run_id = id WHERE TRUE ON CONFLICT DO NOTHING
"""


def each(kind: type["models.Field[Any, Any]"], names: str, **options: Any) -> Fields:
    return [(name, kind(**options)) for name in names.split()]


def spend() -> Fields:
    return [("usd", models.FloatField(null=True)), *each(models.BigIntegerField, "tokens estimated_tokens")]


def named(column: str, *others: str) -> migrations.AddIndex:
    has_one = models.Q((f"{column}__gt", ""))
    index = models.Index(fields=[column, *others], condition=has_one, name=f"spend_of_{column}")
    return migrations.AddIndex("contextspend", index)


def rolled(name: str, keys: str, fields: Fields, *indexes: models.Index) -> migrations.CreateModel:
    by_day = models.Index(fields=["rollup", "span", "project", "day"], name=f"{name.lower()}_day")
    return migrations.CreateModel(
        name,
        [
            (
                "id",
                models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
            ),
            ("rollup", models.SmallIntegerField()),
            ("span", models.CharField(max_length=5)),
            ("day", models.DateField()),
            (
                "project",
                models.BigIntegerField(),
            ),
            ("agent", models.TextField()),
            *each(models.TextField, keys, null=True),
            *fields,
        ],
        options={"abstract": False, "indexes": [by_day, *indexes]},
    )


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0016_stale_days"),
        ("insights", "0010_paces"),
    ]

    operations = [
        migrations.DeleteModel("RolledSpend"),
        migrations.DeleteModel("Rollup"),
        migrations.RemoveIndex("contextspend", "spend_of_origin"),
        named("command", *_SUMMED),
        named("server", *_SUMMED),
        named("file"),
        migrations.AddIndex("storedlayout", models.Index(fields=["run", "revision"], name="layout_revision")),
        migrations.AddIndex(
            "finding", models.Index(fields=["run", "folded", "insight", "waste_usd"], name="finding_of_run")
        ),
        migrations.AddIndex(
            "finding",
            models.Index(fields=["insight", "folded", "run", "step", "day"], name="finding_of_insight"),
        ),
        rolled(
            "RolledUsage",
            "model main_model",
            [
                ("person", models.BigIntegerField(null=True)),
                *each(models.IntegerField, "tool_calls model_calls unpriced_calls assumed_calls", default=0),
                *each(models.BigIntegerField, "input output cache_read cache_write", default=0),
                ("cost_usd", models.FloatField(null=True)),
                ("runs", models.TextField()),
            ],
        ),
        rolled(
            "RolledCalls",
            "model branch pull_request skill subagent",
            [
                ("person", models.BigIntegerField(null=True)),
                *spend(),
                *each(models.IntegerField, "model_calls unpriced_calls assumed_calls"),
                *each(models.FloatField, "first_usd carried_usd rebuilt_usd output_usd fee_usd"),
                *each(models.FloatField, "miss_usd opening_usd fresh_usd"),
                *each(models.BigIntegerField, "billed_tokens first_tokens carried_tokens rebuilt_tokens"),
                *each(models.BigIntegerField, "output_tokens opening_tokens fresh_tokens"),
                ("runs", models.TextField()),
            ],
        ),
        rolled("RolledContext", "source part server command file", spend()),
        rolled(
            "RolledRunContext",
            "source part",
            [("run", models.BigIntegerField()), *spend()],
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
        ),
        rolled(
            "RolledWaste",
            "kind branch main_model people",
            [
                (
                    "insight",
                    models.ForeignKey(
                        "insights.insight",
                        models.DO_NOTHING,
                        null=True,
                        db_constraint=False,
                        db_index=False,
                        related_name="+",
                    ),
                ),
                ("person", models.BigIntegerField(null=True)),
                *each(models.IntegerField, "findings most_assumed_calls"),
                *each(models.FloatField, "cost_usd waste_usd", null=True),
                *each(models.BigIntegerField, "cost_tokens waste_tokens"),
                *each(models.DateTimeField, "first_seen last_seen", null=True),
                ("runs", models.TextField()),
            ],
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
        ),
        migrations.RunSQL(_MARK_ALL, migrations.RunSQL.noop),
    ]
