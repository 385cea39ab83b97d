import io
import json
import stat
import threading

import pytest
import zstandard
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from ingest.imports import uploads
from ingest.models import Import, Job, Run, Step
from insights.accounts.access import LOCAL
from insights.models import Event, Insight, Status
from insights.pipeline import lifecycle
from insights.queries.filters import Filter
from insights.queries.report import build
from insights.upkeep import backup
from insights.upkeep.erase import erase_runs
from tests.command import Command
from tests.logs import claude_code_log
from tests.people import bearer, person
from tests.stored import put
from tests.team_history import calm, stuck

pytestmark = pytest.mark.django_db(transaction=True)


def backed_up():
    output = io.BytesIO()
    backup.back_up(output)
    return output.getvalue()


def lines_of(data):
    return zstandard.ZstdDecompressor().stream_reader(data).read().splitlines(keepends=True)


def test_a_restored_store_has_the_same_report_states_and_accounts_and_goes_on_working(client, monkeypatch):
    monkeypatch.setattr("ingest.store.search.entries._MOST_WAITING", 0)
    ada = person("ada")
    token = bearer(ada, "read")
    deleted = calm("deleted")
    put(stuck(title="Ünïcode \\ \t 🦓"), deleted, person=ada.id)
    erase_runs(Run.objects.filter(source_id="deleted"))
    lifecycle.set_status(Insight.objects.get(listed=True), Status.FIXED, by=ada.id)
    report, history, data = build(Filter(), LOCAL), list(Event.objects.order_by("id").values()), backed_up()
    put(stuck(command="npm test"))

    backup.restore(io.BytesIO(data))
    assert (build(Filter(), LOCAL), list(Event.objects.order_by("id").values())) == (report, history)
    assert sorted(lines_of(backed_up())) == sorted(lines_of(data))
    assert client.get("/api/v1/insights/", headers=token).json()["results"][0]["status"] == "fixed"
    found = (client.get("/api/v1/runs/", {"q": word}, headers=token).json() for word in ("unicode", "npm"))
    assert [len(each["results"]) for each in found] == [1, 0]
    assert [bool(row) for row in put(deleted, calm(), person=ada.id)] == [False, True]


def test_a_backup_of_an_older_schema_is_migrated():
    person("ada")
    put(stuck())
    report = build(Filter(), LOCAL)
    call_command("migrate", "contenttypes", "0001", verbosity=0)
    try:
        data = backed_up()
    finally:
        call_command("migrate", verbosity=0)
    assert ["contenttypes", "0002_remove_content_type_name"] not in json.loads(lines_of(data)[0])[
        "migrations"
    ]

    backup.restore(io.BytesIO(data))
    executor = MigrationExecutor(connection)
    assert executor.migration_plan(executor.loader.graph.leaf_nodes()) == []
    assert (build(Filter(), LOCAL), User.objects.get().username) == (report, "ada")


def test_a_backup_is_of_one_moment_and_does_not_hold_up_a_writer():
    put(stuck())
    steps = Step.objects.count()

    def write():
        put(calm())
        connection.close()

    records = backup._records()
    taken = [next(records), next(records)]
    writer = threading.Thread(target=write)
    writer.start()
    writer.join()
    taken += records
    assert Step.objects.count() > steps
    start = next(i for i, record in enumerate(taken) if getattr(record, "model", "") == "ingest.step")
    assert [isinstance(record, tuple) for record in taken[start + 1 :]].index(False) == steps


def with_header(data, **changes):
    header, *rest = lines_of(data)
    return zstandard.compress(b"".join([json.dumps(json.loads(header) | changes).encode(), b"\n", *rest]))


SPOILT = {
    "not a whole Wheelspin backup": [
        lambda _: b"",
        lambda _: b"notes",
        lambda _: zstandard.compress(b"{}\n"),
    ],
    "damaged or cut short": [lambda data: zstandard.compress(b"".join(lines_of(data)[:-1]))],
    "newer Wheelspin": [
        lambda data: with_header(data, wheelspin_backup=2),
        lambda data: with_header(data, migrations=[["insights", "9999_future"]]),
    ],
}


def test_a_bad_backup_is_refused_and_loses_nothing():
    put(stuck())
    data = backed_up()
    put(calm())
    report = build(Filter(), LOCAL)
    for reason, ways in SPOILT.items():
        for spoil in ways:
            with pytest.raises(backup.Unrestorable, match=reason):
                backup.restore(io.BytesIO(spoil(data)))
    with pytest.raises(backup.Unrestorable):
        backup.restore(io.BytesIO(data[: len(data) // 2]))
    assert build(Filter(), LOCAL) == report


def test_an_upload_that_was_not_read_stays_out_and_says_so(settings):
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "insights.upkeep.storage.DatabaseStorage"}
    }
    uploads.receive(io.BytesIO(b"not redacted yet"), "run.jsonl", None)
    data = backed_up()
    assert not [line for line in lines_of(data) if b'"model":"insights.chunk"' in line]
    backup.restore(io.BytesIO(data))
    assert (Import.objects.get().status, Job.objects.count()) == ("failed", 0)


def test_the_commands_move_a_laptops_store_and_overwrite_nothing_unasked(wheelspin, tmp_path):
    """When the suite runs on PostgreSQL, this moves a store there from SQLite."""
    laptop, file = Command(tmp_path / "laptop"), tmp_path / "store.backup"
    (tmp_path / "run.jsonl").write_text(claude_code_log(stuck()))
    laptop("import", tmp_path / "run.jsonl")
    laptop("backup", file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "--force" in laptop("backup", file, status=2).stderr

    assert wheelspin("restore", file).stdout == "Restored 1 run.\n"
    assert "--force" in wheelspin("restore", file, status=2).stderr
    assert wheelspin.json("report") == laptop.json("report")
