from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("insights", "0014_cold_starts"),
    ]

    operations = [
        migrations.AddField(
            model_name="rolledusage",
            name="recorded_calls",
            field=models.IntegerField(default=0),
        ),
    ]
