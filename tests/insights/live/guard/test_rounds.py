"""Loops of turns, compactions and subagents: what the hook does, and that replay agrees."""

import itertools
import json
import tempfile
import time
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.trace import Author, Kind
from insights.live.guard import trip_log
from insights.live.guard.protocol import AGENTS
from insights.live.guard.replay import replay
from insights.live.guard.window import WINDOW
from insights.models import ReplayedTrip
from insights.pipeline.replay import REPLAY
from insights.pipeline.runner import run_due
from tests.builder import RunBuilder
from tests.insights.detectors.echo.test_restating import EXPLANATION, FREELY
from tests.insights.detectors.echo.test_thinking import thinks
from tests.insights.detectors.forced_turns.test_finding import NUDGE, TIPS, untimed
from tests.insights.detectors.subagent_relay.test_finding import BRIEF, chain
from tests.insights.live.guard.agents import Agent, told
from tests.stored import put

BLOCKED = "Stop hook feedback:\nNot done."
SESSION = {"session_id": "session-1"}


def prompt(agent, text, **fields):
    event = "BeforeAgent" if agent.name == "gemini-cli" else "UserPromptSubmit"
    return agent.send(SESSION | {"hook_event_name": event, "prompt": text} | fields)


def stop(agent, reply, forced=False, **fields):
    if agent.name == "gemini-cli":
        if forced:
            prompt(agent, f"Not done at {time.time_ns()}")
        fields |= {"hook_event_name": "AfterAgent", "prompt_response": reply or "[no response text]"}
    return agent.send(
        SESSION
        | {"hook_event_name": "Stop", "last_assistant_message": reply, "stop_hook_active": forced}
        | fields
    )


def compact(agent, trigger="auto"):
    return agent.send(SESSION | {"hook_event_name": "PreCompact", "trigger": trigger})


def read_all(agent):
    return [agent.run(f"cat {name}.go", f"package {name}") for name in ("gateway", "ledger")]


def hand_on(agent, brief, sender=None):
    call = {"hook_event_name": "PreToolUse", "tool_name": "Agent", "tool_input": {"prompt": brief}}
    return agent.send(SESSION | call | ({"agent_id": sender} if sender else {}))


def start(agent, subagent):
    return agent.send(SESSION | {"hook_event_name": "SubagentStart", "agent_id": subagent})


def kinds(folder):
    return [each.kind for each in trip_log.entries(folder)]


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("on_trip", ["nudge", "block", "stop"])
def test_a_stop_hook_that_keeps_blocking_warns_the_user_and_never_forces_a_turn(name, on_trip, tmp_path):
    agent = Agent(name, tmp_path, on_trip)
    prompt(agent, "Get it signed off.")
    *quiet, first, second = [stop(agent, f"Waiting, {'very ' * n}patiently.", forced=n > 0) for n in range(5)]
    assert quiet == [None] * 3
    assert list(first) == ["systemMessage"]
    assert "A stop hook keeps blocking" in first["systemMessage"]
    assert list(second) == (["continue", "stopReason"] if on_trip == "stop" else ["systemMessage"])
    assert kinds(tmp_path) == ["forced-turns"]


def test_a_subagent_s_stop_hook_is_counted_apart(tmp_path):
    agent = Agent("claude-code", tmp_path)
    fields = {"hook_event_name": "SubagentStop", "agent_id": "helper"}
    for n in range(3):
        assert (stop(agent, "No.", n > 0), stop(agent, "No.", n > 0, **fields)) == (None, None)
    assert stop(agent, "No.", True, **fields)


def test_a_stop_hook_that_leads_to_work_is_left_alone_even_when_that_work_is_forgotten(tmp_path):
    agent = Agent("claude-code", tmp_path, "stop")
    for n in range(5):
        agent.run(f"sed -i s/a{n}/b/ app.py")
        assert stop(agent, "Done.", forced=n > 0) is None
    for n in range(WINDOW):
        agent.run(f"cat part{n}.py", f"part {n}")
    assert stop(agent, "Done.", forced=True) is None


def test_nudges_after_empty_replies_trip_it_and_the_first_prompt_is_not_kept(tmp_path):
    agent = Agent("codex", tmp_path)
    prompt(agent, "Paint a zebra."), stop(agent, None)
    *quiet, warning = [
        prompt(agent, "That was nothing, so try again.") or stop(agent, None) for _ in range(3)
    ]
    assert quiet == [None] * 2
    assert "empty replies" in warning["systemMessage"]
    assert not any(b"zebra" in path.read_bytes() for path in tmp_path.rglob("*.mark"))


