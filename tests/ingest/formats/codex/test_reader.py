import pytest

from ingest.formats import describe, recognise
from ingest.formats.shared.draft import UNKNOWN_RECORD
from ingest.formats.shared.trace_file import TraceFile
from ingest.trace import Author, Kind, Outcome, Run, Tokens
from ingest.trace.limits import Unreadable
from tests.ingest.formats.agent_logs import (
    ASK,
    CWD,
    LOGS,
    codex,
    codex_count,
    codex_event,
    codex_header,
    codex_line,
    codex_message,
    codex_tool,
    codex_turn,
    codex_usage,
    endings,
    only_run,
    prompts,
    read,
    tools,
    uuid7,
)
from tests.logs import json_lines

TURN = codex_turn(110, "Go")
REPLY = codex_message("assistant", "Done")


def outputs(run):
    return [call.tokens and call.tokens.output for call in run.calls]


def test_usage_is_counted_once_and_without_what_was_cached(tmp_path):
    counts = codex_event("token_count", info=None), codex_count(5, 105), codex_count(5, 105)
    [call] = only_run(tmp_path, codex(*TURN, REPLY, *counts)).calls
    assert (call.model, call.tokens) == ("gpt-5", Tokens(40, 60, output=5))


@pytest.mark.parametrize("position", [0, 1, 2])
def test_usage_finds_its_response_wherever_the_version_writes_it(position, tmp_path):
    records = list(TURN[0 if position else 1 :])
    for n in (1, 2):
        response = list(codex_tool(f"t{n}", "shell", {}, "fine"))
        response.insert(position, codex_count(n, n))
        records += response
    run = only_run(tmp_path, codex(*records))
    assert outputs(run) == [1, 2]
    assert [step.call for step in tools(run)] == [call.key for call in run.calls]


@pytest.mark.parametrize("order", [1, -1])
def test_usage_told_by_both_an_event_and_a_record_counts_once(order, tmp_path):
    told = [codex_count(5, 105), codex_line("token_usage_record", response_id="r1", usage=codex_usage(5))]
    compaction = codex_line("token_usage_record", response_id="r2", usage=codex_usage(8))
    assert outputs(only_run(tmp_path, codex(*TURN, REPLY, *told[::order], compaction))) == [5, 8]


def test_a_fork_leaves_out_the_history_that_it_copied(tmp_path):
    run = only_run(tmp_path, LOGS["codex"])
    assert (run.source_id, run.parent_id, prompts(run)) == (uuid7(100), None, [(Author.PERSON, ASK)])
    assert 9 not in outputs(run)


def test_a_subagent_does_not_count_the_total_that_it_inherited(tmp_path):
    copied = codex_header(50), *codex_turn(60, "Parent's"), REPLY, codex_count(9, 109)
    source = {"subagent": {"thread_spawn": {"parent_thread_id": uuid7(50)}}}
    run = only_run(
        tmp_path, codex(*copied, *TURN, codex_count(9, 109), REPLY, codex_count(5, 214), source=source)
    )
    assert (run.parent_id, prompts(run), outputs(run)) == (uuid7(50), [(Author.AGENT, "Go")], [5])


def test_a_paginated_rollout_starts_at_its_own_ordinal(tmp_path):
    old, new = (
        codex_event("item_completed", item={"type": "UserMessage", "content": [{"text": text}]})
        for text in ("Old", "New")
    )
    records = codex(old, REPLY, codex_message("user", "New"), new, REPLY, subagent_history_start_ordinal=4)
    run = only_run(tmp_path, [record | {"ordinal": n} for n, record in enumerate(records)])
    assert [step.text for step in run.steps] == ["New", "Done"]


def test_a_flat_rollout_has_prompts_and_a_folder_but_no_usage(tmp_path):
    context = f"<environment_context><cwd>{CWD}</cwd></environment_context>"
    items = (
        codex_message("user", context),
        codex_message("developer", "Rules"),
        codex_message("user", "Go"),
        REPLY,
    )
    header = {"id": "old", "timestamp": "2025-08-01T10:00:00Z", "instructions": None}
    run = only_run(tmp_path, [header, {"record_type": "state"}, *(item["payload"] for item in items)])
    assert (run.cwd, prompts(run), outputs(run)) == (CWD, [(Author.PERSON, "Go")], [None])


def test_templates_notices_and_replayed_prompts_are_not_a_persons_words(tmp_path):
    records = codex(
        *codex_turn(110, "# Context from my IDE setup:\nTabs\n## My request for Codex:\nGo\n"),
        codex_message("user", "<turn_aborted>"),
        codex_line(
            "compacted", message="So far", replacement_history=[codex_message("user", "Go")["payload"]]
        ),
        *codex_turn(120, "Implement the plan."),
    )
    run = only_run(tmp_path, records)
    assert [text for author, text in prompts(run) if author is Author.PERSON] == ["Go"]
    assert [step.text for step in run.steps if step.kind is Kind.COMPACTION] == ["So far"]


