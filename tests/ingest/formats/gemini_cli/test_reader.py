import base64
import hashlib
import json
import uuid

import pytest

from ingest.sources.folders import Folder, usual_folders
from ingest.trace import Author, Kind, Outcome, Tokens
from ingest.trace.images import image_mark
from ingest.trace.limits import Unreadable
from tests.ingest.formats.agent_logs import (
    CWD,
    LOGS,
    endings,
    gemini,
    gemini_says,
    gemini_tool,
    gemini_user,
    only_run,
    prompts,
    read,
    tools,
)

TALK = gemini_user("u", "Go"), gemini_says("g", "Done")


def test_a_message_written_again_is_one_call_that_keeps_its_usage(tmp_path):
    run = only_run(tmp_path, gemini(*TALK, gemini_says("g", "Done now", tokens=None)))
    assert [call.tokens for call in run.calls] == [Tokens(42, 60, output=12)]
    assert [step.text for step in run.steps] == ["Go", "Done now"]


def test_the_document_and_the_log_give_the_same_run(tmp_path):
    header, *messages = records = gemini(*TALK)
    document = json.dumps(header | {"messages": messages}, indent=2)
    assert only_run(tmp_path, document) == only_run(tmp_path, records)
    with pytest.raises(Unreadable, match="broken JSON"):
        only_run(tmp_path, document[:-40])


@pytest.mark.parametrize(
    "change",
    [
        {"$rewindTo": "u"},
        {"$set": {"messages": []}},
        {
            "$set": {
                "messages": [
                    gemini_user("s", "<scratchpad>"),
                    gemini_user("u2", "Go"),
                    gemini_says("g2", "Done", tokens=None),
                ]
            }
        },
    ],
)
def test_forgotten_history_was_still_paid_for_and_is_not_repeated(change, tmp_path):
    run = only_run(tmp_path, gemini(*TALK, change))
    assert [step.kind for step in run.steps] == [Kind.PROMPT, Kind.REPLY, Kind.COMPACTION]
    assert len(run.calls) == 1


def test_history_that_is_only_restated_changes_nothing_and_a_restored_one_is_read(tmp_path):
    header, *messages = records = gemini(*TALK)
    restated = {"$set": {"messages": messages}}
    expected = only_run(tmp_path, records)
    assert only_run(tmp_path, [*records, restated]) == only_run(tmp_path, [header, restated]) == expected


def test_a_prompt_is_what_was_typed(tmp_path):
    records = gemini(
        gemini_user("a", "A long expansion", displayContent=[{"text": "/init"}]),
        gemini_user("b", "System: Please continue."),
        gemini_user("c", "Read @a.py\n--- Content from referenced files ---\nprint()"),
        gemini_user("d", "<hook_context>Rules</hook_context>"),
    )
    assert prompts(only_run(tmp_path, records)) == [
        (Author.PERSON, "/init"),
        (Author.HARNESS, "System: Please continue."),
        (Author.PERSON, "Read @a.py"),
    ]


OLD = "Command: make\nDirectory: (root)\nOutput: ok\nError: (none)\nExit Code: 0\nSignal: (none)"


@pytest.mark.parametrize(
    ("call", "ending"),
    [
        (
            gemini_tool("t", output="Output: no\nExit Code: 2\nProcess Group PGID: 9"),
            (Outcome.ERROR, 2, "no"),
        ),
        (gemini_tool("t", output="Output: (empty)\nProcess Group PGID: 9"), (Outcome.OK, None, "")),
        (
            gemini_tool(
                "t", output='<untrusted_context source="sh">\nOutput: no\nExit Code: 2\n</untrusted_context>'
            ),
            (Outcome.ERROR, 2, "no"),
        ),
        (gemini_tool("t", output=f"{OLD}\nProcess Group PGID: 9"), (Outcome.OK, 0, "ok")),
        (gemini_tool("t", name="read_file", output="Exit Code: 2"), (Outcome.OK, None, "Exit Code: 2")),
        (gemini_tool("t", "error", error="No match"), (Outcome.ERROR, None, "No match")),
        (gemini_tool("t", "cancelled", error="Cancelled"), (Outcome.DECLINED, None, "Cancelled")),
        (gemini_tool("t", "cancelled"), (Outcome.DECLINED, None, None)),
    ],
)
def test_a_commands_end_is_read_from_its_text(call, ending, tmp_path):
    assert endings(only_run(tmp_path, gemini(gemini_says("g", "", call)))) == [ending]


def test_a_result_told_only_in_the_next_message_is_joined(tmp_path):
    assert endings(only_run(tmp_path, LOGS["gemini-cli"]))[1] == (Outcome.OK, None, "fine")


