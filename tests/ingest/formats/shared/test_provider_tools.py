from collections import Counter

import pytest

from ingest.formats.chat.request_log import gist
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.messages import add_messages
from ingest.trace import Outcome, Run
from ingest.trace.images import image_mark
from tests.ingest.formats.benchmark_samples import outline, picture


def run_of(*messages):
    talk = Conversation(Run("chat", "r"), Counter())
    add_messages(talk, messages)
    assert not talk.notes
    return talk.run


def ending(*messages):
    (step,) = run_of(*messages).steps
    return step.result, step.outcome, step.exit_code


@pytest.mark.parametrize(
    ("item", "arguments"),
    [
        ({"type": "apply_patch_call", "operation": {"path": "a.py"}}, {"path": "a.py"}),
        ({"type": "computer_call", "action": None, "actions": [{"type": "wait"}]}, [{"type": "wait"}]),
        ({"type": "computer_call", "action": {"type": "wait"}, "actions": None}, {"type": "wait"}),
        ({"type": "file_search_call", "queries": ["gates"]}, {"queries": ["gates"]}),
        ({"type": "program", "code": "go()", "fingerprint": "f"}, {"code": "go()"}),
    ],
)
def test_a_call_s_arguments_are_found_where_its_type_keeps_them(item, arguments):
    assert run_of(item).steps[0].arguments == arguments


def test_those_arguments_change_no_stored_run_s_id():
    assert gist([{"type": "apply_patch_call", "operation": {"path": "a.py"}}]) == [("", "apply_patch", None)]


@pytest.mark.parametrize(
    ("fields", "result", "outcome"),
    [
        ({"type": "mcp_call", "output": "Open.", "error": None}, "Open.", Outcome.OK),
        ({"type": "mcp_call", "error": {"type": "http_error", "message": "Gone"}}, "Gone", Outcome.ERROR),
        ({"type": "code_interpreter_call", "outputs": [{"type": "logs", "logs": "42"}]}, "42", Outcome.OK),
        ({"type": "image_generation_call", "result": picture(1)}, image_mark(picture(1)), Outcome.OK),
        ({"type": "web_search_call", "status": "failed"}, "", Outcome.ERROR),
        ({"type": "web_search_call", "status": "completed"}, None, Outcome.UNKNOWN),
    ],
)
def test_a_hosted_call_may_hold_its_result(fields, result, outcome):
    assert ending({"id": "a", **fields}) == (result, outcome, None)


@pytest.mark.parametrize(
    ("outcomes", "outcome", "code"),
    [
        ([{"exit_code": 0}, {"exit_code": 0}], Outcome.OK, 0),
        ([{"exit_code": 2}, {"exit_code": 0}], Outcome.ERROR, 2),
        ([{"exit_code": 0}, {"type": "timeout"}], Outcome.ERROR, None),
    ],
)
def test_a_shell_call_fails_if_one_of_its_commands_does(outcomes, outcome, code):
    output = [{"stdout": f"line {n}", "stderr": "", "outcome": each} for n, each in enumerate(outcomes)]
    call = {"type": "shell_call", "call_id": "a", "action": {"commands": ["make", "ls"]}}
    result = {"type": "shell_call_output", "call_id": "a", "output": output}
    assert ending(call, result) == ("line 0\nline 1", outcome, code)


def test_a_patch_that_failed_is_an_error():
    result = {"type": "apply_patch_call_output", "call_id": "a", "status": "failed", "output": "No match"}
    assert ending({"type": "apply_patch_call", "call_id": "a"}, result) == ("No match", Outcome.ERROR, None)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            {"type": "bash_code_execution_tool_result_error", "error_code": "unavailable"},
            ("unavailable", None),
        ),
        ({"type": "bash_code_execution_result", "stderr": "no rule", "return_code": 2}, ("no rule", 2)),
    ],
)
def test_anthropic_s_hosted_tools_can_fail(content, expected):
    use = {"type": "server_tool_use", "id": "a", "name": "bash_code_execution", "input": {}}
    result = {"type": "bash_code_execution_tool_result", "tool_use_id": "a", "content": content}
    text, outcome, code = ending({"role": "assistant", "content": [use, result]})
    assert ((text, code), outcome) == (expected, Outcome.ERROR)


def test_settings_and_hosted_results_do_not_end_a_response():
    run = run_of(
        {"type": "additional_tools", "role": "assistant", "tools": []},
        {"type": "tool_search_call", "execution": "server", "arguments": {"query": "gate"}},
        {"type": "tool_search_output", "execution": "server", "tools": [{"name": "open_gate"}]},
        {"type": "mcp_list_tools", "tools": []},
        {"type": "message", "role": "assistant", "content": "Done."},
    )
    assert (outline(run), len(run.calls)) == (["tool_search", "reply"], 1)
    assert "open_gate" in run.steps[0].result
