from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0017_gram_filter"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="usage",
            name="usage_by_day",
        ),
        migrations.AddField(
            model_name="run",
            name="recorded_calls",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="usage",
            name="recorded_calls",
            field=models.IntegerField(default=0),
        ),
        migrations.AddIndex(
            model_name="usage",
            index=models.Index(
                fields=[
                    "day",
                    "run",
                    "tool_calls",
                    "model_calls",
                    "unpriced_calls",
                    "assumed_calls",
                    "recorded_calls",
                    "input",
                    "output",
                    "cache_read",
                    "cache_write",
                    "cost_usd",
                ],
                name="usage_by_day",
            ),
        ),
    ]
