"""Keep what changed in the request of each model call."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0009_work_of_calls"),
    ]

    operations = [
        migrations.AddField(
            model_name="modelcall",
            name="changed",
            field=models.TextField(blank=True, default=""),
        ),
    ]
