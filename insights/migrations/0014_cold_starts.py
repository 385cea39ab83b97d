import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0017_gram_filter"),
        ("insights", "0013_send_read_token"),
    ]

    operations = [
        migrations.CreateModel(
            name="ReplayedColdStart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("step", models.IntegerField()),
                ("resume_usd", models.FloatField(null=True)),
                ("afresh_usd", models.FloatField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replayed_cold_starts",
                        to="ingest.run",
                    ),
                ),
            ],
        ),
    ]
