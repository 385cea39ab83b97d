"""Add the paces of followed runs, and how far each layout reaches."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("insights", "0009_redaction"),
    ]

    operations = [
        migrations.AddField(
            model_name="storedlayout",
            name="steps",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="storedlayout",
            name="summed_calls",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="storedlayout",
            name="summed_steps",
            field=models.IntegerField(null=True),
        ),
        migrations.CreateModel(
            name="Pace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("task", models.CharField(max_length=32)),
                ("subject", models.BigIntegerField()),
                ("changed_at", models.FloatField()),
                ("quiet", models.FloatField()),
                ("rested_at", models.FloatField()),
                ("due_at", models.FloatField(null=True)),
                ("changes", models.IntegerField()),
                ("seen", models.IntegerField()),
                ("part", models.IntegerField()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("task", "subject"), name="pace_of_subject")],
            },
        ),
    ]
