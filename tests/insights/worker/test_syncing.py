import pytest
from django.db import OperationalError

from ingest.models import Import, ImportedFile, Run
from ingest.sources import watch
from ingest.sources.folders import Folder
from insights.disk.restores import note_restore
from insights.worker import syncing
from tests.builder import RunBuilder
from tests.following import append
from tests.logs import claude_code_log

pytestmark = pytest.mark.django_db(transaction=True)


def take_in(root):
    syncing.take_in(Folder(root), list(Folder(root).files()), starting=False)


def test_a_half_written_line_is_read_once_it_is_whole(tmp_path):
    log = claude_code_log(RunBuilder().prompt("Hello").reply("Hi").reply("Bye"))
    for text, steps, notes in ((log[:-20], 2, {"half-written last line": 1}), (log, 3, {})):
        (tmp_path / "a.jsonl").write_text(text)
        take_in(tmp_path)
        assert (Run.objects.get().step_count, ImportedFile.objects.get().notes) == (steps, notes)
    assert list(Import.objects.values_list("source", "name", "status")) == [("watch", str(tmp_path), "done")]


def test_unchanged_and_bad_files_are_not_read_again(tmp_path, monkeypatch):
    (tmp_path / "a.jsonl").write_text(claude_code_log(RunBuilder().prompt("Hello")))
    (tmp_path / "notes.txt").write_text("Buy milk")
    take_in(tmp_path)
    monkeypatch.setattr(syncing, "import_files", lambda *_, **__: pytest.fail("it was read again"))
    take_in(tmp_path)
    assert sorted(ImportedFile.objects.values_list("result", flat=True)) == ["read", "skipped"]


def test_sync_goes_on_after_a_fault_of_the_database(tmp_path, monkeypatch):
    (tmp_path / "a.jsonl").write_text("{}\n")
    faults, tried = [OperationalError("it went away"), KeyboardInterrupt()], []

    def fail(folder, found, *_):
        tried.extend(file.path.name for file in found)
        raise faults.pop(0)

    monkeypatch.setattr(syncing, "take_in", fail)
    monkeypatch.setattr(syncing, "_AFTER_A_FAULT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        syncing.sync([Folder(tmp_path)])
    assert tried == ["a.jsonl", "a.jsonl"]


def test_after_a_restore_sync_reads_again_what_the_backup_lacks(tmp_path, monkeypatch):
    (root := tmp_path / "logs").mkdir()
    folder, looks = Folder(root), []

    def sightings(_):
        looks.append(list(Run.objects.values_list("source_id", flat=True)))
        yield [(folder, folder.files())]
        if len(looks) > 1:
            raise KeyboardInterrupt
        append(root / "a.jsonl", claude_code_log(RunBuilder("new").prompt("Hello")))
        yield [(folder, folder.files())]
        assert Run.objects.all().delete()[0]
        note_restore()
        yield []

    monkeypatch.setattr(watch, "_sightings", sightings)
    with pytest.raises(KeyboardInterrupt):
        syncing.sync([folder])
    assert (looks, Run.objects.get().source_id) == ([[], []], "new")
