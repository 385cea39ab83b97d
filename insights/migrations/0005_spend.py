"""Add the profiles of runs. The pipeline fills them in."""

import django.db.models.deletion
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
                "abstract": False,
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="MonthSpend",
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
                ("month", models.DateField(db_index=True)),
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
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddIndex(
            model_name="callspend",
            index=models.Index(
                condition=models.Q(pull_request__gt=""),
                fields=["pull_request", "day", "usd", "tokens", "run"],
                name="spend_of_pull_request",
            ),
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
        # Until a finding is charged again, it is on its run's branch, as that run's spend is.
        migrations.RunSQL(
            "UPDATE insights_finding SET branch = (SELECT branch FROM ingest_run WHERE id = run_id)",
            migrations.RunSQL.noop,
        ),
    ]
