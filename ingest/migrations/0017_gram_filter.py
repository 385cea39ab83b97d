from typing import Any

from django.db import migrations, models


def keep_in_row(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE ingest_gramfilter ALTER COLUMN grams SET STORAGE MAIN")


class Migration(migrations.Migration):
    dependencies = [("ingest", "0016_stale_days")]

    operations = [
        migrations.CreateModel(
            "GramFilter",
            [
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("run", models.ForeignKey("ingest.run", models.CASCADE, related_name="+")),
                ("grams", models.BinaryField()),
            ],
        ),
        migrations.RunPython(keep_in_row, migrations.RunPython.noop),
        migrations.AddField("searchentry", "long_words", models.TextField(null=True)),
        # Entries without these parts are made again.
        migrations.RunSQL(
            [
                "DELETE FROM ingest_searchentry",
                "DELETE FROM ingest_pairfilter",
                "INSERT INTO ingest_unindexedrun SELECT id FROM ingest_run WHERE TRUE ON CONFLICT DO NOTHING",
            ],
            migrations.RunSQL.noop,
        ),
    ]
