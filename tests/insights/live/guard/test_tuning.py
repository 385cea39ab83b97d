"""A project's thresholds and ignore rules, in the hook and in replay."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insights.detectors.registry import DETECTORS
from insights.live.guard import marks, rounds
from insights.live.guard.hearing import hear
from insights.live.guard.replay import replay
from insights.live.guard.tuning import Tuning
from tests.builder import RunBuilder, detect
from tests.insights.detectors.echo.test_restating import FREELY
from tests.insights.detectors.subagent_relay.test_finding import BRIEF, chain
from tests.insights.live.guard import test_rounds as events
from tests.insights.live.guard.agents import CWD, Agent, project, teach
from tests.insights.live.guard.test_replay import RUNS, built, overlooked

HERE = {"cwd": CWD}
TASK = "/tmp/claude/tasks/b1f3.output"
# As in the inbox, these would take the place of a loop that is let be.
NO_OTHERS = {"stall": {"window": 60}, "call-loop": {"min_rounds": 60}}


def thinks(agent, n):
    call = {"hook_event_name": "PostToolUse", "tool_name": "mcp__notes__think", "tool_response": "Noted."}
    return agent.send(events.SESSION | HERE | call | {"tool_input": {"thought": FREELY[n % len(FREELY)]}})


def compacts(agent, n):
    events.read_all(agent)
    return agent.send(events.SESSION | HERE | {"hook_event_name": "PreCompact", "trigger": "auto"})


def relays(agent, n):
    call = {"hook_event_name": "PreToolUse", "tool_name": "Agent", "tool_input": {"prompt": BRIEF}}
    reply = agent.send(events.SESSION | HERE | call | {"agent_id": f"helper-{n}" if n else ""})
    events.start(agent, f"helper-{n + 1}")
    return reply


# One round of each kind's loop.
ROUNDS = {
    "call-loop": lambda agent, n: agent.run("docker ps", "web"),
    "error-loop": lambda agent, n: agent.run("make deploy", "error: the registry refused the image", 2),
    "stall": lambda agent, n: agent.run("grep -rn invoice src", "no matches"),
    "busy-poll": lambda agent, n: agent.run(f"tail {TASK}", "Compiling"),
    "refetch-loop": lambda agent, n: agent.run(f"npm test | tail -{n + 5}", f"run {'x' * n} of the suite"),
    "echo": thinks,
    "forced-turns": lambda agent, n: events.stop(agent, "Waiting for sign-off.", forced=n > 0, **HERE),
    "compaction-loop": compacts,
    "subagent-relay": relays,
}


def first_answer(kind, folder, own=None, ignore=()):
    """The round, from 1, in which the hook first speaks."""
    teach(folder, project(thresholds=NO_OTHERS | {kind: own or {}}, ignore=ignore))
    agent = Agent("claude-code", folder)
    return next((n + 1 for n in range(8) if ROUNDS[kind](agent, n)), None)


@pytest.mark.parametrize(
    ("kind", "name", "rounds_by_value"),
    [
        ("call-loop", "min_rounds", {2: 2, 3: 3, 5: 5}),
        ("error-loop", "min_tries", {2: 2, 3: 3, 5: 5}),
        ("stall", "window", {1: 2, 3: 4, 5: 6}),
        ("busy-poll", "min_polls", {2: 3, 5: 6, 7: 8}),
        ("refetch-loop", "min_variants", {2: 2, 3: 3, 5: 5}),
        ("echo", "min_words", {60: 8, 5_000: None}),
        ("forced-turns", "min_turns", {2: 3, 3: 4, 6: 7}),
        ("compaction-loop", "min_compactions", {2: 2, 3: 3, 5: 5}),
        ("subagent-relay", "min_relays", {1: 2, 2: 3, 4: 5}),
    ],
)
def test_a_threshold_moves_the_round_in_which_the_hook_speaks(kind, name, rounds_by_value, tmp_path):
    assert rounds_by_value == {
        value: first_answer(kind, tmp_path / str(value), {name: value}) for value in rounds_by_value
    }


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("call-loop", "Docker PS"),
        ("error-loop", "registry refused"),
        ("stall", "invoice"),
        ("busy-poll", "b1f3"),
        ("refetch-loop", "npm test"),
        ("echo", "mcp__notes__think"),
        ("forced-turns", "sign-off"),
        ("compaction-loop", "ledger.go"),
        ("subagent-relay", " ".join(BRIEF.split()[:4])),
    ],
)
def test_an_ignore_rule_silences_what_mentions_its_text_and_is_of_its_kind(kind, text, tmp_path):
    assert first_answer(kind, tmp_path / "all", ignore=[("", text)]) is None
    assert first_answer(kind, tmp_path / "own", ignore=[(kind, text)]) is None
    assert first_answer(kind, tmp_path / "other", ignore=[("routine", text), (kind, text[:-1])])


def test_an_ignored_loop_does_not_trip_under_another_name(tmp_path):
    teach(tmp_path, project(ignore=[("", "registry refused")]))
    agent = Agent("claude-code", tmp_path)
    assert not any(ROUNDS["error-loop"](agent, n) for n in range(8))


def test_another_project_s_tuning_changes_nothing(tmp_path):
    teach(tmp_path, project("blog", thresholds={"call-loop": {"min_rounds": 2}}, ignore=[("", "docker")]))
    agent = Agent("claude-code", tmp_path)
    assert [bool(agent.run("docker ps", "web")) for _ in range(3)] == [False, False, True]


@pytest.mark.parametrize("least", [1, 2, 3])
def test_replay_counts_as_many_hand_overs_as_the_project_asks_for(least):
    runs, tuning = (
        [each.run for each in chain([BRIEF] * 5)],
        Tuning({"subagent-relay": {"min_relays": least}}),
    )
    tripped = [n for n, run in enumerate(runs) if replay(run, starters=runs[:n], tuning=tuning)]
    assert tripped == list(range(least, 5))


def some(**values):
    return st.fixed_dictionaries({}, optional={name: st.sampled_from(each) for name, each in values.items()})


THRESHOLDS = st.fixed_dictionaries(
    {
        "call-loop": some(min_rounds=[2, 4], max_cycle=[1, 20], max_between=[0, 99]),
        "error-loop": some(min_tries=[2, 4], max_between=[0], min_cascade=[3]),
        "stall": some(window=[1, 2, 4], epsilon=[0.0, 2.0], min_tokens=[0], history=[1]),
        "busy-poll": some(min_polls=[2, 3, 6], min_trickle=[2, 4], min_context=[1], min_resent=[1]),
        "refetch-loop": some(min_variants=[2, 4]),
        "forced-turns": some(min_turns=[2, 4], min_unmarked=[2], min_replays=[1, 3]),
        "compaction-loop": some(min_compactions=[2, 4], min_in_a_row=[2]),
    }
)
# Whether each look at a task's output finds one more line, or other work comes between.
LOOKS = st.lists(st.sampled_from(["same", "more", "other"]), min_size=3, max_size=8)


def polling(looks):
    builder, lines = RunBuilder().prompt("Build it."), ["Compiling"]
    for look in looks:
        lines += [f"Compiling part {'i' * len(lines)}"] * (look == "more")
        builder.bash(*(("ls", "a") if look == "other" else (f"cat {TASK}", "\n".join(lines))))
    return builder.run


@settings(max_examples=150)
@given(RUNS.map(built) | LOOKS.map(polling), THRESHOLDS)
def test_the_quick_tests_overlook_no_loop_of_calls_under_any_thresholds(run, thresholds):
    assert overlooked(run, Tuning(thresholds)) == []


@settings(max_examples=150)
@given(st.lists(st.sampled_from(list(events.MOVES)), min_size=1, max_size=3), st.integers(1, 4), THRESHOLDS)
def test_nor_any_loop_of_turns_or_compactions(moves, times, thresholds):
    builder, tuning = RunBuilder().prompt("Go."), Tuning(thresholds)
    for move in moves * times:
        events.MOVES[move](builder)
    for heard in hear(builder.reply("Not yet.").run):
        if heard.kind != marks.CALL and not marks.may_close_loop(heard.marked, tuning):
            assert rounds.trip(heard.calls, heard.marked, "claude-code", CWD, tuning) is None


@given(THRESHOLDS, st.integers(2, 6), st.integers(0, 1))
def test_a_repeated_call_trips_if_and_only_if_the_inbox_would_report_it(thresholds, times, code):
    builder = RunBuilder().prompt("Go.").repeat(times, "make deploy", "error: no such image" * code, code)
    kinds = ("call-loop", "error-loop", "stall")
    reported = any(detect(DETECTORS[kind], builder, **thresholds[kind]) for kind in kinds)
    assert bool(replay(builder.run, tuning=Tuning(thresholds))) == reported
