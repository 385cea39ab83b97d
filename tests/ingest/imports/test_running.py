import shutil
import signal
from pathlib import Path

import pytest

from ingest.imports.running import mark_interrupted, running, scratch_of
from ingest.jobs import signals
from ingest.models import Import, Run
from insights.pipeline.importing import import_paths
from tests.builder import RunBuilder
from tests.logs import claude_code_log
from tests.ways_in import by_sync

pytestmark = pytest.mark.django_db


@pytest.fixture
def logs(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.jsonl").write_text(claude_code_log(RunBuilder(name).prompt("Hello")))
    return tmp_path


@pytest.fixture
def stopping(monkeypatch):
    before = signal.getsignal(signal.SIGTERM)
    monkeypatch.setattr(signals, "_SIGNALS", [signal.SIGTERM])
    signals.stop_on_signals()
    yield
    signal.signal(signal.SIGTERM, before)


def killed(arrival):
    """Leave what a killed process leaves: its folder, with a lock that nobody holds."""
    with running(arrival):
        (scratch_of(arrival) / "member").write_text("not yet redacted")
        return shutil.copytree(scratch_of(arrival), Path(f"{scratch_of(arrival)}0"))


def test_a_terminated_import_says_so_and_the_next_reads_only_the_rest(logs, stopping, client):
    with pytest.raises(signals.Stopped):
        import_paths([logs], lambda *_: signal.raise_signal(signal.SIGTERM))
    [record] = client.get("/api/v1/imports/").json()["results"]
    assert (record["status"], record["files"]["done"]) == ("failed", 1)
    assert record["error"].startswith("interrupted")
    assert ">Interrupted<" in client.get("/imports/").text
    again = import_paths([logs])
    assert (again.status, Run.objects.count()) == ("done", 3)
    assert sorted(again.files.values_list("result", flat=True)) == ["known", "read", "read"]


def test_a_second_signal_does_not_break_the_cleaning_up(stopping):
    cleaned = []
    with pytest.raises(signals.Stopped):
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            signal.raise_signal(signal.SIGTERM)
            cleaned.append(True)
    assert cleaned


def test_a_killed_import_is_found_and_a_living_one_is_left_alone():
    dead, alive = (Import(source=Import.Source.COMMAND, name=name) for name in ("dead", "alive"))
    upload = Import.objects.create(source=Import.Source.UPLOAD, name="upload", status="running")
    left = killed(dead)
    with running(alive):
        mark_interrupted()
        assert (left.exists(), scratch_of(alive).exists()) == (False, True)
    assert [each.name for each in Import.objects.all() if each.interrupted] == ["dead"]
    assert set(Import.objects.filter(status="running")) == {alive, upload}


def test_a_killed_sync_goes_on(logs):
    killed(Import(source=Import.Source.WATCH, name=str(logs)))
    mark_interrupted()
    assert Import.objects.get().interrupted
    by_sync(logs)
    assert (list(Import.objects.values_list("status", "error")), Run.objects.count()) == ([("done", "")], 3)
