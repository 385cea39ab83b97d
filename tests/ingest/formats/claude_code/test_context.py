import json

import pytest

from ingest.trace import Kind, Sort
from tests.ingest.formats.agent_logs import (
    added,
    claude,
    claude_result,
    claude_says,
    claude_user,
    claude_uses,
    only_run,
    read,
    tools,
    words,
)

ASK = claude_user("Tidy the cart")
SUBAGENT = {"isSidechain": True, "agentId": "a1"}


def attachment(kind, rendered=None, **fields):
    shown = {"rendered": [{"content": rendered}]} if rendered else {}
    return {"type": "attachment", "attachment": {"type": kind, **fields}, **shown}


def link(number):
    return {"type": "pr-link", "prUrl": f"https://github.com/acme/shop/pull/{number}"}


def says(number, **fields):
    return claude_says(f"m{number}", "Done", **fields)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (attachment("skill_listing", content=words(50), names=[words(9)]), {"skill listing": 50}),
        (attachment("deferred_tools_delta", addedLines=[words(5)], addedNames=["a"]), {"tool listing": 5}),
        (
            attachment("nested_memory", path="D:\\ann\\CLAUDE.md", content={"content": words(7)}),
            {"CLAUDE.md": 7},
        ),
        (
            attachment("instructions", files=[{"path": "/a/AGENTS.md", "content": words(4)}] * 2),
            {"AGENTS.md": 8},
        ),
        (attachment("file", content={"type": "text", "file": {"content": words(6)}}), {"attached files": 6}),
        (attachment("file", content={"type": "image", "file": {"base64": "AAAA"}}), {"attached files": 1600}),
        (attachment("hook_success", hookEvent="SessionStart", content=words(3), stdout="x"), {"hooks": 3}),
        (attachment("hook_success", hookEvent="PostToolUse", content=words(3)), {}),
        (attachment("hook_system_message", content=words(3)), {}),
        (attachment("task_reminder", content=[]), {"reminders": 0}),
        (attachment("skill_listing", words(60), content=words(50)), {"skill listing": 60}),
        (attachment("of_next_year", text=words(2)), {"reminders": 2}),
        (attachment("of_next_year", id="17"), {}),
        ({"type": "system", "subtype": "local_command", "content": words(9)}, {"slash commands": 9}),
    ],
)
def test_what_the_model_was_sent_is_added_to_the_next_call(record, expected, tmp_path):
    assert added(only_run(tmp_path, claude(ASK, says(1), record, says(2), says(3)))) == [{}, expected, {}]


def test_a_version_that_logs_attachments_as_sent_did_not_send_the_others(tmp_path):
    records = attachment("date", words(5)), attachment("of_next_year", text=words(2))
    assert added(only_run(tmp_path, claude(ASK, *records, says(1)))) == [{"environment": 5}]


def test_a_repeated_record_adds_once_and_additions_of_one_name_are_joined(tmp_path):
    hook = attachment("hook_additional_context", content=[words(5)])
    *before, answer = claude(ASK, hook, hook, says(1))
    assert added(only_run(tmp_path, [*before, *before, answer])) == [{"hooks": 10}]


def test_what_is_cut_from_a_prompt_or_lies_beside_results_is_added(tmp_path):
    wrapped = f"<system-reminder>{words(20)}x</system-reminder><ide_selection>x</ide_selection>Tidy"
    command = "<command-name>/ship</command-name><command-args>now</command-args>"
    result = claude_result("t", "ok")
    result["message"]["content"].append({"type": "text", "text": words(4)})
    records = claude(
        claude_user(wrapped), says(1), claude_user(command), claude_uses("m2", "t"), result, says(3)
    )
    assert added(only_run(tmp_path, records)) == [
        {"reminders": 29, "editor context": 8},
        {"slash commands": 14},
        {"queued messages": 4},
    ]


def test_the_system_prompt_and_tools_are_added_once_and_then_their_growth(tmp_path):
    def shape(name, tokens, *tools):
        shown = {"system": [{"text": words(tokens)}], "tools": [{"name": "Bash"}, *tools]}
        return {"type": "api-request-shape", "shapeHash": name, "shape": shown}

    def request(name):
        return {"type": "api-request", "shapeHash": name}

    larger = shape("b", 130, {"name": "mcp__db__query"}, {"name": "Later", "defer_loading": True})
    records = (
        ASK,
        shape("a", 100),
        request("a"),
        says(1),
        larger,
        request("a"),
        says(2),
        request("b"),
        says(3),
    )
    assert added(only_run(tmp_path, claude(*records))) == [
        {"system prompt": 100, "tool definitions": 4},
        {},
        {"system prompt": 30, "MCP tool definitions": 7},
    ]


