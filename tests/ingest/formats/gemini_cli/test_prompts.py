import pytest

from ingest.trace import Author
from tests.ingest.formats.agent_logs import gemini, gemini_says, gemini_tool, gemini_user, only_run, prompts

TALK = gemini_user("u", "Go"), gemini_says("g", "Done")
RESULT = gemini_tool("t", output="ok")["result"]
NUDGE = "[System: You said nothing.]"


def notice(kind, text):
    return {"id": "n", "type": kind, "content": text}


@pytest.mark.parametrize(
    ("before", "text", "display", "author"),
    [
        ([], "Please continue.", None, Author.HARNESS),
        ([], "Please continue.", "Go", Author.HARNESS),
        ([notice("info", "Request cancelled.")], "Please continue.", None, Author.PERSON),
        ([], "Please continue with the tests.", None, Author.PERSON),
        ([], NUDGE, None, Author.HARNESS),
        ([notice("warning", "Agent execution blocked: No secrets")], "Lint first", None, Author.PERSON),
        ([], "Go", None, Author.PERSON),
        ([gemini_user("v", "Again"), notice("error", "Overloaded")], "Again", None, Author.HARNESS),
        ([gemini_user("v", "Again"), notice("info", "Request cancelled.")], "Again", None, Author.PERSON),
    ],
)
def test_a_forced_turn_is_the_harnesss_in_its_own_words(before, text, display, author, tmp_path):
    records = gemini(*TALK, *before, gemini_user("w", text, displayContent=display))
    assert prompts(only_run(tmp_path, records))[-1] == (author, text)


@pytest.mark.parametrize(
    ("before", "display"),
    [([], "Go"), ([], RESULT), ([notice("warning", "Agent execution blocked: Lint first")], None)],
)
def test_a_stop_hooks_reason_is_headed_as_one(before, display, tmp_path):
    records = gemini(*TALK, *before, gemini_user("w", "Lint first", displayContent=display))
    assert prompts(only_run(tmp_path, records))[-1] == (Author.HARNESS, "Stop hook feedback:\nLint first")


def test_a_command_that_is_run_twice_is_a_persons_both_times(tmp_path):
    expanded = "Review the following changes for faults, one by one: "
    first, second = (gemini_user(key, expanded + key, displayContent="/review") for key in "ab")
    run = only_run(tmp_path, gemini(first, gemini_says("g", "Fine"), second))
    assert prompts(run) == [(Author.PERSON, "/review")] * 2


def test_an_empty_prompt_that_the_harness_fills_is_a_forced_turn(tmp_path):
    filled = {"$patch": {"updates": [{"id": "e", "content": [{"text": "Please continue."}]}]}}
    run = only_run(tmp_path, gemini(*TALK, gemini_user("e", ""), filled))
    assert prompts(run)[1:] == [(Author.HARNESS, "Please continue.")]


def test_a_hint_beside_tool_results_is_a_persons_and_the_editors_state_is_no_turn(tmp_path):
    hint = {"text": "User steering update:\n<user_input>\nSkip docs\n</user_input>\nPlan anew."}
    records = gemini(
        gemini_user("e", "Here is the user's editor context: {}"),
        *TALK,
        {"id": "h", "type": "user", "content": [hint, *RESULT]},
    )
    assert prompts(only_run(tmp_path, records)) == [(Author.PERSON, "Go"), (Author.PERSON, "Skip docs")]


def test_a_subagents_last_warning_is_not_its_parents(tmp_path):
    warning = gemini_user("w", "Time is up. You have one final chance to complete the task.")
    run = only_run(tmp_path, gemini(*TALK, warning, kind="subagent"))
    assert [author for author, _ in prompts(run)] == [Author.AGENT, Author.HARNESS]
