import pytest

from ingest.trace import Author, Kind, Outcome, Tokens
from tests.ingest.formats.agent_logs import (
    CWD,
    LOGS,
    copilot,
    copilot_event,
    copilot_says,
    copilot_shutdown,
    copilot_tool,
    endings,
    only_run,
    prompts,
    read,
    tools,
)
from tests.ingest.formats.copilot_cli.events import asks, delegates, message, total


def test_the_shutdowns_totals_are_shared_as_estimates_and_each_call_keeps_its_output(tmp_path):
    calls = copilot_says("Long " * 2000, 30), copilot_says("Short", 2)
    run = only_run(tmp_path, copilot(*calls, copilot_shutdown(1001, 32, read=600, written=301)))
    assert total(run) == Tokens(100, 600, 301, output=32)
    assert [(call.tokens.output, call.estimated) for call in run.calls] == [(30, True), (2, True)]
    assert run.calls[0].tokens.context < run.calls[1].tokens.context


def test_a_session_that_never_shut_down_has_only_output(tmp_path):
    [call] = only_run(tmp_path, copilot(copilot_says("Hi"))).calls
    assert (call.tokens, call.estimated) == (Tokens(output=5), True)


@pytest.mark.parametrize(("sent", "output", "expected"), [(250, 11, 250), (40, 6, 140), (150, 6, 250)])
def test_a_resumed_sessions_totals_carry_on_or_start_again(sent, output, expected, tmp_path):
    events = (
        copilot_says("A", 5),
        copilot_shutdown(100, 5),
        copilot_says("B", 6),
        copilot_shutdown(sent, output),
    )
    assert total(only_run(tmp_path, copilot(*events))) == Tokens(expected, output=11)


def test_events_written_twice_count_once(tmp_path):
    events = LOGS["copilot-cli"]
    assert read(tmp_path / "twice", events + events) == read(tmp_path / "once", events)


def test_a_subagent_is_its_own_run_and_compaction_is_extra_spend(tmp_path):
    (main, child), _ = read(tmp_path / "log", LOGS["copilot-cli"])
    assert (child.parent_id, child.cwd, child.repository) == ("s1", CWD, "acme/shop")
    assert tools(main)[1].child == child.source_id
    assert total(main, child) == Tokens(350 + 9, 50, output=15)


def test_a_call_that_names_no_model_takes_the_one_that_was_chosen(tmp_path):
    events = copilot(
        copilot_event("session.model_change", newModel="auto"),
        copilot_says("A", model=None),
        copilot_event("session.auto_mode_resolved", chosenModel="gpt-5-mini"),
        copilot_says("B", model=None),
    )
    assert [call.model for call in only_run(tmp_path, events).calls] == [None, "gpt-5-mini"]
    [call] = only_run(tmp_path, copilot(copilot_says("A", model=None), copilot_shutdown(9, 5))).calls
    assert (call.model, call.tokens) == ("gpt-5", Tokens(9, output=5))


def test_only_a_message_without_a_source_is_a_persons(tmp_path):
    events = copilot(
        copilot_event("user.message", content="Go", transformedContent="<date>Go"),
        copilot_event("user.message", content="A skill", source="skill-ship"),
        copilot_event("tool.user_requested", toolCallId="t", arguments={"command": "ls"}),
        copilot_event("tool.execution_complete", toolCallId="t", success=True),
    )
    run = only_run(tmp_path, events)
    assert prompts(run) == [(Author.PERSON, "Go"), (Author.HARNESS, "A skill"), (Author.HARNESS, "! ls")]
    assert not tools(run)


def test_failures_refusals_and_interrupts_are_told_apart(tmp_path):
    events = copilot(
        *copilot_tool("a", success=True, result={"content": "no\n<shellId: 7 completed with exit code 1>"}),
        *copilot_tool("b", success=False, error={"message": "No file", "code": "failure"}),
        copilot_event(
            "permission.completed", toolCallId="c", result={"kind": "denied-interactively-by-user"}
        ),
        *copilot_tool("c", success=False, error={"message": "No"}),
        *copilot_tool("d")[:2],
        copilot_event("abort", reason="user_initiated"),
    )
    assert endings(only_run(tmp_path, events)) == [
        (Outcome.ERROR, 1, "no"),
        (Outcome.ERROR, None, "No file"),
        (Outcome.DECLINED, None, "No"),
        (Outcome.DECLINED, None, None),
    ]


def test_a_subagent_of_a_subagent_belongs_to_the_run_that_started_it(tmp_path):
    events = copilot(
        *delegates("t1", "scout"),
        *delegates("t2", "digger", agent="scout"),
        asks("Dig", "digger", source="agent-scout"),
        *delegates("t3", "silent"),
    )
    (main, scout, digger), _ = read(tmp_path / "log", events)
    assert [step.child for step in tools(main) + tools(scout)] == ["s1:scout", "s1:silent", "s1:digger"]
    assert (scout.parent_id, digger.parent_id) == ("s1", "s1:scout")
    assert prompts(digger) == [(Author.AGENT, "Dig")]


@pytest.mark.parametrize(
    ("event", "kinds"),
    [
        (copilot_event("session.truncation", messagesRemovedDuringTruncation=4), [Kind.COMPACTION]),
        (copilot_event("session.truncation", messagesRemovedDuringTruncation=0), []),
        (copilot_event("session.context_cleared", messagesCleared=9), [Kind.COMPACTION]),
        (copilot_event("session.compaction_complete", success=False), []),
    ],
)
def test_only_what_removed_history_is_a_compaction(event, kinds, tmp_path):
    assert [step.kind for step in only_run(tmp_path, copilot(asks(), event)).steps[1:]] == kinds


@pytest.mark.parametrize("order", [1, -1])
def test_a_thought_that_is_logged_twice_is_one_step(order, tmp_path):
    events = [copilot_event("assistant.reasoning", content="Hm"), message("a", "", reasoningText="Hm")]
    run = only_run(tmp_path, copilot(*events[::order]))
    assert [(step.text, step.call) for step in run.steps] == [("Hm", run.calls[0].key)]


@pytest.mark.parametrize(
    ("host", "repository"), [("github.com", "acme/shop"), ("acme.ghe.com", "acme.ghe.com:acme/shop")]
)
def test_a_repository_on_a_companys_own_host_says_so(host, repository, tmp_path):
    events = copilot(asks())
    events[0]["data"]["context"] |= {"hostType": "github", "repositoryHost": host}
    assert only_run(tmp_path, events).repository == repository
