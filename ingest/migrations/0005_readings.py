"""Record which reader and redaction rules made each run. What is stored counts as their first versions."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0004_stages"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="piece",
            name="piece_key",
        ),
        migrations.AddField(
            model_name="assembly",
            name="lost_pieces",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="importedfile",
            name="versions",
            field=models.CharField(default="1.1", max_length=32),
        ),
        migrations.AddField(
            model_name="piece",
            name="reader_version",
            field=models.IntegerField(default=1),
        ),
        migrations.AddField(
            model_name="piece",
            name="redaction_version",
            field=models.IntegerField(default=1),
        ),
        migrations.AddField(
            model_name="run",
            name="reader_version",
            field=models.IntegerField(default=1),
        ),
        migrations.AddField(
            model_name="run",
            name="redaction_version",
            field=models.IntegerField(default=1),
        ),
        migrations.AddField(
            model_name="run",
            name="portions",
            field=models.TextField(blank=True),
        ),
        migrations.AddConstraint(
            model_name="piece",
            constraint=models.UniqueConstraint(
                fields=("assembly", "key", "reader_version", "redaction_version"), name="piece_key"
            ),
        ),
    ]
