"""Keep what each model call added to the context and worked on, and the type of a subagent."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0008_subagents_and_requests"),
    ]

    operations = [
        migrations.AddField(
            model_name="modelcall",
            name="added",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="branch",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="pull_request",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="skill",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="run",
            name="role",
            field=models.TextField(blank=True, default=""),
        ),
    ]
