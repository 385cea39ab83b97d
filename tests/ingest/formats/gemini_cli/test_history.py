import pytest

from ingest.store.merge import merge
from ingest.trace import Author, Kind, Tokens
from tests.ingest.formats.agent_logs import (
    endings,
    gemini,
    gemini_says,
    gemini_tool,
    gemini_user,
    only_run,
    prompts,
)

CONTEXT = "<session_context>Monday</session_context>"
SUMMARY = "<state_snapshot>So far</state_snapshot>"
TALK = gemini_user("env", CONTEXT), gemini_user("u", "Go"), gemini_says("g", "Done")
LATER = gemini_user("u9", "Next"), gemini_says("g9", "Done too")
TURN = [Kind.PROMPT, Kind.REPLY]


def copied(key, text):
    return {"id": key, "type": "gemini", "content": [{"text": text}]}


def patch(**fields):
    return {"$patch": fields}


def kinds(run):
    return [step.kind for step in run.steps]


COPIES = gemini_user("u2", "Go"), copied("g2", "Done")
COMPRESSIONS = {
    "a summary": (gemini_user("s", SUMMARY), copied("a", "Noted"), *COPIES, patch(removeIds=["u", "g"])),
    "a summary in other words": (
        gemini_user("s", "In short: done"),
        copied("a", "Noted"),
        *COPIES,
        patch(removeIds=["u", "g"]),
    ),
    "a shortened copy": (gemini_user("env2", CONTEXT), *COPIES, patch(removeIds=["env", "u", "g"])),
    "a copy with a summary": (
        gemini_user("env2", CONTEXT),
        gemini_user("s", SUMMARY),
        *COPIES,
        patch(removeIds=["env", "u", "g"]),
    ),
    "a summary in place": (patch(updates=[{"id": "u", "content": [{"text": SUMMARY}]}], removeIds=["g"]),),
    "a removal": (patch(removeIds=["u", "g"]),),
}


@pytest.mark.parametrize("form", COMPRESSIONS)
def test_a_compression_is_one_compaction_and_its_copies_are_no_steps_or_calls(form, tmp_path):
    records = gemini(*TALK, *COMPRESSIONS[form], *LATER)
    whole = only_run(tmp_path, records)
    assert kinds(whole) == [*TURN, Kind.COMPACTION, *TURN]
    assert prompts(whole) == [(Author.PERSON, "Go"), (Author.PERSON, "Next")]
    assert [(call.key, call.tokens.total) for call in whole.calls] == [("g", 114), ("g9", 114)]
    for length in range(3, len(records)):
        assert merge(only_run(tmp_path, records[:length]), whole) == whole


def test_each_compression_of_the_same_history_is_a_step(tmp_path):
    again = gemini_user("s3", SUMMARY), copied("g3", "Done"), patch(removeIds=["s", "a", "u2", "g2"])
    run = only_run(tmp_path, gemini(*TALK, *COMPRESSIONS["a summary"], *again))
    assert kinds(run) == [*TURN, Kind.COMPACTION, Kind.COMPACTION]


@pytest.mark.parametrize(
    "changes",
    [
        [patch(updates=[{"id": "g", "content": [{"text": "Reworded"}]}])],
        [patch(id="u", content=[{"text": "Reworded"}])],
        [patch(orderIds=["env", "g", "u"], removeIds=["unknown", 7])],
        [{"id": "i", "type": "info", "content": "Updated"}, patch(removeIds=["i"])],
        [copied("f", "[The previous response was interrupted before it completed.]"), {"$rewindTo": "f"}],
        [copied("f", "Some new filler")],
    ],
)
def test_a_change_that_drops_no_response_adds_nothing(changes, tmp_path):
    run = only_run(tmp_path, gemini(*TALK, *changes, *LATER))
    assert [step.text for step in run.steps] == ["Go", "Done", "Next", "Done too"]
    assert len(run.calls) == 2


def test_taking_back_a_failed_prompt_or_a_refused_call_is_no_compaction(tmp_path):
    refused = gemini_says("g3", "", gemini_tool("t", "cancelled"))
    changes = (
        gemini_user("u2", "Try"),
        {"$rewindTo": "u2"},
        gemini_user("u3", "Or"),
        refused,
        {"$rewindTo": "g3"},
    )
    run = only_run(tmp_path, gemini(*TALK, *changes))
    assert kinds(run) == [*TURN, Kind.PROMPT, Kind.PROMPT, Kind.TOOL]


def test_a_rewind_follows_the_order_that_a_patch_gave(tmp_path):
    run = only_run(tmp_path, gemini(*TALK, patch(orderIds=["u", "g", "env"]), {"$rewindTo": "env"}))
    assert kinds(run) == TURN


def test_a_patch_gives_a_missing_result_and_shortens_none(tmp_path):
    calls = gemini_tool("a", name="glob", output="long"), gemini_tool("b", name="glob")
    turn = [*gemini_tool("a", output="masked")["result"], *gemini_tool("b", output="late")["result"]]
    update = {"id": "g", "toolCalls": [{"id": "a", "result": turn}, {"id": "b", "result": turn}]}
    run = only_run(tmp_path, gemini(gemini_says("g", "", *calls), patch(updates=[update])))
    assert [result for _, _, result in endings(run)] == ["long", "late"]


def test_an_empty_response_is_paid_for_at_the_latest_model_and_a_resume_may_drop_it(tmp_path):
    empty = {"id": "e", "type": "gemini", "content": [], "tokens": {"input": 50}}
    run = only_run(tmp_path, gemini(*TALK, empty, patch(removeIds=["e"])))
    assert (run.calls[1].model, run.calls[1].tokens, kinds(run)) == ("gemini-2.5-pro", Tokens(50), TURN)


def test_usage_that_lands_on_a_copy_counts_without_its_text(tmp_path):
    paid = copied("g2", "Done") | {"tokens": {"input": 50}}
    run = only_run(tmp_path, gemini(*TALK, *COMPRESSIONS["a summary"], paid))
    assert (run.calls[1].tokens, kinds(run)) == (Tokens(50), [*TURN, Kind.COMPACTION])
