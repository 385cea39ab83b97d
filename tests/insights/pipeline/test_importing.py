import json
import os
import random
import signal
import tarfile
import time

import pytest

from ingest import store
from ingest.imports import intake, local
from ingest.jobs import processes
from ingest.models import Import, Run
from insights.accounts.access import LOCAL
from insights.pipeline.importing import import_paths
from insights.queries.filters import Filter
from insights.queries.report import build
from tests.builder import RunBuilder
from tests.ingest.formats import benchmark_samples as samples
from tests.ingest.formats.agent_logs import LOGS
from tests.logs import claude_code_log
from tests.public import table
from tests.stored import emptied


def write_log(path, name):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(claude_code_log(RunBuilder(name).prompt("List the files").bash("ls", "a b")))
    return path


def results(arrival):
    return {name.rpartition("/")[2]: result for name, result in arrival.files.values_list("name", "result")}


def everything():
    return [store.load(row).run for row in Run.objects.order_by("id")], build(Filter(), LOCAL)["totals"]


@pytest.mark.parametrize("row", table("traces/TOTALS.tsv"), ids=lambda row: row and row["folder"])
def test_stored_tokens_equal_the_public_totals(db, traces, row, monkeypatch):
    monkeypatch.setattr(local, "POOL_BYTES", float("inf"))
    archive, _, folder = row["folder"].partition("/")
    import_paths([traces(archive) / folder])
    totals = build(Filter(), LOCAL)["totals"]
    assert totals["tokens"] == {bucket: int(row[bucket]) for bucket in totals["tokens"]}
    assert 0 <= (totals["waste_usd"] or 0) <= (totals["cost_usd"] or 0)


@pytest.mark.parametrize("agent", LOGS)
def test_a_log_cut_at_any_byte_and_imported_piece_by_piece_ends_as_the_whole(db, tmp_path, agent):
    whole, path = "".join(json.dumps(line) + "\n" for line in LOGS[agent]).encode(), tmp_path / "log.jsonl"
    with emptied():
        path.write_bytes(whole)
        import_paths([path])
        expected = everything()
    chance = random.Random(agent)
    for cuts in (1, 3, 6):
        with emptied():
            for end in [*sorted(chance.sample(range(len(whole)), cuts)), len(whole)]:
                path.write_bytes(whole[:end])
                import_paths([path])
            assert everything() == expected


def test_unchanged_and_known_bad_files_are_accounted_for_without_being_read(db, tmp_path, monkeypatch):
    write_log(tmp_path / "logs/a.jsonl", "a")
    (tmp_path / "logs/notes.txt").write_text("hello")
    with tarfile.open(tmp_path / "logs/old.tar.gz", "w:gz") as archive:
        archive.add(write_log(tmp_path / "b.jsonl", "b"), "b.jsonl")
    assert results(import_paths([tmp_path / "logs"])) == {
        "a.jsonl": "read",
        "b.jsonl": "read",
        "notes.txt": "skipped",
    }
    report = build(Filter(), LOCAL)
    monkeypatch.delattr(intake, "read")
    assert results(import_paths([tmp_path / "logs"])) == {
        "a.jsonl": "known",
        "b.jsonl": "known",
        "notes.txt": "skipped",
    }
    assert build(Filter(), LOCAL) == report


def test_a_broken_line_costs_only_itself_and_is_counted(db, tmp_path):
    path = write_log(tmp_path / "a.jsonl", "a")
    first, rest = path.read_text().split("\n", 1)
    path.write_text(f'{first}\n{{"type": "assis\n{rest}')
    import_paths([path])
    report = build(Filter(), LOCAL)
    assert report["totals"]["tool_calls"] == 1
    assert report["incomplete"] == [{"path": path.as_posix(), "notes": {"broken lines": 1}}]


def test_links_pipes_and_odd_names_are_accounted_for(db, tmp_path):
    write_log(tmp_path / os.fsdecode(b"caf\xe9.jsonl"), "a")
    (tmp_path / "round").symlink_to(tmp_path)
    (tmp_path / "gone").symlink_to(tmp_path / "nowhere")
    os.mkfifo(tmp_path / "pipe")
    assert results(import_paths([tmp_path])) == {
        "caf\ufffd.jsonl": "read",
        "gone": "skipped",
        "pipe": "skipped",
    }


def test_a_file_that_kills_its_process_is_named_and_the_rest_import(transactional_db, tmp_path, monkeypatch):
    for name in ("a", "b", "deadly", "e"):
        write_log(tmp_path / f"{name}.jsonl", name)
    read = intake.read

    def deadly(file, *rest):
        return os.kill(os.getpid(), signal.SIGKILL) if file.path.stem == "deadly" else read(file, *rest)

    monkeypatch.setattr(intake, "read", deadly)
    monkeypatch.setattr(local, "POOL_BYTES", 0)
    monkeypatch.setattr(processes, "_start_method", lambda: "fork")
    arrival = import_paths([tmp_path])
    assert [name for name, result in results(arrival).items() if result == "skipped"] == ["deadly.jsonl"]
    assert Run.objects.count() == 3


def test_a_run_of_many_files_names_the_same_one_whichever_process_is_slow(
    transactional_db, tmp_path, monkeypatch
):
    events = [
        samples.write(tmp_path, f"talk/events/event-{number:05d}-{event['id']}.json", event)
        for number, event in enumerate(samples.sdk_events())
    ]
    *_, slow, smallest = sorted(events, key=lambda path: -path.stat().st_size)
    read = intake.read

    def lagging(file, *rest):
        time.sleep(0.3 * (file.path == slow))
        return read(file, *rest)

    monkeypatch.setattr(intake, "read", lagging)
    monkeypatch.setattr(local, "POOL_BYTES", 0)
    monkeypatch.setattr(processes, "_start_method", lambda: "fork")
    import_paths([tmp_path])
    assert Run.objects.get().file == str(smallest)


def test_an_import_that_fails_midway_is_not_left_running(db, tmp_path):
    def full_disk(*_):
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        import_paths([write_log(tmp_path / "a.jsonl", "a")], full_disk)
    assert list(Import.objects.values_list("status", flat=True)) == ["failed"]
