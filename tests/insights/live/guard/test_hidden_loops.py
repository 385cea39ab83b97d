"""Loops that only show in a series of calls, as Claude Code's hook events tell them."""

import json

import pytest

from tests.insights.live.guard.agents import Agent, told
from tests.insights.live.guard.test_rounds import stop

OUTPUT = "/tmp/agent/shop/tasks/w4.output"


def page(n, text="The lift is out"):
    return "mcp__pager__page", {"body": text}, [{"type": "text", "text": json.dumps({"page_ref": 310 + n})}]


def look(n, text="linking"):
    return "Read", {"file_path": OUTPUT}, {"type": "text", "file": {"filePath": OUTPUT, "content": text}}


def lost(n, error="The tunnel is closed"):
    return f"mcp__crm__{'abc'[n % 3]}", {"record": n}, {"isError": True, "content": error}


def answers(folder, call):
    agent = Agent("claude-code", folder)
    return [
        agent.run("", tool_name=tool, tool_input=given, tool_response=response)
        for tool, given, response in map(call, range(6))
    ]


@pytest.mark.parametrize(
    ("call", "words"),
    [(page, "but for an id"), (look, "Wait for the notice"), (lost, "tool after tool")],
)
def test_the_hook_names_the_loop(tmp_path, call, words):
    assert words in told(answers(tmp_path, call)[-1])


@pytest.mark.parametrize("call", [page, look, lost])
def test_it_is_silent_when_each_call_sends_or_is_told_something_else(tmp_path, call):
    texts = ["jammed door", "flat tyre", "cold room", "wet floor", "dim lamp", "loud fan"]
    assert answers(tmp_path, lambda n: call(n, texts[n])) == [None] * 6


@pytest.mark.parametrize(("files", "trips"), [("abcde", False), ("aaaaa", True)])
def test_a_forced_turn_may_read_the_plan_again_if_it_then_finds_something_new(tmp_path, files, trips):
    agent, replies = Agent("claude-code", tmp_path), []
    for n, name in enumerate(files):
        replies += [agent.run("cat PLAN.md", "Survey."), agent.run(f"cat {name}.go", f"package {name * 3}")]
        stop(agent, f"That was {name}.", forced=n > 0)
    assert any(replies) is trips