def test_continuations_that_no_event_announces_trip_it_at_the_fifth(tmp_path):
    agent = Agent("codex", tmp_path)
    *quiet, warning = [stop(agent, "The goal is blocked.", turn_id=f"turn-{n}") for n in range(6)]
    assert quiet == [None] * 5
    assert "Turn after turn is forced" in warning["systemMessage"]
    assert not any(stop(agent, f"Worker {n} has reported.") for n in range(8))


def later(seconds):
    return mock.patch("time.time_ns", return_value=time.time_ns() + seconds * 10**9)


FORCING = {
    "a notification": lambda agent: prompt(agent, "<task-notification>Done</task-notification>"),
    "a continuation": lambda agent: prompt(agent, "Go on.", source="system"),
    "no event": lambda agent: stop(agent, "Not yet."),
}


@pytest.mark.parametrize("turn", FORCING)
def test_a_forced_turn_hides_no_loop_of_calls_unless_it_comes_after_a_pause(turn, tmp_path):
    hasty, patient = Agent("claude-code", tmp_path / "a"), Agent("claude-code", tmp_path / "b")
    for n in range(3):
        nudge = hasty.run("ls", "a", prompt_id=str(n))
        FORCING[turn](hasty)
    assert "this is a loop" in told(nudge)
    for n in range(4):
        with later(120 * n):
            FORCING[turn](patient)
        with later(120 * n + (60 if turn == "no event" else 1)):
            assert patient.run("ls", "a", prompt_id=str(n)) is None


@pytest.mark.parametrize(("pause", "trips"), [(2, True), (45, False)])
def test_looks_at_a_tasks_output_are_timed_alike_live_and_in_replay(pause, trips):
    builder = RunBuilder().prompt("Go.")
    for _ in range(7):
        builder.wait(pause).bash("tail /tmp/claude/tasks/b1f3.output", "Compiling")
    assert bool(replay(builder.run)) == bool(heard_live(builder.run)) == trips


def test_a_person_who_types_continue_is_left_alone(tmp_path):
    agent = Agent("claude-code", tmp_path, "stop")
    for n in range(8):
        assert prompt(agent, "continue", source="user") is None
        assert (agent.run("cat PLAN.md", "plan"), agent.run(f"cat {n}.md", f"part {n}")) == (None, None)
        assert stop(agent, "Shall I go on?") is None


def test_a_prompt_starts_the_calls_afresh_however_soon_it_comes(tmp_path):
    agent = Agent("claude-code", tmp_path)
    for n in range(6):
        prompt(agent, f"Look again, {'please ' * n}")
        assert (agent.run("ls", "a"), stop(agent, "The same.")) == (None, None)


def test_a_prompt_after_a_pause_clears_what_was_kept(tmp_path):
    agent = Agent("claude-code", tmp_path)
    agent.run("ls", "a"), stop(agent, "There is a.")
    with later(60):
        prompt(agent, "Thanks.")
    assert not list(tmp_path.rglob("*.*"))


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_the_third_compaction_of_the_same_reading_earns_one_nudge_and_the_next_a_stop(name, tmp_path):
    agent = Agent(name, tmp_path, "stop")
    for _ in range(2):
        assert (read_all(agent), compact(agent)) == ([None, None], None)
    read_all(agent)
    assert list(compact(agent)) == ["systemMessage"]
    nudge, after = read_all(agent)
    assert "read only the lines" in told(nudge)
    assert ("continue" in nudge, after) == (False, None)
    compact(agent)
    assert ("continue" in read_all(agent)[0]) == (name != "codex")
    assert kinds(tmp_path) == ["compaction-loop"]


@pytest.mark.parametrize("trigger", ["auto", "manual"])
def test_compactions_with_work_between_and_a_person_s_own_are_left_alone(trigger, tmp_path):
    agent = Agent("claude-code", tmp_path, "stop")
    for n in range(6):
        assert read_all(agent) == [None, None]
        if trigger == "auto":
            agent.run(f"sed -i s/a{n}/b/ ledger.go")
        assert compact(agent, trigger) is None


@pytest.mark.parametrize("on_trip", ["nudge", "block"])
def test_after_two_hand_overs_the_next_subagent_is_told_and_may_be_refused(on_trip, tmp_path):
    agent = Agent("claude-code", tmp_path, on_trip)
    assert (hand_on(agent, BRIEF), start(agent, "first")) == (None, None)
    assert (hand_on(agent, f"Your task: {BRIEF}", "first"), start(agent, "second")) == (None, None)
    assert list(hand_on(agent, f"Your task: {BRIEF}", "second")) == ["systemMessage"]
    assert "Do your task yourself" in told(start(agent, "third"))
    assert start(agent, "another") is None
    assert ('"deny"' in json.dumps(hand_on(agent, f"Your task: {BRIEF}", "third"))) == (on_trip == "block")
    assert kinds(tmp_path) == ["subagent-relay"] * 2
    agent.send(SESSION | {"hook_event_name": "SessionEnd"})
    assert not list(tmp_path.rglob("*.brief.mark"))


