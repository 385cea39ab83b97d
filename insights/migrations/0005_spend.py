"""Add the profiles of runs, which the pipeline fills in, and budgets."""

import django.db.models.deletion
import django.db.models.functions.comparison
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0009_work_of_calls"),
        ("insights", "0004_time_zone"),
    ]

    operations = [
        migrations.CreateModel(
            name="StoredLayout",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="layout",
                        serialize=False,
                        to="ingest.run",
                    ),
                ),
                ("revision", models.IntegerField()),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="finding",
            name="branch",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.CreateModel(
            name="BudgetAlert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.DateField()),
                ("level", models.IntegerField()),
                ("spent_usd", models.FloatField()),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ingest.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rollup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first", models.DateField()),
                ("last", models.DateField()),
                ("has_files", models.BooleanField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("last", "first", "has_files"), name="rollup_days")
                ],
            },
        ),
        migrations.CreateModel(
            name="RolledSpend",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("usd", models.FloatField(null=True)),
                ("tokens", models.BigIntegerField()),
                ("estimated_tokens", models.BigIntegerField()),
                ("source", models.CharField(max_length=16)),
                ("part", models.TextField(blank=True)),
                ("command", models.TextField(blank=True)),
                ("file", models.TextField(blank=True)),
                ("server", models.TextField(blank=True)),
                ("agent", models.TextField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ingest.project",
                    ),
                ),
                (
                    "rollup",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="insights.rollup"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SubagentStart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("child", models.TextField(blank=True)),
                ("at", models.FloatField(null=True)),
                ("branch", models.TextField(blank=True)),
                ("pull_request", models.TextField(blank=True)),
                ("skill", models.TextField(blank=True)),
                ("subagent", models.TextField(blank=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subagent_starts",
                        to="ingest.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Budget",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("usd", models.FloatField()),
                ("set_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ingest.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        django.db.models.functions.comparison.Coalesce(
                            "project", 0, output_field=models.BigIntegerField()
                        ),
                        name="one_budget_each",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="CallSpend",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("usd", models.FloatField(null=True)),
                ("tokens", models.BigIntegerField()),
                ("estimated_tokens", models.BigIntegerField()),
                ("day", models.DateField(db_index=True, null=True)),
                ("model", models.TextField(blank=True)),
                ("branch", models.TextField(blank=True)),
                ("pull_request", models.TextField(blank=True)),
                ("skill", models.TextField(blank=True)),
                ("subagent", models.TextField(blank=True)),
                ("head", models.TextField(blank=True)),
                ("own", models.TextField(blank=True, db_default="")),
                ("model_calls", models.IntegerField()),
                ("unpriced_calls", models.IntegerField()),
                ("assumed_calls", models.IntegerField()),
                ("billed_tokens", models.BigIntegerField()),
                ("first_usd", models.FloatField()),
                ("first_tokens", models.BigIntegerField()),
                ("carried_usd", models.FloatField()),
                ("carried_tokens", models.BigIntegerField()),
                ("rebuilt_usd", models.FloatField()),
                ("rebuilt_tokens", models.BigIntegerField()),
                ("output_usd", models.FloatField()),
                ("output_tokens", models.BigIntegerField()),
                ("fee_usd", models.FloatField()),
                ("miss_usd", models.FloatField()),
                ("opening_tokens", models.BigIntegerField()),
                ("opening_usd", models.FloatField()),
                ("fresh_tokens", models.BigIntegerField()),
                ("fresh_usd", models.FloatField()),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="call_spend",
                        to="ingest.run",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("pull_request__gt", "")),
                        fields=["pull_request", "day", "usd", "tokens", "run"],
                        name="spend_of_pull_request",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ContextSpend",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("usd", models.FloatField(null=True)),
                ("tokens", models.BigIntegerField()),
                ("estimated_tokens", models.BigIntegerField()),
                ("source", models.CharField(max_length=16)),
                ("part", models.TextField(blank=True)),
                ("command", models.TextField(blank=True)),
                ("file", models.TextField(blank=True)),
                ("server", models.TextField(blank=True)),
                ("day", models.DateField(db_index=True, null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="context_spend",
                        to="ingest.run",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["source", "day", "command", "part"], name="spend_of_origin")
                ],
            },
        ),
    ]
