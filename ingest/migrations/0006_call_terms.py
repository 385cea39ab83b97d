"""Keep what a model call is billed for beyond its tokens, and whether it was part of the conversation."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0005_readings"),
    ]

    operations = [
        migrations.AddField(
            model_name="modelcall",
            name="aside",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="searches",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="tier",
            field=models.TextField(blank=True, default=""),
        ),
    ]
