"""Add the totals from which patterns are exported, and the costs of a very long run's steps."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0016_stale_days"),
        ("insights", "0011_rollups"),
    ]

    operations = [
        migrations.CreateModel(
            name="PatternTotals",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ingest.project",
                    ),
                ),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.AddField(model_name="storedlayout", name="by_step", field=models.BinaryField(null=True)),
    ]
