"""Note that what is stored, or restored, has been through the first redaction rules only."""

import django.db.models.deletion
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps


def note_first_rules(apps: StateApps, _: BaseDatabaseSchemaEditor) -> None:
    arrivals = ("ingest.Run", "ingest.Project", "ingest.Import", "ingest.Assembly", "insights.LiveTrip")
    if any(apps.get_model(name).objects.exists() for name in arrivals):
        apps.get_model("insights.Redaction").objects.create(id=1, hidden=1, wiped=1)


class Migration(migrations.Migration):
    dependencies = [
        ("insights", "0008_waits"),
    ]

    operations = [
        migrations.CreateModel(
            name="Redaction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hidden", models.IntegerField()),
                ("wiped", models.IntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Alias",
            fields=[
                ("fingerprint", models.CharField(max_length=16, primary_key=True, serialize=False)),
                (
                    "insight",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="insights.insight"
                    ),
                ),
            ],
        ),
        migrations.RunPython(note_first_rules, migrations.RunPython.noop),
    ]
