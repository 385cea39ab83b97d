from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("ingest", "0003_project_keys")]

    operations = [
        migrations.AddField("job", "owner", models.CharField(blank=True, max_length=32)),
        migrations.RemoveIndex("run", "run_stale"),
        migrations.RemoveIndex("run", "run_in_project"),
        migrations.RemoveField("run", "stale"),
        migrations.AddIndex(
            "run",
            models.Index(
                fields=["project", "started_at", "id", "agent", "parent_key", "step_count"],
                name="run_in_project",
            ),
        ),
    ]
