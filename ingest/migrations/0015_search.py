from typing import Any

from django.db import migrations, models

_ADD = "INSERT INTO ingest_searchindex (rowid, terms) SELECT new.id, new.terms WHERE NOT new.waiting;"
_REMOVE = (
    "INSERT INTO ingest_searchindex (ingest_searchindex, rowid, terms) "
    "SELECT 'delete', old.id, old.terms WHERE NOT old.waiting;"
)
_MAKE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE ingest_searchindex "
        "USING fts5(terms, content='', detail=none, tokenize=\"ascii tokenchars '_'\")",
        "CREATE VIRTUAL TABLE ingest_searchterm USING fts5vocab(ingest_searchindex, instance)",
        # A batch of entries then makes one segment, and segments are merged less often.
        "INSERT INTO ingest_searchindex (ingest_searchindex, rank) "
        "VALUES ('hashsize', 8000000), ('automerge', 16), ('crisismerge', 32)",
        f"CREATE TRIGGER searchentry_added AFTER INSERT ON ingest_searchentry WHEN NOT new.waiting BEGIN {_ADD} END",
        f"CREATE TRIGGER searchentry_changed AFTER UPDATE ON ingest_searchentry BEGIN {_REMOVE} {_ADD} END",
        f"CREATE TRIGGER searchentry_deleted AFTER DELETE ON ingest_searchentry BEGIN {_REMOVE} END",
    ],
    "postgresql": [
        "CREATE INDEX ingest_searchindex ON ingest_searchentry "
        "USING gin (array_to_tsvector(string_to_array(rtrim(terms), ' '))) "
        "WITH (gin_pending_list_limit = 1024) WHERE NOT waiting",
        # A filter then stays in its row, where it is read five times as fast.
        "ALTER TABLE ingest_pairfilter ALTER COLUMN pairs SET STORAGE MAIN",
    ],
}


def make_index(apps: Any, editor: Any) -> None:
    for statement in _MAKE[editor.connection.vendor]:
        editor.execute(statement)


def drop_index(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "sqlite":
        editor.execute("DROP TABLE ingest_searchterm")
        editor.execute("DROP TABLE ingest_searchindex")


class Migration(migrations.Migration):
    dependencies = [("ingest", "0014_labels_and_refusals")]

    operations = [
        migrations.RemoveField("steppack", "words"),
        migrations.CreateModel(
            "SearchEntry",
            [
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("run", models.ForeignKey("ingest.run", models.CASCADE, related_name="+")),
                ("waiting", models.BooleanField()),
                ("terms", models.TextField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["id"], condition=models.Q(waiting=True), name="searchentry_waiting")
                ]
            },
        ),
        migrations.CreateModel(
            "PairFilter",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("run", models.ForeignKey("ingest.run", models.CASCADE, related_name="+")),
                ("pairs", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            "UnindexedRun",
            [
                (
                    "run",
                    models.OneToOneField(
                        "ingest.run", models.CASCADE, primary_key=True, related_name="+", serialize=False
                    ),
                )
            ],
        ),
        migrations.AddIndex(
            "run",
            models.Index(fields=["-started_at", "id", "person", "project", "agent"], name="run_by_date"),
        ),
        migrations.RunPython(make_index, drop_index),
        migrations.RunSQL(
            "INSERT INTO ingest_unindexedrun SELECT id FROM ingest_run", migrations.RunSQL.noop
        ),
    ]
