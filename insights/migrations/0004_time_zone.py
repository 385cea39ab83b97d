"""Keep the time zone that a store began with. `insights.upkeep.time_zone` fills it in."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("insights", "0003_stages")]

    operations = [
        migrations.CreateModel(
            "TimeZone",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, verbose_name="ID", serialize=False
                    ),
                ),
                ("name", models.TextField()),
            ],
        ),
    ]
