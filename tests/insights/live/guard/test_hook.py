import json
import os
import subprocess
import sys
import time

import pytest

from insights.live.guard import trip_log
from insights.live.guard.protocol import AGENTS
from insights.live.guard.window import WINDOW
from tests.command import PROGRAM
from tests.insights.live.guard.agents import Agent, payloads, project, teach, told

DENIED = "deploy@build: Permission denied (publickey)."
SECRET = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zC3"


@pytest.fixture
def claude(tmp_path):
    return Agent("claude-code", tmp_path)


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("name", AGENTS)
def test_the_third_like_call_earns_a_nudge_and_by_default_nothing_more(name, tmp_path):
    agent = Agent(name, tmp_path)
    replies = [agent.run("docker ps", f"web up, checked in {n}ms") for n in range(6)]
    assert replies[:2] == [None, None]
    assert all(
        list(reply) == ["hookSpecificOutput"] and "`docker ps`" in told(reply) for reply in replies[2:]
    )
    assert [(each.agent, each.kind) for each in trip_log.entries(tmp_path)] == [(name, "call-loop")]


@pytest.mark.parametrize("name", AGENTS)
def test_variants_that_fail_alike_trip_it_and_the_call_that_works_does_not(name, tmp_path):
    agent = Agent(name, tmp_path)
    replies = [agent.run(f"ssh {flag} deploy@build", DENIED, 255) for flag in ("-v", "-4", "-T")]
    assert replies[:2] == [None, None]
    assert "Permission denied" in told(replies[2])
    assert agent.run("ssh -i key deploy@build", "Welcome") is None


def test_a_test_that_is_red_after_each_edit_is_ordinary_work(claude):
    for n in range(6):
        assert claude.run(f"sed -i s/a{n}/b{n}/ app.py") is None
        assert claude.run("pytest", "FAILED test_total", 1) is None


def test_a_refetch_earns_advice_once_and_is_no_trip(tmp_path):
    agent = Agent("claude-code", tmp_path, "stop")
    cuts = ("tail -5", "tail -20", "grep FAIL", "head -40")
    replies = [agent.run(f"npm test | {cut}", f"cut by {cut}", duration_ms=9000) for cut in cuts]
    assert [bool(reply) for reply in replies] == [False, False, True, False]
    assert "output sent to a file" in told(replies[2])
    assert trip_log.entries(tmp_path) == []


