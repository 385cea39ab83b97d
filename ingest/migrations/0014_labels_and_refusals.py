from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0013_resumed_runs_and_merges"),
    ]

    operations = [
        migrations.AddField(
            model_name="importedfile",
            name="refused",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="label",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["label"], name="run_label"),
        ),
    ]
