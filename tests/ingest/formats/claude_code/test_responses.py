import pytest

from ingest.trace import Tokens
from insights.accounts.access import LOCAL
from insights.queries.figures import totals
from insights.queries.filters import Filter
from tests.builder import START
from tests.ingest.formats.agent_logs import (
    claude,
    claude_result,
    claude_says,
    claude_user,
    only_run,
    read,
    tools,
)
from tests.logs import iso
from tests.stored import put

USES = {"type": "tool_use", "id": "call_0", "name": "Bash", "input": {"command": "ls"}}


def relayed(message_id, sizes, session="s1", hour=0, ids=False):
    """A response of two lines for each size of input. All have one id, and one id for their tool calls."""
    records = [claude_user("List the files")]
    for n, size in enumerate(sizes):
        usage = {"input_tokens": size, "cache_read_input_tokens": 0}
        about = {"usage": usage, "requestId": f"{session}-{n}" if ids else None}
        lines = claude_says(message_id, "Looking", **about), claude_says(message_id, USES, 9, **about)
        lines[1]["message"]["stop_reason"] = "tool_use"
        records += [*lines, claude_result("call_0", f"file-{n}")]
    return [
        each | {"uuid": f"{session}-{n}", "parentUuid": None, "timestamp": iso(START + 3600 * hour + n)}
        for n, each in enumerate(claude(*records, sessionId=session))
    ]


@pytest.mark.parametrize("sizes", [(100, 200, 300), (100, 100, 100), (0, 0, 0)])
@pytest.mark.parametrize("ids", [True, False])
def test_responses_that_a_relay_gave_one_id_stay_apart(tmp_path, sizes, ids):
    run = only_run(tmp_path, relayed("chatcmpl-7", sizes, ids=ids))
    assert [call.tokens for call in run.calls] == [Tokens(size, output=9) for size in sizes]
    assert [step.result for step in tools(run)] == ["file-0", "file-1", "file-2"]
    assert only_run(tmp_path, relayed("chatcmpl-7", sizes[:1], ids=ids)).calls == run.calls[:1]


@pytest.mark.parametrize(("message_id", "first"), [("proxy", 100), ("msg_01" + "a" * 22, 150)])
def test_sessions_that_share_a_relays_id_are_no_copies_but_a_fork_still_is(db, tmp_path, message_id, first):
    one, other = relayed(message_id, (100, 200)), relayed(message_id, (first, 400), "s2", hour=5)
    for n, records in enumerate([one, other, [each | {"sessionId": "fork"} for each in one]]):
        put(*read(tmp_path / f"{n}.jsonl", records)[0])
    summed = totals(Filter(), LOCAL)
    assert (summed["model_calls"], summed["tokens"]["input"]) == (4, 700 + first)


def test_a_gateway_that_counts_only_on_a_responses_last_line_makes_one_call(tmp_path):
    nothing = {"input_tokens": 0, "cache_read_input_tokens": 0}
    run = only_run(tmp_path, claude(claude_says("m1", "So", 0, usage=nothing), claude_says("m1", USES)))
    assert [call.tokens for call in run.calls] == [Tokens(3, 100, output=5)]


def test_a_compaction_under_iterations_is_a_call_beside_the_conversation(tmp_path):
    parts = [{"type": "compaction", "input_tokens": 900, "output_tokens": 40}, {"type": "message"}]
    lines = [claude_says("m1", text, usage={"iterations": parts}) for text in ("So", "Done")]
    calls = only_run(tmp_path, claude(*lines)).calls
    assert [(call.tokens.total, call.aside) for call in calls] == [(108, False), (940, True)]


def test_the_log_of_side_calls_gives_their_usage_and_no_prompts(tmp_path):
    def side(**attachment):
        return {"type": "attachment", "attachment": {"type": "model_call", **attachment}}

    came = side(came={"requestId": "req_1", "usage": {"input_tokens": 70, "output_tokens": 7}})
    lines = side(sent={"model": "claude-haiku-4-5"}), claude_user("Sum it up"), came
    run = only_run(tmp_path, claude(*lines, isSidechain=True, agentId="model-calls"))
    assert (run.parent_id, run.steps) == ("s1", [])
    assert [(c.model, c.tokens, c.aside) for c in run.calls] == [
        ("claude-haiku-4-5", Tokens(70, output=7), True)
    ]