@pytest.mark.parametrize(
    ("name", "text"),
    [("tmp/shop/.project_root", f"{CWD}\n"), ("projects.json", json.dumps({"projects": {CWD: "shop"}}))],
)
def test_a_subagents_parent_and_folder_come_from_geminis_files(name, text, tmp_path):
    recording = tmp_path / "tmp/shop/chats/parent/s1.jsonl"
    recording.parent.mkdir(parents=True)
    (tmp_path / name).write_text(text)
    [run], _ = read(recording, gemini(*TALK, kind="subagent"))
    assert (run.cwd, run.parent_id, prompts(run)) == (CWD, "parent", [(Author.AGENT, "Go")])


def test_a_lone_file_finds_its_folder_by_the_hash_or_is_named_after_it(tmp_path):
    reads = gemini_says("g", "", gemini_tool("t", name="read_file", args={"file_path": f"{CWD}/src/a.py"}))
    assert only_run(tmp_path, gemini(reads, projectHash=hashlib.sha256(CWD.encode()).hexdigest())).cwd == CWD
    unknown = only_run(tmp_path, gemini(reads))
    assert (unknown.cwd, unknown.service) == (None, "Gemini CLI project 01234567")


def test_a_subagent_finds_its_folder_in_its_workspace(tmp_path):
    header = {"projectHash": hashlib.sha256(CWD.encode()).hexdigest(), "directories": ["/opt/lib", CWD]}
    assert only_run(tmp_path, gemini(*TALK, **header)).cwd == CWD


@pytest.mark.parametrize("variable", ["HOME", "GEMINI_CLI_HOME"])
def test_the_sandboxs_logs_are_followed_with_their_project_and_without_its_logins(
    variable, tmp_path, monkeypatch
):
    monkeypatch.setenv(variable, str(tmp_path))
    root = tmp_path / ".cache/.gemini"
    log = root / "tmp/shop/chats/session.jsonl"
    read(log, gemini(*TALK))
    (root / "projects.json").write_text(json.dumps({"projects": {CWD: "shop"}}))
    logins = {"mcp-oauth-tokens.json", "a2a-oauth-tokens.json", "google_accounts.json"}
    for name in logins:
        (root / name).write_text("{}")
    assert [file.path for folder in usual_folders() for file in folder.files()] == [log]
    assert read(log)[0][0].cwd == CWD
    assert {file.path.name for file in Folder(root).files() if "login" in (file.problem or "")} == logins


def test_images_leave_their_marks_in_prompts_and_in_the_results_that_they_belong_to(tmp_path):
    pictures = [base64.b64encode(bytes([n]) * 40).decode() for n in range(3)]
    attached, inside, beside = ({"inlineData": {"mimeType": "image/png", "data": data}} for data in pictures)
    first, second = (gemini_tool(tool_id, name="read_file", output="Read") for tool_id in "ab")
    first["result"][0]["functionResponse"]["parts"] = [inside]
    first["result"] = second["result"] = [*first["result"], *second["result"], beside]
    prompt = {"id": "u", "type": "user", "content": ["See @a.png", attached], "displayContent": "See it"}
    run = only_run(tmp_path, gemini(prompt, gemini_says("g", "", first, second)))
    assert [step.text or step.result for step in run.steps] == [
        f"{text}\n{image_mark(data)}" for text, data in zip(["See it", "Read", "Read"], pictures, strict=True)
    ]


def test_a_scheduled_call_gains_its_result_and_its_subagent(tmp_path):
    scheduled = gemini_tool("t", "scheduled", "invoke_agent")
    ended = gemini_tool("t", name="invoke_agent", output="Found") | {"agentId": "scout"}
    [step] = tools(only_run(tmp_path, gemini(gemini_says("g", "", scheduled), gemini_says("g", "", ended))))
    assert (step.outcome, step.result, step.child) == (Outcome.OK, "Found", "scout")


def test_tool_calls_that_a_notice_parted_from_their_response_are_no_second_call(tmp_path):
    parted = gemini_says("h", "", gemini_tool("t"))
    del parted["tokens"]
    run = only_run(tmp_path, gemini(*TALK, {"id": "i", "type": "info", "content": "Saved"}, parted))
    assert [call.key for call in run.calls] == [tools(run)[0].call] == ["g"]


def test_only_ids_that_are_uuids_mark_copies_in_other_sessions(tmp_path):
    assert only_run(tmp_path, gemini(gemini_says(str(uuid.UUID(int=1)), "Hi"))).global_keys
    assert not only_run(tmp_path, gemini(*TALK)).global_keys
