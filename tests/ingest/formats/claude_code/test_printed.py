from itertools import permutations

import pytest

from ingest.store.merge import merge
from ingest.trace import Tokens
from tests.ingest.formats.agent_logs import claude, claude_says, claude_user, claude_uses, only_run, read

SONNET, HAIKU = "claude-sonnet-4-5", "claude-haiku-4-5"


def printed(*records):
    lines = ({"type": "system", "subtype": "init"}, *({"parent_tool_use_id": None} | r for r in records))
    return [{"session_id": "s1", "uuid": f"p{n}", **line} for n, line in enumerate(lines)]


def sums(calls, output, **more):
    return {"inputTokens": 3 * calls, "cacheReadInputTokens": 100 * calls, "outputTokens": output, **more}


def result(output, by_model, **fields):
    return {"type": "result", "usage": {"output_tokens": output}, "modelUsage": by_model, **fields}


def outputs(run):
    return [call.tokens.output for call in run.calls]


def test_a_turns_output_is_shared_by_what_each_call_wrote_and_later_turns_add_only_their_own(tmp_path):
    first = (
        claude_says("m1", "Hi", 1),
        claude_says("m2", "word " * 200, 1),
        result(900, {SONNET: sums(2, 900)}),
    )
    second = claude_says("m3", "Done", 1), result(50, {SONNET: sums(3, 950, webSearchRequests=2)})
    run = only_run(tmp_path, printed(*first, *second))
    short, long, last = outputs(run)
    assert (short + long, last, [call.searches for call in run.calls]) == (900, 50, [0, 0, 2])
    assert 10 * short < long
    assert all(call.estimated for call in run.calls)


def test_calls_that_were_never_printed_are_summed_by_model(tmp_path):
    by_model = {f"{SONNET}[1m]": sums(1, 80), HAIKU: {"inputTokens": 500, "outputTokens": 20}}
    run = only_run(tmp_path, printed(claude_says("m1", "Hi", 1), result(80, by_model)))
    assert [(call.model, call.tokens, call.aside) for call in run.calls] == [
        (SONNET, Tokens(3, 100, output=80), False),
        (HAIKU, Tokens(500, output=20), True),
    ]


def test_a_subagent_has_the_id_of_its_transcript_and_the_output_that_its_parent_lacks(tmp_path):
    own = claude_says("m2", "Found", 1, parent_tool_use_id="t1", agent_id="a1")
    lines = printed(claude_uses("m1", "t1", "Agent"), own, result(30, {SONNET: sums(2, 100)}))
    (main, subagent, former), _ = read(tmp_path / "out.jsonl", lines)
    assert (outputs(main), outputs(subagent)) == ([30], [70])
    assert (main.steps[0].child, subagent.source_id) == ("s1:a1", "s1:a1")
    assert (former.source_id, former.withdrawn) == ("s1:t1", True)


@pytest.mark.parametrize("own", [{}, {"model_usage_since_last_result": {SONNET: sums(1, 40)}}])
def test_a_resumed_sessions_past_is_not_counted_again(tmp_path, own):
    lines = claude_says("m9", "Hi", 1), result(40, {SONNET: sums(9, 999), HAIKU: sums(1, 9)}, **own)
    [run], notes = read(tmp_path / "out.jsonl", printed(*lines))
    assert ([call.tokens for call in run.calls], len(notes)) == ([Tokens(3, 100, output=40)], 0 if own else 1)


@pytest.mark.parametrize(("tool", "unprinted"), [("Agent", 5000), ("Bash", 20)])
def test_unprinted_calls_on_the_main_model_are_not_taken_for_a_past(tmp_path, tool, unprinted):
    by_model = {SONNET: sums(1, 90) | {"inputTokens": 3 + unprinted}}
    run = only_run(tmp_path, printed(claude_uses("m1", "t1", tool), result(40, by_model)))
    assert [call.tokens for call in run.calls] == [Tokens(3, 100, output=40), Tokens(unprinted, output=50)]


def test_sums_begin_again_after_a_clear_and_a_crashs_zeros_change_nothing(tmp_path):
    first = claude_says("m1", "Hi", 1), result(500, {SONNET: sums(1, 500)})
    cleared = claude_says("m2", "Hi", 1), result(40, {SONNET: sums(1, 40), HAIKU: sums(1, 7)})
    crashed = claude_says("m3", "Hi", 2), result(0, {SONNET: sums(0, 0)})
    assert outputs(only_run(tmp_path, printed(*first, *cleared, *crashed))) == [500, 40, 7, 2]


def test_partial_messages_give_each_calls_own_count(tmp_path):
    def ends(output):
        return {
            "type": "stream_event",
            "event": {"type": "message_delta", "usage": {"output_tokens": output}},
        }

    lines = claude_says("m1", "Hi", 1), ends(70), claude_says("m2", "word " * 99, 1), ends(30)
    run = only_run(tmp_path, printed(*lines, result(100, {SONNET: sums(2, 100)})))
    assert [(call.tokens.output, call.estimated) for call in run.calls] == [(70, False), (30, False)]


def test_the_result_outranks_placeholders_and_the_transcript_outranks_both(tmp_path):
    says = claude_says("m1", "Hi", 1), claude_says("m2", "word " * 99, 1)
    whole = printed(*says, result(100, {SONNET: sums(2, 100), HAIKU: sums(1, 7)}))
    logged = claude(claude_user("Go"), claude_says("m1", "Hi", 70), claude_says("m2", "word " * 99, 30))
    cut, whole, logged = (only_run(tmp_path, each) for each in (whole[:-1], whole, logged))
    assert [sum(outputs(merge(*order))) for order in permutations([cut, whole])] == [107, 107]
    assert [outputs(merge(*order)) for order in permutations([whole, logged])] == [[70, 30]] * 2