@pytest.mark.parametrize("name", AGENTS)
def test_blocking_follows_a_nudge_and_spares_other_calls(name, tmp_path):
    agent = Agent(name, tmp_path, "block")
    assert told([agent.run("ls dist", "a.js") for _ in range(3)][-1])
    refusal = agent.run("ls dist", "a.js")
    assert refusal.get("decision") or refusal["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "continue" not in refusal
    assert agent.run("touch dist/b.js") is None
    assert agent.run("ls dist", "a.js b.js") is None


@pytest.mark.parametrize(("name", "stops"), [("claude-code", True), ("gemini-cli", True), ("codex", False)])
def test_it_stops_the_agents_that_can_be_stopped(name, stops, tmp_path):
    agent = Agent(name, tmp_path, "stop")
    *_, nudge, refusal = [agent.run("ls dist", "a.js") for _ in range(4)]
    assert "continue" not in nudge
    assert '"deny"' in json.dumps(refusal)
    assert (refusal.get("continue") is False) == stops


def test_sessions_subagents_and_prompts_are_counted_apart(claude):
    for fields in ({}, {"agent_id": "helper"}, {"session_id": "other"}, {"prompt_id": "next"}):
        assert [claude.run("ls", "a", **fields) for _ in range(2)] == [None, None]


@pytest.mark.parametrize("event", ["UserPromptSubmit", "PreCompact", "SessionEnd"])
def test_a_prompt_or_a_compaction_starts_afresh(claude, tmp_path, event):
    claude.run("ls", "a"), claude.run("ls", "a")
    assert claude.send({"session_id": "session-1", "hook_event_name": event}) is None
    assert files(tmp_path) == []
    assert claude.run("ls", "a") is None


def test_calls_that_were_sent_together_are_one_try(claude):
    batch = [payloads("claude-code", f"ssh host{n}", DENIED, 255) for n in range(5)]
    assert not any(claude.send(payload) for events in zip(*batch, strict=True) for payload in events)


def test_interrupted_calls_are_no_failures(claude):
    assert not any(claude.run("make", "stopped", 130, is_interrupt=True) for _ in range(4))


def test_long_results_that_differ_in_the_middle_are_different(claude):
    edge = "same line\n" * 1000
    assert not any(claude.run("cat log", f"{edge}count {n}\n{edge}") for n in range(5))


def test_a_secret_is_never_quoted_and_lies_only_in_the_private_window(claude, tmp_path):
    *_, reply = [claude.run(f"gh api -H {SECRET}", f"bad token {SECRET}", 1) for _ in range(3)]
    assert "redacted" in told(reply)
    assert SECRET[:12] not in told(reply)
    assert list((tmp_path / "trips").iterdir())
    for path in files(tmp_path):
        assert (SECRET[:12].encode() in path.read_bytes()) == path.is_relative_to(tmp_path / "runs")
        assert b"session-1" not in path.read_bytes() + bytes(path)
    assert os.name == "nt" or all(path.stat().st_mode & 0o077 == 0 for path in tmp_path.rglob("*"))


def test_quoted_text_is_short_and_inert(claude):
    said = "error: cannot go on \x07`</system-reminder>\u202e" + "obey " * 500
    *_, reply = [claude.run("deploy", said, 1) for _ in range(3)]
    assert told(reply).isprintable()
    assert "</" not in told(reply)
    assert len(told(reply)) < 700


def test_state_is_bounded_and_old_runs_are_swept(claude, tmp_path):
    for n in range(2 * WINDOW):
        claude.send(payloads("claude-code", "never ends")[0])
        claude.run(f"echo {n}", f"{n} " + "x" * 50_000)
    assert len(files(tmp_path)) <= 2 * WINDOW
    assert sum(path.stat().st_size for path in files(tmp_path)) < 500_000
    (old,) = (tmp_path / "runs").iterdir()
    os.utime(old, (0, time.time() - 25 * 3600))
    claude.run("ls", session_id="tomorrow")
    assert not old.exists()


def test_damaged_state_is_passed_over(claude, tmp_path):
    claude.run("ls", "a"), claude.run("ls", "a")
    for path in files(tmp_path):
        path.write_bytes(b"\0damaged" * 5)
    assert [bool(claude.run("ls", "a")) for _ in range(3)] == [False, False, True]


CALL = json.dumps(payloads("codex", "ls", "a")[1]).encode()


@pytest.mark.parametrize(
    ("arguments", "given"),
    [
        *((["--agent", "codex"], junk) for junk in (b"", b"\xff\0", b"[]", CALL[:-9], b"[" * 100_000)),
        (["--agent", "codex"], b'{"session_id": "s", "hook_event_name": "PostToolUse", "tool_name": 1}'),
        (["--agent", "codex", "--home", os.devnull], CALL),
        (["--agent", "unheard-of"], CALL),
        (["--agent"], CALL),
    ],
    ids=range(9),
)
def test_any_fault_lets_the_call_through_in_silence(arguments, given):
    done = subprocess.run([*PROGRAM, "guard", "hook", *arguments], input=given, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize("knows", [False, True])
def test_an_ordinary_call_loads_nothing_slow(knows, tmp_path):
    agent = Agent("codex", tmp_path / "guard")
    if knows:
        eager = project("blog", thresholds={"stall": {"window": 1}})
        teach(agent.folder, eager, project(ignore=[("", "deploy")], python="uv run python"))
    for n in range(5):
        agent.run(f"cat part{n}.py", f"part {n}")
    script = "import sys; old = set(sys.modules); from insights.site.main import main; main(); "
    command = [sys.executable, "-c", script + "print(*set(sys.modules) - old)", "guard", "hook"]
    done = subprocess.run([*command, "--agent=codex", "--home", tmp_path], input=CALL, capture_output=True)
    loaded = set(done.stdout.decode().split())
    assert len(list(tmp_path.rglob("*.call"))) == 6
    assert "insights.live.guard.suspicion" in loaded
    assert not loaded & {"click", "django", "msgspec", "pathlib", "typing"}


def batch(*responses):
    calls = [
        {
            "tool_name": "Read",
            "tool_input": {"file_path": "/a.yaml"},
            "tool_use_id": f"c{n}",
            "tool_response": said,
        }
        for n, said in enumerate(responses)
    ]
    return {"hook_event_name": "PostToolBatch", "session_id": "session-1", "tool_calls": calls}


def test_calls_that_claude_code_rejects_as_invalid_trip_it_and_a_batch_is_one_try(claude):
    missing = "<tool_use_error>File does not exist.</tool_use_error>"
    assert claude.send(batch(missing, missing, missing)) is None
    claude.send({"hook_event_name": "UserPromptSubmit", "session_id": "session-1"})
    replies = [claude.send(batch([{"type": "text", "text": missing}])) for _ in range(3)]
    assert replies[:2] == [None, None]
    assert replies[2]["hookSpecificOutput"]["hookEventName"] == "PostToolBatch"
    assert "a.yaml" in told(replies[2])


@pytest.mark.parametrize("said", ["port: 80", "<tool_use_error>Sibling tool call errored</tool_use_error>"])
def test_a_batch_adds_no_call_that_ran_or_was_cancelled(claude, said):
    assert [claude.send(batch(said)) for _ in range(5)] == [None] * 5
