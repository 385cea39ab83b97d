from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("insights", "0016_call_counts"),
    ]

    operations = [
        migrations.AddField(
            model_name="finding",
            name="ignored",
            field=models.BooleanField(default=False),
        ),
    ]
