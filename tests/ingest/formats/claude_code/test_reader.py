import pytest

from ingest.trace import Author, Kind, Outcome, Tokens
from ingest.trace.limits import Unreadable
from tests.builder import RunBuilder
from tests.ingest.formats.agent_logs import (
    CWD,
    LOGS,
    claude,
    claude_result,
    claude_says,
    claude_user,
    claude_uses,
    only_run,
    prompts,
    read,
    tools,
)
from tests.logs import REFUSAL, claude_code_log


def test_a_response_on_many_lines_is_one_call_with_its_largest_output(tmp_path):
    lines = (
        claude_says("m", "First", 1),
        claude_uses("m", "t"),
        claude_result("t", ""),
        claude_says("m", "Last", 90),
    )
    run = only_run(tmp_path, claude(*lines))
    assert [call.tokens for call in run.calls] == [Tokens(3, 100, output=90)]
    assert [step.kind for step in run.steps] == [Kind.REPLY, Kind.TOOL, Kind.REPLY]


@pytest.mark.parametrize(
    ("split", "expected"), [(None, (50, 0)), ({"ephemeral_1h_input_tokens": 30}, (20, 30))]
)
def test_cache_writes_are_split_by_how_long_they_last(split, expected, tmp_path):
    usage = {"cache_creation_input_tokens": 50, "cache_creation": split}
    [call] = only_run(tmp_path, claude(claude_says("m", "Hi", usage=usage))).calls
    assert (call.tokens.cache_write_5m, call.tokens.cache_write_1h) == expected


def test_an_advisor_is_extra_spend_and_other_iterations_and_local_notices_are_not(tmp_path):
    parts = [
        {"type": "message", "output_tokens": 5},
        {"type": "advisor_message", "model": "big", "output_tokens": 7},
    ]
    lines = (
        claude_says("m", "Hi", usage={"iterations": parts}),
        claude_says("n", "Limit hit", model="<synthetic>"),
    )
    calls = only_run(tmp_path, claude(*lines)).calls
    assert [(call.model, call.tokens.output) for call in calls] == [("claude-sonnet-4-5", 5), ("big", 7)]


@pytest.mark.parametrize(
    ("text", "fields", "typed"),
    [
        ("Ship it", {"promptSource": "sdk", "origin": {"kind": "human"}}, "Ship it"),
        ("<ide_selection>x</ide_selection>Ship it<system-reminder>y</system-reminder>", {}, "Ship it"),
        ("<command-args>v2</command-args><command-name>/ship</command-name>", {}, "/ship v2"),
        ("<command-name>/clear</command-name>", {}, None),
        ("<bash-input>ls</bash-input>", {}, None),
        ("<task-notification>done</task-notification>", {}, None),
        ("<system-reminder>y</system-reminder>", {}, None),
        ("[Request interrupted by user]", {}, None),
        ("A skill's body", {"isMeta": True}, None),
        ("Finished", {"origin": {"kind": "task-notification"}}, None),
        ("Implement the following plan: ship", {"planContent": "ship"}, None),
        ("Warmup", {"isSidechain": True, "agentId": "a1"}, None),
        ("Summarise", {"isSidechain": True, "agentId": "acompact-1"}, None),
    ],
)
def test_only_what_a_person_typed_is_theirs(text, fields, typed, tmp_path):
    [(author, found)] = prompts(only_run(tmp_path, claude(claude_user(text, **fields))))
    assert (author, found) == (Author.PERSON, typed) if typed else author is Author.HARNESS


@pytest.mark.parametrize(
    ("text", "fields", "outcome"),
    [
        ("<tool_use_error>File has not been read yet.</tool_use_error>", {}, Outcome.ERROR),
        ("cat: x: Permission denied", {}, Outcome.ERROR),
        (REFUSAL, {}, Outcome.DECLINED),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", {}, Outcome.DECLINED),
        ("This command requires approval", {}, Outcome.DECLINED),
        ("Exit code 137\n[Request interrupted by user for tool use]", {}, Outcome.DECLINED),
        ("Not now", {"toolDenialKind": "rule"}, Outcome.DECLINED),
    ],
)
def test_a_refused_or_cancelled_call_did_not_fail(text, fields, outcome, tmp_path):
    run = only_run(tmp_path, claude(claude_uses("m", "t"), claude_result("t", text, True, **fields)))
    assert tools(run)[0].outcome is outcome


def test_results_join_by_id_even_before_their_call_and_a_stray_one_is_counted(tmp_path):
    results = [claude_result(name, name.upper()) for name in "bxa"]
    [run], notes = read(tmp_path / "log", claude(claude_uses("m", "a"), *results, claude_uses("m", "b")))
    assert [step.result for step in run.steps] == ["A", "B"]
    assert notes == {"tool results without a call": 1}


def test_feedback_queued_prompts_titles_and_compaction_are_kept(tmp_path):
    (run, *_), _ = read(tmp_path / "log", LOGS["claude-code"])
    assert prompts(run)[1:] == [(Author.PERSON, "Keep it"), (Author.PERSON, "Go")]
    assert [step.text for step in run.steps if step.kind is Kind.COMPACTION] == ["So far."]
    assert (run.title, run.branch) == ("Mend the build", "main")


