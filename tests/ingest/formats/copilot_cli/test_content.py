import base64

import pytest

from ingest.trace import Author, Outcome
from ingest.trace.images import UNKNOWN_IMAGE, image_mark
from tests.ingest.formats.agent_logs import copilot, copilot_event, copilot_tool, endings, only_run, prompts
from tests.ingest.formats.copilot_cli.events import asks

PICTURE = base64.b64encode(b"a picture of a shop's front door").decode()


def stop_hook(decision):
    return copilot_event("hook.end", hookType="agentStop", output={"decision": decision, "reason": "Push it"})


@pytest.mark.parametrize(
    ("events", "author"),
    [
        ([asks("Push it", source="user")], Author.PERSON),
        ([asks("Push it", agentMode="autopilot")], Author.PERSON),
        ([asks("Push it", isAutopilotContinuation=True)], Author.HARNESS),
        ([asks("", transformedContent="<current_datetime>Noon</current_datetime>\nPush it")], Author.HARNESS),
        ([asks("Push it", source="schedule-2")], Author.HARNESS),
        ([copilot_event("system.notification", content="Push it")], Author.HARNESS),
        ([asks("Push it", messageId="m")] * 2, Author.HARNESS),
        ([stop_hook("allow"), asks("Push it")], Author.PERSON),
        ([stop_hook("block"), asks("Push it"), asks("Push it")], Author.PERSON),
        ([stop_hook("block"), asks("Wait"), asks("Push it")], Author.PERSON),
    ],
)
def test_a_forced_turn_is_the_harnesss(events, author, tmp_path):
    assert prompts(only_run(tmp_path, copilot(*events)))[-1] == (author, "Push it")


def test_a_stop_hooks_reason_is_headed_as_one(tmp_path):
    run = only_run(tmp_path, copilot(stop_hook("block"), asks("Push it")))
    assert prompts(run) == [(Author.HARNESS, "Stop hook feedback:\nPush it")]


@pytest.mark.parametrize(
    ("part", "mark"),
    [
        ({"mimeType": "image/png", "data": PICTURE}, image_mark(PICTURE)),
        ({"assetId": "door"}, image_mark(PICTURE)),
        ({"type": "image", "omittedReason": "too_large"}, UNKNOWN_IMAGE),
        ({"mimeType": "text/plain", "data": PICTURE}, ""),
    ],
)
def test_an_image_leaves_its_mark_in_a_prompt_and_in_a_result(part, mark, tmp_path):
    events = copilot(
        copilot_event("session.binary_asset", assetId="door", type="image", data=PICTURE),
        asks("See", attachments=[part]),
        *copilot_tool(
            "t", "view", result={"content": "See", "binaryResultsForLlm": [part], "contents": [part]}
        ),
    )
    run = only_run(tmp_path, events)
    assert run.steps[0].text == run.steps[1].result == f"See\n{mark}".strip()


@pytest.mark.parametrize(
    "ending",
    [
        {"result": {"content": "no"}, "shellExecution": {"exitCode": 3}},
        {"result": {"content": "no", "contents": [{"type": "shell_exit", "exitCode": 3}]}},
    ],
)
def test_an_exit_code_that_the_text_lacks_is_read_from_its_field(ending, tmp_path):
    events = copilot(*copilot_tool("t", success=True, **ending))
    assert endings(only_run(tmp_path, events)) == [(Outcome.ERROR, 3, "no")]
