"""What the readers of other sources than Claude Code and Codex tell of a context beside its steps."""

import json

import pytest

from ingest.formats.shared.additions import MOST_ADDITIONS, Unsent, instruction_file
from ingest.trace import Kind, ModelCall
from tests.ingest.formats import agent_logs as logs
from tests.ingest.formats.agent_logs import added, only_run, tools, words
from tests.ingest.formats.benchmark_samples import atif, atif_step, user
from tests.ingest.formats.shared.spans.test_run import run_of
from tests.spans import span

SYSTEM = {"role": "system", "content": words(50)}
TOOL = {"name": "open"}
TASK = f"{words(20)}<pr_description>Mend it.</pr_description>..."
DONE = {"role": "assistant", "content": "Done"}
PREFIX = {"system prompt": 50, "tool definitions": 4}
TEMPLATE = {"prompt template": 29}


def sdk(number, kind, **fields):
    return {"kind": kind, "id": f"e{number}", "timestamp": "2026-03-01T10:00:00", "source": "user", **fields}


def classic(number, action, source, **args):
    return {"id": number, "action": action, "source": source, "args": args}


SAMPLES = {
    "chat": ({"messages": [SYSTEM, user(TASK), DONE], "tools": [TOOL]}, PREFIX | TEMPLATE),
    "request": (
        {"request": {"system": words(50), "tools": [TOOL], "messages": [user("Go")]}, "response": DONE},
        PREFIX,
    ),
    "request that follows a lost one": (
        {"request": {"previous_response_id": "r", "input": "Go"}, "response": DONE},
        {"history": 0},
    ),
    "mini-swe-agent": (
        {"trajectory_format": "mini-swe-agent-1", "messages": [SYSTEM, user(TASK), DONE]},
        {"system prompt": 50} | TEMPLATE,
    ),
    "swe-agent": (
        {"history": [SYSTEM, user(TASK), DONE, user("ok")], "trajectory": [{"action": "ls"}], "info": {}},
        {"system prompt": 50} | TEMPLATE,
    ),
    "atif": (
        atif(
            atif_step("system", words(50)),
            atif_step("user", words(30), is_copied_context=True),
            atif_step("user", TASK),
            atif_step("agent", "Done"),
            agent={"name": "terminus", "tool_definitions": [TOOL]},
        ),
        PREFIX | TEMPLATE | {"history": 30},
    ),
    "openhands sdk": (
        [
            sdk(0, "SystemPromptEvent", system_prompt={"text": words(50)}, tools=[TOOL]),
            sdk(1, "MessageEvent", llm_message=user("Go"), extended_content=[{"text": words(6)}]),
            sdk(2, "MessageEvent", llm_message=DONE),
        ],
        PREFIX | {"skills": 6},
    ),
    "openhands classic": (
        [
            classic(0, "system", "agent", content=words(50), tools=[TOOL]),
            classic(1, "message", "user", content=TASK),
            {"observation": "recall", "content": "", "extras": {"repo_instructions": words(8)}},
            classic(3, "message", "agent", content="Done"),
        ],
        PREFIX | TEMPLATE | {"other instructions": 8},
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_trajectorys_first_call_has_its_system_prompt_tools_and_template(name, tmp_path):
    record, expected = SAMPLES[name]
    assert added(only_run(tmp_path, [record])) == [expected]


def test_a_later_system_message_is_a_reminder_unless_it_is_the_system_prompt_again(tmp_path):
    messages = [SYSTEM, user("Go"), DONE, SYSTEM, SYSTEM | {"content": words(3)}, DONE]
    assert added(only_run(tmp_path, [{"messages": messages}])) == [{"system prompt": 50}, {"reminders": 3}]


def test_a_hosted_mcp_call_names_its_server(tmp_path):
    call = {"type": "mcp_call", "name": "ask", "server_label": "wiki", "arguments": "{}", "output": "ok"}
    assert [step.server for step in tools(only_run(tmp_path, [{"messages": [user("Go"), call]}]))] == ["wiki"]


@pytest.mark.parametrize(
    "attributes",
    [
        {
            "gen_ai.system_instructions": json.dumps([{"type": "text", "content": words(50)}]),
            "gen_ai.tool.definitions": json.dumps([TOOL]),
        },
        {
            "llm.input_messages.0.message.role": "system",
            "llm.input_messages.0.message.content": words(50),
            "llm.input_messages.1.message.role": "user",
            "llm.input_messages.1.message.content": "Go",
            "llm.tools.0.tool.json_schema": json.dumps(TOOL),
        },
        {"input.value": json.dumps({"messages": [SYSTEM, user("Go")], "tools": [TOOL]})},
    ],
)
def test_spans_that_repeat_their_instructions_add_them_once(attributes):
    model = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-5"} | attributes
    assert added(run_of(span(1, 0, 0, 1, model), span(2, 0, 5, 6, model))) == [PREFIX, {}]


def test_copilot_tells_its_instructions_branches_servers_and_roles(tmp_path):
    event = logs.copilot_event
    asks, starts, ends = logs.copilot_tool("t", success=True)
    starts["data"]["mcpServerName"] = "github"
    records = logs.copilot(
        event("system.message", content=words(50)),
        event("user.message", content="Tidy", transformedContent=f"{words(5)}Tidy"),
        *(asks, starts, ends),
        event("skill.invoked", content=words(9)),
        event("session.context_changed", branch="cart"),
        logs.copilot_says("Done"),
        event("skill.invoked", content=words(9)),
        event("user.message", content=words(9), source="skill-ship"),
        logs.copilot_says("Shipped"),
        event("subagent.started", "a1", toolCallId="t", agentName="explore"),
        event("assistant.message", "a1", content="Looked"),
    )
    (run, child), _ = logs.read(tmp_path / "events.jsonl", records)
    assert added(run) == [{"system prompt": 50, "reminders": 5}, {"skills": 9}, {}]
    assert [call.branch for call in run.calls] == [None, "cart", None]
    assert (tools(run)[0].server, run.role, child.role) == ("github", None, "explore")


def test_gemini_tells_what_surrounds_a_prompt_and_a_tools_server(tmp_path):
    sent = f"<hook_context>abc</hook_context>Tidy--- Content from referenced files ---{words(40)}"
    tool = logs.gemini_tool("t", name="mcp_my_db_ask", output="ok") | {
        "displayName": "ask (my_db MCP Server)"
    }
    run = only_run(tmp_path, logs.gemini(logs.gemini_user("u", sent), logs.gemini_says("g", "", tool)))
    assert (added(run), tools(run)[0].server) == ([{"hooks": 8, "attached files": 40}], "my_db")


def test_pi_tells_its_system_prompt_as_patched_and_the_results_that_it_clears(tmp_path):
    asks, result = logs.pi_tool("t", "ok")
    records = logs.pi(
        logs.pi_message(
            "system", "", sections={"preamble": words(50), "skills": words(5)}, toolsAdded=[TOOL]
        ),
        *(asks, result | {"id": "r"}),
        logs.pi_message("system", "", sections={"skills": words(8)}),
        {"type": "context_edit", "targetId": "r", "replacement": None},
        logs.pi_says({"type": "text", "text": "Done"}),
    )
    run = only_run(tmp_path, records)
    assert added(run) == [PREFIX | {"skill listing": 5}, {"skill listing": 3}]
    assert [step.cleared for step in run.steps if step.kind is Kind.COMPACTION] == [[tools(run)[0].key]]


def test_opencode_tells_attached_files_and_a_subagents_role(tmp_path):
    text, attached = logs.opencode_text, f"Called the Read tool with the following input: \n{words(28)}"
    asks = logs.opencode_user(text("Tidy"), text(attached, synthetic=True))
    run = only_run(tmp_path, [logs.opencode(asks, logs.opencode_says(agent="explore"), parentID="ses_0")])
    assert (added(run), run.role) == ([{"attached files": 40}], "explore")


def test_very_many_instruction_files_are_joined_and_keep_their_size():
    unsent, call = Unsent(), ModelCall("c")
    for number in range(500):
        unsent.add(instruction_file(f"/home/ann/rules/{number}.md"), words(2))
    unsent.give(call)
    assert len(call.added) <= MOST_ADDITIONS
    assert sum(each.tokens for each in call.added) == 1000