def test_subagents_that_split_their_task_have_worked_or_only_run_side_by_side_are_left_alone(tmp_path):
    agent = Agent("claude-code", tmp_path, "block")
    task = "Check {} for unused dependencies."
    for sender, child, parts in [(None, "lead", "api, web and worker"), ("lead", "mid", "api and web")]:
        assert (hand_on(agent, task.format(parts), sender), start(agent, child)) == (None, None)
    assert not any(hand_on(agent, task.format(part), "mid") for part in ("api", "web"))
    assert not any(hand_on(agent, BRIEF) or start(agent, name) for name in "abc")
    assert not any(hand_on(agent, BRIEF, name) for name in "abc")
    start(agent, "worker"), agent.run("cat import.py", "rows", agent_id="worker")
    assert hand_on(agent, BRIEF, "worker") is None


def test_replay_trips_at_the_second_hand_over_of_one_chain():
    def subagent(name):
        return RunBuilder(name, parent_id="main").prompt(BRIEF, Author.AGENT)

    def passes(run, child=None):
        return run.tool("Agent", {"prompt": BRIEF}, child=child).run

    first, second = passes(subagent("first"), "second"), passes(subagent("second"))
    (trip,) = replay(second, starters=[first])
    assert (trip.step, trip.kind) == (1, "subagent-relay")
    assert replay(first) == replay(passes(subagent("sibling")), starters=[first]) == []
    assert replay(passes(subagent("second").read("import.py")), starters=[first]) == []


@pytest.mark.django_db
@pytest.mark.parametrize("nested", [False, True])
def test_the_replay_of_a_store_finds_who_started_a_subagent(nested):
    put(*chain([BRIEF] * 4, nested=nested))
    run_due(REPLAY)
    assert sorted(ReplayedTrip.objects.values_list("run__source_id", flat=True)) == ["main:1", "main:2"]


def test_replay_saves_the_turns_after_the_trip():
    run = RunBuilder().prompt("Go.").reply("No.")
    for _ in range(5):
        run.prompt(BLOCKED, Author.HARNESS).reply("No.")
    (trip,) = replay(run.run)
    assert (trip.step, trip.kind, trip.repeats) == (7, "forced-turns", [9, 11])


def test_replay_knows_that_gemini_cli_tells_a_hook_of_no_compaction():
    run = RunBuilder(agent="gemini-cli").prompt("Go.")
    for _ in range(4):
        run.bash("cat a.go", "a").compact()
    assert [trip.kind for trip in replay(run.run)] == ["call-loop"]


NOTIFIED = "<task-notification>The build goes on.</task-notification>"
MOVES = {
    "look": lambda run: run.bash("cat a.go", "package a"),
    "edit": lambda run: run.bash(f"sed -i s/a/b{len(run.run.steps)}/ a.go"),
    "compact": lambda run: run.compact(),
    "block": lambda run: run.reply("Not yet.").prompt(BLOCKED, Author.HARNESS),
    "notify": lambda run: run.reply("Not yet.").prompt(NOTIFIED, Author.HARNESS),
    "notify later": lambda run: run.reply("Not yet.").wait(60).prompt(NOTIFIED, Author.HARNESS),
    "ask": lambda run: run.reply("Not yet.").prompt("Well, is it done yet?"),
    "ask midway": lambda run: run.bash("cat a.go", "package a").prompt("Well, is it done yet?"),
    "ask later": lambda run: run.reply("Not yet.").wait(60).prompt("Well?"),
}
# A short round that comes again and again, so that loops are common.
ROUNDS = st.lists(
    st.tuples(st.lists(st.sampled_from(list(MOVES)), max_size=3), st.integers(1, 8)), max_size=2
)
CLOSING = {"forced-turns": Kind.REPLY, "compaction-loop": Kind.COMPACTION}