def test_a_prefix_that_is_logged_late_belongs_to_the_first_call(tmp_path):
    snapshot = attachment("prompt_snapshot", systemPrompt=[words(9)], tools=[{"schema": {"name": "Bash"}}])
    run = only_run(tmp_path, claude(ASK, says(1), snapshot, says(2)))
    assert added(run) == [{"system prompt": 9, "tool definitions": 4}, {}]


def test_a_run_has_the_last_version_that_its_log_names(tmp_path):
    run = only_run(tmp_path, claude(says(1, version="2.1.9"), says(2, version="2.1.42")))
    assert run.agent_version == "2.1.42"


def test_each_call_has_its_own_branch_and_skill(tmp_path):
    run = only_run(
        tmp_path, claude(says(1, gitBranch="main"), says(2, gitBranch="cart", attributionSkill="ship"))
    )
    assert [(call.branch, call.skill) for call in run.calls] == [("main", None), ("cart", "ship")]


def test_a_link_marks_a_call_only_where_it_changes(tmp_path):
    records = (
        link(1),
        says(1),
        link(1),
        says(2),
        link(1),
        says(3),
        link(2),
        link(3),
        says(4),
        link(3),
        says(5),
    )
    run = only_run(tmp_path, claude(*records))
    assert [call.pull_request and call.pull_request[-1] for call in run.calls] == ["1", None, "2", "3", None]


def test_a_compaction_that_clears_results_names_their_steps(tmp_path):
    boundary = {"type": "system", "subtype": "microcompact_boundary"}
    named = boundary | {"microcompactMetadata": {"compactedToolIds": ["t2", "gone", 7]}}
    calls = claude_uses("m1", "t1"), claude_uses("m2", "t2")
    run = only_run(tmp_path, claude(*calls, named, boundary, boundary | {"subtype": "compact_boundary"}))
    cleared = [step.cleared for step in run.steps if step.kind is Kind.COMPACTION]
    assert cleared == [[tools(run)[1].key], [], None]


def goes_on(run):
    return [any(each.sort is Sort.HISTORY for each in call.added) for call in run.calls]


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (claude(ASK, says(1), ASK, says(2), says(3))[2:], True),
        (claude(ASK, {"type": "progress"}, ASK, says(2), says(3))[1:], True),
        (claude({"type": "progress"}, ASK, says(2), says(3)), False),
        (claude(ASK | {"parentUuid": "gone"}, ASK | {"parentUuid": None}, says(2), says(3)), False),
        (claude(ASK, says(2, parentUuid="lost"), says(3)), False),
        (claude(ASK | {"parentUuid": "u1"}, says(2), says(3)), False),
        (claude(ASK, says(2), says(3), **SUBAGENT), False),
        (claude(ASK, says(2), says(3), **SUBAGENT | {"agentId": "acompact-1f"}), True),
        ([{"type": "fork-context-ref", "agentId": "a1"}, *claude(ASK, says(2), says(3), **SUBAGENT)], True),
    ],
)
def test_a_run_that_goes_on_from_a_conversation_says_so_on_its_first_call(records, expected, tmp_path):
    assert goes_on(only_run(tmp_path, records)) == [expected, False]


def test_a_subagents_role_comes_from_its_records_its_label_or_its_parents_call(tmp_path):
    assert only_run(tmp_path, claude(says(1, attributionAgent="Plan"), **SUBAGENT)).role == "Plan"
    assert only_run(tmp_path, claude(says(1, attributionAgent="Plan"))).role is None

    (tmp_path / "agent-a1.meta.json").write_text(json.dumps({"agentType": "Explore"}))
    assert read(tmp_path / "agent-a1.jsonl", claude(says(1), **SUBAGENT))[0][0].role == "Explore"

    start = claude_uses("m1", "t", "Agent", subagent_type="reviewer")
    records = claude(start, says(2, **SUBAGENT), claude_result("t", "ok", toolUseResult={"agentId": "a1"}))
    assert [run.role for run in read(tmp_path / "s1.jsonl", records)[0]] == [None, "reviewer"]


def test_instruction_files_that_a_reminder_quotes_are_named(tmp_path):
    quoted = f"Context:\n# claudeMd\nContents of /shop/CLAUDE.md (project instructions):\n{words(500)}"
    ask = claude_user(f"<system-reminder>\n{quoted}</system-reminder>\nTidy the cart")
    [first] = added(only_run(tmp_path, claude(ask, says(1))))
    assert first["CLAUDE.md"] == pytest.approx(500, abs=1)
    assert first["reminders"] < 20
