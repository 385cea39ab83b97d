import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0017_gram_filter"),
        ("insights", "0015_recorded_calls"),
    ]

    operations = [
        migrations.CreateModel(
            name="CallCounts",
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
                ("names", models.BinaryField()),
                ("rows", models.BinaryField()),
            ],
        ),
        migrations.DeleteModel(
            name="Pattern",
        ),
        migrations.DeleteModel(
            name="ToolUse",
        ),
    ]
