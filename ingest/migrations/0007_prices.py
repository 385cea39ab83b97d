"""Count the calls whose price is assumed, and keep a downloaded price list."""

import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0006_call_terms"),
    ]

    operations = [
        migrations.CreateModel(
            name="DownloadedList",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=32)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("bundled_version", models.TextField()),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.RemoveIndex(model_name="usage", name="usage_by_day"),
        migrations.AddField(model_name="modelcall", name="assumed", field=models.BooleanField(default=False)),
        migrations.AddField(model_name="run", name="assumed_calls", field=models.IntegerField(default=0)),
        migrations.AddField(model_name="usage", name="assumed_calls", field=models.IntegerField(default=0)),
        migrations.AddIndex(
            model_name="usage",
            index=models.Index(
                fields=[
                    *("day", "run", "tool_calls", "model_calls", "unpriced_calls", "assumed_calls"),
                    *("input", "output", "cache_read", "cache_write", "cost_usd"),
                ],
                name="usage_by_day",
            ),
        ),
    ]