def test_a_subagents_copy_in_its_parents_file_has_the_keys_of_its_own_file(tmp_path):
    (main, copied, _), _ = read(tmp_path / "main", LOGS["claude-code"])
    own = only_run(tmp_path, claude(claude_says("m9", "Looked."), isSidechain=True, agentId="a1"))
    assert (own.source_id, own.parent_id) == (copied.source_id, main.source_id)
    assert [own.steps[0].key, own.calls[0].key] == [copied.steps[0].key, copied.calls[0].key]
    assert "m9" not in [call.key for call in main.calls]


def test_interleaved_inline_subagents_are_separate_runs(tmp_path):
    records = claude(
        claude_uses("m", "t1", "Task", prompt="Left"),
        claude_uses("m", "t2", "Task", prompt="Right"),
        claude_user("Left", isSidechain=True, parentUuid=None),
        claude_user("Right", isSidechain=True, parentUuid=None),
        claude_says("l", "Went left", isSidechain=True, parentUuid="u2"),
        claude_says("r", "Went right", isSidechain=True, parentUuid="u3"),
    )
    (main, *children), _ = read(tmp_path / "log", records)
    assert [[step.text for step in run.steps] for run in children] == [
        ["Left", "Went left"],
        ["Right", "Went right"],
    ]
    assert [step.child for step in main.steps] == [run.source_id for run in children]
    assert prompts(children[0]) == [(Author.AGENT, "Left")]


def test_a_fork_keeps_the_keys_of_the_history_that_it_copied(tmp_path):
    history = claude_user("Go"), claude_uses("m", "t")
    first, fork = (only_run(tmp_path, claude(*history, sessionId=name)) for name in ("first", "fork"))
    assert (fork.source_id, fork.global_keys, fork.steps, fork.calls) == (
        "fork",
        True,
        first.steps,
        first.calls,
    )


def test_the_folder_is_where_the_run_started(tmp_path):
    moved = claude_says("m", "Here", cwd=f"{CWD}/src")
    assert only_run(tmp_path, claude(claude_user("Go"), moved)).cwd == CWD
    [resumed], _ = read(tmp_path / "-home-dev-shop" / "s1.jsonl", claude(moved))
    assert resumed.cwd == CWD


def test_an_image_leaves_only_a_mark(tmp_path):
    image = [{"type": "image", "source": {"data": "QUJD"}}]
    run = only_run(tmp_path, claude(claude_uses("m", "t"), claude_result("t", image, toolUseResult="QUJD")))
    assert run.steps[0].result == "[image]"
    assert "QUJD" not in repr(run)


def test_a_file_of_bookkeeping_says_so(tmp_path):
    with pytest.raises(Unreadable, match="Claude Code recorded no conversation"):
        read(tmp_path / "log", [{"type": "summary", "summary": "Old", "leafUuid": "u1"}])


def test_a_built_run_reads_back_from_its_log(tmp_path):
    built = RunBuilder().prompt("Go").bash("make", "no rule", 2).read("a.py").compact().reply("Done").run
    run = only_run(tmp_path, claude_code_log(built))
    assert run.calls == built.calls
    assert [(s.kind, s.text, s.arguments, s.outcome) for s in run.steps] == [
        (s.kind, s.text, s.arguments, s.outcome) for s in built.steps
    ]


@pytest.mark.parametrize(
    ("name", "link", "session"),
    [("s2.jsonl", None, "s2"), ("copy.jsonl", "u1", "s2"), ("s1.jsonl", "u1", "s1")],
)
def test_a_resumed_file_that_opens_under_the_old_session_is_one_run(tmp_path, name, link, session):
    resumed = claude_user("Go on", sessionId="s2", parentUuid=link)
    [run], _ = read(tmp_path / name, claude(claude_user("Start"), claude_says("m1", "Done."), resumed))
    assert (run.source_id, [step.text for step in run.steps]) == (session, ["Start", "Done.", "Go on"])


def test_a_subagent_that_opens_in_a_subfolder_stays_in_its_parents_project(tmp_path):
    helper = claude_user("Look", isSidechain=True, cwd="/home/dev/shop/web")
    runs, _ = read(tmp_path / "log.jsonl", claude(claude_user("Start"), helper))
    assert [run.cwd for run in runs] == ["/home/dev/shop"] * 2


def test_what_stream_json_prints_is_read(tmp_path):
    records = [
        {"type": "system", "subtype": "init", "cwd": "/shop"},
        claude_uses("m1", "t1", command="make") | {"parent_tool_use_id": None},
        claude_says("m2", "Found it.", parent_tool_use_id="t1"),
        claude_result("t1", "Exit code 2", is_error=True, parent_tool_use_id=None),
        {"type": "result", "subtype": "success", "usage": {"output_tokens": 10}},
    ]
    (main, child), notes = read(tmp_path / "out", [record | {"session_id": "s1"} for record in records])
    assert (main.cwd, main.steps[0].exit_code, len(main.calls)) == ("/shop", 2, 1)
    assert (child.parent_id, len(child.calls), notes) == ("s1", 1, {})


def test_a_boundary_and_its_summary_are_one_compaction_though_attachments_lie_between(tmp_path):
    records = claude(
        {"type": "system", "subtype": "compact_boundary"},
        {"type": "attachment", "attachment": {"type": "compact_file_reference"}},
        claude_user("So far.", isCompactSummary=True),
    )
    assert [step.text for step in only_run(tmp_path, records).steps] == ["So far."]


def test_a_task_that_used_tokens_names_a_subagent_even_without_its_id(tmp_path):
    done = claude_result("t", "Done", toolUseResult={"totalTokens": 900})
    assert only_run(tmp_path, claude(claude_uses("m1", "t", "Task"), done)).steps[0].child == "s1:t"
