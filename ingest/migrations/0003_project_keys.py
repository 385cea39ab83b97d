"""`ingest.store.places.upgrade` fills these in before the next analysis or import: it asks checkouts."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0002_step_packs"),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="key",
            field=models.CharField(max_length=200, null=True, unique=True),
        ),
        migrations.AddField(
            model_name="project",
            name="retired",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="project",
            name="short_name",
            field=models.CharField(db_index=True, default="", max_length=200),
        ),
        migrations.AddField(
            model_name="run",
            name="clue_name",
            field=models.TextField(default=""),
        ),
        migrations.CreateModel(
            name="ProjectMove",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.ForeignKey("ingest.project", models.CASCADE, related_name="+")),
                ("target", models.ForeignKey("ingest.project", models.CASCADE, related_name="+")),
            ],
        ),
        migrations.CreateModel(
            name="Place",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("address", models.CharField(max_length=200)),
                ("recorded", models.BooleanField()),
                ("folder", models.TextField(blank=True)),
                ("belongs_to", models.CharField(max_length=200)),
                ("short_name", models.CharField(max_length=200)),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="places",
                        to="ingest.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="place",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="runs", to="ingest.place"
            ),
        ),
        migrations.AddIndex(
            model_name="place",
            index=models.Index(
                fields=["short_name", "belongs_to", "recorded", "project"], name="place_by_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="place",
            constraint=models.UniqueConstraint(fields=("folder", "recorded", "address"), name="place_clue"),
        ),
    ]
