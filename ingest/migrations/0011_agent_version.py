"""Keep the version of the agent that made each run."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0010_changes_of_calls"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="agent_version",
            field=models.TextField(blank=True, default=""),
        ),
    ]
