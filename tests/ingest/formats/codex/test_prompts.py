import pytest

from ingest.trace import Author
from ingest.trace.images import image_mark
from tests.ingest.formats.agent_logs import (
    codex,
    codex_event,
    codex_line,
    codex_message,
    codex_tool,
    codex_turn,
    only_run,
    prompts,
    tools,
)

REPLY = codex_message("assistant", "Done")


def context(source, text):
    return f'<codex_internal_context source="{source}">\n{text}\n</codex_internal_context>'


def sent(**content):
    return codex_line("response_item", type="agent_message", author="/root", content=[content])


def unasked(text):
    return codex_line("response_item", type="function_call_output", name="note", output=text)


@pytest.fixture
def after_a_turn(tmp_path):
    return lambda *records: prompts(
        only_run(tmp_path, codex(*codex_turn(110, "Go"), REPLY, *records, REPLY))
    )[1:]


def test_a_hooks_words_are_the_harnesss_and_lose_their_id(after_a_turn):
    hook = codex_message("user", '<hook_prompt hook_run_id="stop:1">Lint &amp; test</hook_prompt>')
    assert after_a_turn(hook, REPLY, hook) == [(Author.HARNESS, "Lint & test")] * 2


def test_a_goal_is_a_persons_prompt_and_its_continuations_are_not(after_a_turn):
    goal, onward = context("user_goal", r'User set the goal: "Ship \"v2\""'), context("goal", "Keep going")
    assert after_a_turn(codex_message("user", goal), codex_message("user", onward)) == [
        (Author.PERSON, 'Ship "v2"'),
        (Author.HARNESS, onward),
    ]


def test_a_notice_that_an_event_repeats_is_one_prompt(after_a_turn):
    beat = "<heartbeat>Look at the build</heartbeat>"
    assert after_a_turn(*codex_turn(120, beat)) == [(Author.HARNESS, beat)]


def test_an_output_that_no_call_asked_for_is_context_or_a_forced_turn(after_a_turn):
    beat = "<heartbeat>Look at the build</heartbeat>"
    assert after_a_turn(unasked("Ship it"), unasked(beat)) == [(Author.HARNESS, beat)]


def test_each_task_from_another_agent_is_a_prompt_and_its_answer_is_a_notice(after_a_turn):
    task, answer = (
        sent(text=f"Message Type: {kind}\nTask name: /root/a\nSender: /root\nPayload:\n{text}")
        for kind, text in [("NEW_TASK", "Lint"), ("FINAL_ANSWER", "Clean")]
    )
    assert after_a_turn(task, REPLY, task, answer) == [
        *[(Author.AGENT, "Lint")] * 2,
        (Author.HARNESS, "Clean"),
    ]


def test_a_message_in_two_kinds_of_record_is_one_prompt(after_a_turn):
    record = codex_line("inter_agent_communication", author="/root", content="Lint")
    assert after_a_turn(record, sent(text="Lint")) == [(Author.AGENT, "Lint")]


def test_encrypted_messages_are_not_kept_but_can_be_compared(tmp_path):
    one, other = ("gAAAA" + letter * 80 for letter in "xy")
    spawn = codex_tool("t", "spawn_agent", {"message": one}, "{}")
    run = only_run(tmp_path, codex(*spawn, sent(encrypted_content=one), sent(encrypted_content=other)))
    (_, first), (_, second) = prompts(run)
    assert tools(run)[0].arguments["message"] == first != second
    assert "gAAAA" not in repr(run)


def test_an_image_leaves_a_mark_in_a_prompt_and_in_a_result(tmp_path):
    address = "data:image/png;base64," + "QUJD" * 20
    image = {"type": "input_image", "image_url": address}
    records = codex(
        codex_line("response_item", type="message", role="user", content=[{"text": "See"}, image]),
        codex_event("user_message", message="See", local_images=["a.png"]),
        *codex_tool("t", "view_image", {"path": "a.png"}, [image]),
    )
    prompt, look = only_run(tmp_path, records).steps
    assert (prompt.text, look.result) == (f"See\n{image_mark(address)}", image_mark(address))


@pytest.mark.parametrize("told_by", [["error"], ["task_complete"], ["error", "task_complete"]])
def test_the_error_that_ends_a_turn_is_one_notice(after_a_turn, told_by):
    error = {"message": "The stream closed early."}
    events = {
        "error": codex_event("error", **error),
        "task_complete": codex_event("task_complete", error=error),
    }
    assert after_a_turn(*map(events.get, told_by)) == [(Author.HARNESS, error["message"])]