@pytest.mark.parametrize(
    ("tool", "output", "ending"),
    [
        ("shell", '{"output":"no","metadata":{"exit_code":1}}', (Outcome.ERROR, 1, "no")),
        (
            "shell_command",
            "Exit code: 0\nWall time: 1 s\nOutput:\nExit code: 3",
            (Outcome.OK, 0, "Exit code: 3"),
        ),
        (
            "exec_command",
            "Command: a\nb\nChunk ID: 1\nProcess exited with code 2\nOutput:\n",
            (Outcome.ERROR, 2, ""),
        ),
        ("exec_command", "Process running with session ID 7\nOutput:\n…", (Outcome.UNKNOWN, None, "…")),
        ("exec_command", "aborted by user", (Outcome.DECLINED, None, "aborted by user")),
        ("shell", "exec command rejected by user", (Outcome.DECLINED, None, "exec command rejected by user")),
        (
            "apply_patch",
            "apply_patch verification failed: x",
            (Outcome.ERROR, None, "apply_patch verification failed: x"),
        ),
        ("exec", [{"text": "Script completed\nOutput:"}, {"text": "hi"}], (Outcome.UNKNOWN, None, "hi")),
        ("exec", "Script failed\nOutput:\nno", (Outcome.ERROR, None, "no")),
    ],
)
def test_the_outcome_comes_from_the_header_which_is_removed(tool, output, ending, tmp_path):
    assert endings(only_run(tmp_path, codex(*TURN, *codex_tool("t", tool, {}, output)))) == [ending]


def test_the_exit_code_that_a_poll_sees_belongs_to_the_command(tmp_path):
    command, poll, _ = endings(only_run(tmp_path, LOGS["codex"]))
    assert (command, poll) == ((Outcome.ERROR, 2, "no rule"), (Outcome.OK, None, "no rule"))


def test_a_script_takes_the_exit_code_of_the_command_inside_it(tmp_path):
    script = 'await tools.exec_command({cmd: "make"})'
    records = codex(
        codex_line("response_item", type="custom_tool_call", call_id="t", name="exec", input=script),
        codex_event("item_completed", item={"type": "CommandExecution", "id": "exec-1", "exit_code": 2}),
        codex_line("response_item", type="custom_tool_call_output", call_id="t", output="Script completed"),
    )
    [step] = only_run(tmp_path, records).steps
    assert (describe(step).command, step.outcome, step.exit_code) == ("make", Outcome.ERROR, 2)


def test_records_of_settings_are_passed_over_and_unknown_ones_are_counted(tmp_path):
    known = [codex_line(kind) for kind in ("dynamic_tools_updated", "security_risk_score", "world_state")]
    known += [codex_line("response_item", type=kind) for kind in ("additional_tools", "configuration_update")]
    [run], notes = read(tmp_path / "log.jsonl", codex(*TURN, *known, codex_line("hologram"), REPLY))
    assert (len(run.steps), notes) == (2, {UNKNOWN_RECORD: 1})


def test_a_call_has_the_provider_and_tier_that_held_when_it_was_made(tmp_path):
    def settings(**fields):
        return codex_event("thread_settings_applied", thread_settings={"model": "gpt-5", **fields})

    changes = [], [settings(model_provider_id="openai", service_tier="fast")], [settings()]
    records = [each for n, change in enumerate(changes, 1) for each in (*change, REPLY, codex_count(n, n))]
    run = only_run(tmp_path, codex(*TURN, *records, model_provider="ollama"))
    told = [(call.provider, call.tier) for call in run.calls]
    assert told == [("ollama", None), ("openai", "priority"), ("openai", None)]


def test_only_a_search_that_was_made_is_billed(tmp_path):
    web = [
        codex_line("response_item", type="web_search_call", status=status, action={"type": action})
        for status, action in [("completed", "search"), ("completed", "open_page"), ("failed", "search")]
    ]
    assert [call.searches for call in only_run(tmp_path, codex(*TURN, *web, REPLY)).calls] == [1]


def test_the_call_that_wrote_a_summary_is_beside_the_conversation(tmp_path):
    first, second = (codex_line("token_usage_record", response_id=n, usage=codex_usage(5)) for n in "ab")
    records = codex(*TURN, REPLY, first, second, codex_line("compacted", compaction_response_id="b"))
    assert [call.aside for call in only_run(tmp_path, records).calls] == [False, True]


def imported(turn_id):
    end = codex_event("agent_message", message="<EXTERNAL SESSION IMPORTED>")
    started = codex_event("task_started", turn_id=turn_id)
    return (
        started,
        *codex_turn(0, "Elsewhere")[1:],
        REPLY,
        end,
        codex_count(9, 9),
        codex_event("task_complete"),
    )


@pytest.mark.parametrize("turn_id", ["external-import-turn-1", uuid7(105)])
def test_a_copy_of_another_agents_conversation_is_withdrawn_and_skipped(turn_id, tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text(json_lines(codex(*imported(turn_id))))
    file = TraceFile(path, path.name)
    runs = recognise(file).read(file)
    assert next(runs) == Run("codex", uuid7(100), withdrawn=True)
    with pytest.raises(Unreadable, match="imported copy"):
        next(runs)


@pytest.mark.parametrize("turn_id", ["external-import-turn-1", uuid7(105)])
def test_work_that_goes_on_from_such_a_copy_counts(turn_id, tmp_path):
    run = only_run(tmp_path, codex(*imported(turn_id), *TURN, REPLY, codex_count(5, 114)))
    assert (prompts(run), outputs(run)) == ([(Author.PERSON, "Go")], [5])


@pytest.mark.parametrize("marks_turns", [False, True])
def test_an_early_version_writes_usage_before_the_response(marks_turns, tmp_path):
    turn = codex_turn(101, "Run the tests")[not marks_turns :]
    tool = codex_tool("c1", "shell", {"command": ["pytest"]}, "ok")
    records = *turn, codex_count(7, 107), *tool, codex_count(9, 216), codex_message("assistant", "Done.")
    run = only_run(tmp_path, codex(*records, cli_version="0.47.0"))
    output = {call.key: call.tokens.output for call in run.calls}
    assert [output[step.call] for step in run.steps[1:]] == [7, 9]
