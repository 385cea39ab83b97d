import hashlib
import json

import pytest

from ingest.trace import Author, Kind, Outcome, Tokens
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