def heard_live(run):
    """The steps at which the hook trips."""
    tripped, forced, ticks = [], False, itertools.count()
    with tempfile.TemporaryDirectory() as folder, mock.patch("time.time_ns") as clock:
        agent = Agent("claude-code", folder)
        for number, step in enumerate(run.steps):
            clock.side_effect = lambda at=step.at: int(at) * 10**9 + next(ticks) * 10**4
            reply = None
            if step.kind is Kind.TOOL:
                reply = "Do not try it again" in str(agent.run(step.arguments["command"], step.result))
            elif step.kind is Kind.COMPACTION:
                reply = compact(agent)
            elif step.kind is Kind.REPLY:
                reply = stop(agent, step.text, forced)
            elif not (forced := step.text == BLOCKED):
                reply = prompt(agent, step.text)
            if reply:
                tripped.append(number)
    return tripped


@settings(max_examples=40)
@given(ROUNDS)
def test_replay_trips_exactly_where_the_hook_does(rounds):
    builder = RunBuilder().prompt("Go.")
    for moves, times in rounds:
        for move in moves * times:
            MOVES[move](builder)
    run = builder.reply("Not yet.").run
    trips = replay(run)
    replayed = [
        step
        for trip in trips
        for step in (trip.step, *trip.repeats)
        if run.steps[step].kind is CLOSING.get(trip.kind, Kind.TOOL)
        and run.steps[trip.step].kind is not Kind.PROMPT
    ]
    live = heard_live(run)
    at_prompts = [step for step in live if run.steps[step].kind is Kind.PROMPT]
    assert sorted(replayed) == [step for step in live if step not in at_prompts]
    assert [trip.step for trip in trips if run.steps[trip.step].kind is Kind.PROMPT][:1] == at_prompts[:1]


def test_a_prompt_that_is_replayed_warns_the_user_and_blames_no_call(tmp_path):
    agent = Agent("codex", tmp_path, "stop")
    run, answers = RunBuilder(agent="codex"), []
    for _ in range(5):
        answers += [prompt(agent, "Sum up the new gateway."), *read_all(agent)]
        run.prompt("Sum up the new gateway.").bash("cat a.go", "a").prompt("Stream closed", Author.HARNESS)
    (warning,) = filter(None, answers)
    assert list(warning) == ["systemMessage"]
    assert "The same prompt is sent again" in warning["systemMessage"]
    assert [(trip.step, trip.kind) for trip in replay(run.run)] == [(12, "forced-turns")]


def test_prompts_in_mid_turn_that_differ_or_lead_to_work_are_left_alone(tmp_path):
    steered, working = Agent("codex", tmp_path / "a"), Agent("codex", tmp_path / "b")
    for n in range(7):
        assert not any([prompt(steered, f"Look at it from side {n}."), *read_all(steered)])
        assert not any([prompt(working, "Sum up the new gateway."), working.run(f"cat {n}.go", f"part {n}")])


def test_a_prompt_in_mid_turn_clears_what_was_kept_and_leaves_only_a_hash(tmp_path):
    agent = Agent("codex", tmp_path)
    read_all(agent), prompt(agent, "Paint a zebra for me.")
    (kept,) = tmp_path.rglob("*.*")
    assert b"zebra" not in kept.read_bytes()


def test_a_stop_hook_that_gets_short_parts_written_is_left_alone(tmp_path):
    agent = Agent("claude-code", tmp_path, "stop")
    assert not any(stop(agent, tip, forced=True) for tip in TIPS)


@pytest.mark.parametrize(("words", "trips"), [(NUDGE, 1), ("Yes, that is quite right, thanks.", 0)])
def test_replay_of_a_log_without_times_goes_by_the_words_of_a_prompt(words, trips):
    run = RunBuilder().prompt("Go.").reply("No.")
    for _ in range(7):
        run.prompt(words).reply("No.")
    assert len(replay(untimed(run).run)) == trips


@pytest.mark.parametrize(("thoughts", "trips"), [(FREELY, ["echo"]), (EXPLANATION, [])])
def test_one_thought_restated_to_a_thinking_tool_trips_it(thoughts, trips, tmp_path):
    agent = Agent("claude-code", tmp_path)
    call = {"hook_event_name": "PostToolUse", "tool_name": "mcp__notes__think", "tool_response": "Noted."}
    for thought in thoughts:
        agent.send(SESSION | call | {"tool_input": {"thought": thought}})
    assert kinds(tmp_path) == [trip.kind for trip in replay(thinks(thoughts).run)] == trips


def test_a_brief_that_is_passed_on_with_other_orders_trips_it(tmp_path):
    agent = Agent("claude-code", tmp_path)
    task = "{} the nightly import drops rows, and {} the cause."
    orders = [("Find out why", "report"), ("Investigate why", "return"), ("Your task: determine why", "give")]
    for sender, child, words in zip([None, "a", "b"], "abc", orders, strict=True):
        hand_on(agent, task.format(*words), sender), start(agent, child)
    assert kinds(tmp_path) == ["subagent-relay"]
