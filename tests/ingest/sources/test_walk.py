"""A folder, an archive of it and an upload of that archive are the same import."""

import io

import pytest

from ingest.imports import local, uploads
from ingest.models import ImportedFile, Run
from ingest.sources.unpack.tree import placed
from insights.pipeline import importing
from tests.ingest.formats import benchmark_samples as samples
from tests.ingest.formats.agent_logs import LOGS, gemini, gemini_user
from tests.ingest.sources.test_unpack import zipped
from tests.logs import json_lines
from tests.stored import work

HELPER = samples.atif_step(
    "user", "Sum up.", results=[{"subagent_trajectory_ref": [{"trajectory_path": "a.json"}]}]
)
RECORDS = {
    "bench/first/acme__dates-12/acme__dates-12.traj": [samples.swe_agent()],
    "bench/m.first.json": [{"resolved_ids": ["acme__dates-12"]}],
    "job/dates__Ab3dEf9/agent/a.json": [samples.atif(session_id="helper")],
    "job/dates__Ab3dEf9/agent/sessions/native.jsonl": LOGS["claude-code"],
    "job/dates__Ab3dEf9/agent/trajectory.json": [samples.atif(HELPER)],
    "job/dates__Ab3dEf9/result.json": [samples.trial_result()],
    "tmp/p/chats/session.jsonl": gemini(gemini_user("1", "Hello")),
    "renamed/base_state.json": [samples.sdk_state()],
    **{f"renamed/events/event-{n:05}-e.json": [event] for n, event in enumerate(samples.sdk_events())},
    "storage/session/p/ses_1.json": [{"id": "ses_1", "title": "Go", "time": {}, "directory": "/till"}],
    "storage/message/ses_1/msg_1.json": [{"id": "msg_1", "role": "user"}],
    "storage/part/msg_1/prt_1.json": [{"type": "text", "text": "Go"}],
    "node_modules/a/log.jsonl": LOGS["pi"],
    "auth.json": LOGS["pi"],
}
FILES = {name: json_lines(records) for name, records in RECORDS.items()} | {"tmp/p/.project_root": "/cart"}


def as_folder(folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    importing.import_paths([folder])


def as_archive(folder):
    (folder / "all.zip").write_bytes(zipped(FILES))
    importing.import_paths([folder / "all.zip"])


def as_upload(folder):
    uploads.receive(io.BytesIO(zipped(FILES)), "all.zip", None)
    assert work() == []


@pytest.mark.django_db
@pytest.mark.parametrize("bring", [as_folder, as_archive, as_upload])
def test_readers_see_a_files_neighbours_however_it_arrives(bring, tmp_path, settings, monkeypatch):
    settings.MEDIA_ROOT = tmp_path / "uploads"
    monkeypatch.setattr(uploads, "SHARE_FILES", 2)
    monkeypatch.setattr(local, "_read_apart", lambda read, members, _: map(read, members))
    bring(tmp_path)
    runs = {(run.agent, run.project.name, run.passed, bool(run.parent())) for run in Run.objects.all()}
    assert runs == {
        ("swe-agent", "dates", True, False),
        ("coder", "shell-bench", False, False),
        ("coder", "shell-bench", None, True),
        ("gemini-cli", "cart", None, False),
        ("openhands", "openhands", None, False),
        ("opencode", "till", None, False),
    }
    assert Run.objects.get(agent="openhands").source_id == samples.sdk_state()["id"].replace("-", "")
    reasons = {file.name.rpartition("/")[2]: file.reason for file in ImportedFile.objects.all()}
    assert "Harbor trial" in reasons["native.jsonl"]
    assert "login" in reasons["auth.json"]
    assert "no traces" in reasons["node_modules"]


@pytest.mark.parametrize(
    "name", ["../out", "a/../../out", "taken", "taken/below", "x" * 300, "a/" * 99 + "b", "\0"]
)
def test_a_file_whose_name_cannot_be_used_stays_where_it_is(tmp_path, name):
    taken = samples.write(tmp_path, "root/taken", 1)
    member = samples.write(tmp_path, "member", 2)
    assert placed(member, name, tmp_path / "root") == member
    assert {path: path.read_text() for path in tmp_path.rglob("*") if path.is_file()} == {
        taken: "1\n",
        member: "2\n",
    }


@pytest.mark.django_db
def test_a_conversations_state_brings_its_events(tmp_path):
    state = samples.write(tmp_path, "base_state.json", samples.sdk_state())
    assert "import its whole folder" in importing.import_paths([state]).error
    for number, event in enumerate(samples.sdk_events()):
        samples.write(tmp_path, f"events/event-{number:05}-e.json", event)
    assert importing.import_paths([state]).error == ""
    assert Run.objects.get().tool_calls == 2
