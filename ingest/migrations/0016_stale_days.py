import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0015_search"),
    ]

    operations = [
        migrations.CreateModel(
            name="StaleDay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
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
                "constraints": [models.UniqueConstraint(fields=("project", "day"), name="stale_day")],
            },
        ),
        migrations.AddIndex("run", models.Index(fields=["id", "revision"], name="run_revision")),
        migrations.AddIndex(
            "run",
            models.Index(
                fields=["key", "model_calls", "calls_without_usage", "cost_usd"], name="run_usage_by_key"
            ),
        ),
        migrations.AddIndex(
            "run",
            models.Index(
                fields=["started_at", "key", "id", "model_calls", "cost_usd"], name="run_cost_by_start"
            ),
        ),
    ]
