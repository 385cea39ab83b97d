import uuid
from itertools import permutations

import pytest

from ingest.store.merge import merge
from ingest.trace import Tokens
from tests.ingest.formats.agent_logs import (
    copilot,
    copilot_event,
    copilot_says,
    copilot_shutdown,
    only_run,
    read,
)
from tests.ingest.formats.copilot_cli.events import asks, delegates, message, record, total

RESUME = copilot_event("session.resume")
COMPACTED = copilot_event(
    "session.compaction_complete", compactionTokensUsed={"inputTokens": 700, "outputTokens": 70}
)


def numbered(number, session="s1"):
    return {"sourceSessionId": session, "sequence": number, "usageId": f"use-{number}"}


@pytest.mark.parametrize("call", ["a", None])
@pytest.mark.parametrize("order", [1, -1])
def test_a_record_and_its_message_are_one_measured_call(call, order, tmp_path):
    first = [record(call, 100, 7, cacheReadTokens=60, cacheWriteTokens=30), message(call, outputTokens=7)]
    second = [record(call, 200, 9), message(call)]
    run = only_run(tmp_path, copilot(asks(), *first[::order], asks(), *second[::order]))
    assert [(each.tokens, each.estimated) for each in run.calls] == [
        (Tokens(10, 60, 30, output=7), False),
        (Tokens(200, output=9), False),
    ]
    assert [step.call for step in run.steps if step.call] == [each.key for each in run.calls]


@pytest.mark.parametrize("fields", [{"call": "a"}, {"call": None, "accounting": numbered(1)}])
def test_a_record_written_again_under_another_id_counts_once(fields, tmp_path):
    twice = [record(sent=100, output=7, **fields)] * 2
    assert total(only_run(tmp_path, copilot(*twice))) == Tokens(100, output=7)


def test_a_record_without_usage_is_reported(tmp_path):
    _, notes = read(tmp_path / "log", copilot(asks(), copilot_event("session.usage_record", usage=3)))
    assert notes.total() == 1


@pytest.mark.parametrize(("call", "indexed"), [("a", True), (None, True), ("a", False)])
def test_the_chunks_of_a_response_are_one_call(call, indexed, tmp_path):
    chunks = [message(call, f"Bit {n}", outputTokens=8, chunkIndex=n if indexed else None) for n in range(3)]
    run = only_run(tmp_path, copilot(*chunks, asks(), *chunks, copilot_shutdown(500, 16)))
    assert [each.tokens.output for each in run.calls] == [8, 8]
    assert [step.call for step in run.steps if step.call] == [c.key for c in run.calls for _ in range(3)]
    assert total(run) == Tokens(500, output=16)


def test_responses_that_a_provider_gives_one_id_stay_apart_when_subagents_overlap(tmp_path):
    events = (
        record("x", 10, 1, "a"),
        record("x", 20, 2, "b"),
        message("x", agent="a"),
        message("x", agent="b"),
    )
    runs, _ = read(tmp_path / "log", copilot(*events, message("x")))
    assert [[call.tokens for call in run.calls] for run in runs] == [
        [None],
        [Tokens(10, output=1)],
        [Tokens(20, output=2)],
    ]
    assert all(run.steps[0].call == run.calls[0].key for run in runs)


@pytest.mark.parametrize(("agent", "usage"), [("scout", {}), (None, {"parentToolCallId": "t"})])
def test_a_subagents_record_counts_in_its_run(agent, usage, tmp_path):
    events = *delegates("t", "scout"), record("b", 40, 4, agent, **usage), message("b", agent="scout")
    (main, child), _ = read(tmp_path / "log", copilot(*events, copilot_shutdown(40, 4)))
    assert (total(main), total(child), len(child.calls)) == (Tokens(), Tokens(40, output=4), 1)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "summary", [record("c", 700, 70), record("c", 700, 70, cacheReadTokens=1, initiator="compaction")]
)
def test_a_compaction_and_its_record_are_one_call_beside_the_conversation(summary, order, tmp_path):
    events = (
        record("a", 100, 5),
        message("a"),
        *[summary, COMPACTED][::order],
        record("b", 30, 3),
        message("b"),
    )
    run = only_run(tmp_path, copilot(*events))
    assert [(call.tokens.total, call.aside) for call in run.calls] == [(105, False), (770, True), (33, False)]


def test_an_earlier_versions_compaction_is_counted(tmp_path):
    usage = {"input": 90, "cachedInput": 50, "output": 6}
    events = copilot(copilot_event("session.compaction_complete", compactionTokensUsed=usage))
    assert total(only_run(tmp_path, events)) == Tokens(40, 50, output=6)


def test_a_side_call_and_a_metered_tool_count_beside_the_conversation(tmp_path):
    metered = {"model": "painter", "inputTokens": 8, "outputTokens": 90, "accounting": numbered(3)}
    events = copilot(
        record(None, 100, 5),
        record(None, 20, 2, interactionType="conversation-sampling"),
        message(None, toolRequests=[{"toolCallId": "t", "name": "draw"}]),
        copilot_event("tool.execution_complete", toolCallId="t", success=True, toolUsage=metered),
        copilot_event("session.usage_record", usage=metered),
    )
    calls = [(call.model, call.tokens.total, call.aside) for call in only_run(tmp_path, events).calls]
    assert calls == [("gpt-5", 105, False), ("gpt-5", 22, True), ("painter", 98, True)]


@pytest.mark.parametrize(
    ("usage", "provider"),
    [
        ({"provider": {"id": "copilot"}}, "copilot"),
        ({"byokKind": "remote_user", "modelProvider": "anthropic"}, "anthropic"),
        ({"byokKind": "local_user", "modelProvider": "other"}, "local"),
    ],
)
def test_a_record_tells_the_provider(usage, provider, tmp_path):
    assert only_run(tmp_path, copilot(record("a", 9, 1, **usage))).calls[0].provider == provider


def test_a_write_for_an_hour_is_not_counted_again_from_the_totals(tmp_path):
    events = (
        record("a", 90, 1, cacheWriteTokens=80, cacheTtlSeconds=3600),
        copilot_shutdown(90, 1, written=80),
    )
    assert total(only_run(tmp_path, copilot(*events))) == Tokens(10, cache_write_1h=80, output=1)


@pytest.mark.parametrize(
    "hosted",
    [
        {
            "items": [
                {"type": "web_search_call", "action": {"type": kind}} for kind in ("search", "open_page")
            ]
        },
        {
            "rawContentBlocks": [
                {"type": "server_tool_use", "name": name} for name in ("web_search", "advisor")
            ]
        },
    ],
)
def test_hosted_searches_are_counted(hosted, tmp_path):
    assert only_run(tmp_path, copilot(message("a", serverTools=hosted))).calls[0].searches == 1


A, B = (record("a", 100, 5), message("a")), (record("b", 200, 6), message("b"))
OLD_A, OLD_B = copilot_says("A", 5), copilot_says("B", 6)
HISTORIES = {
    "totals that repeat the records": (*A, *B, copilot_shutdown(300, 11)),
    "totals that carry on": (*A, copilot_shutdown(100, 5), RESUME, *B, copilot_shutdown(300, 11)),
    "totals that start again": (*A, copilot_shutdown(100, 5), RESUME, *B, copilot_shutdown(200, 6)),
    "a killed start": (*A, RESUME, *B, copilot_shutdown(200, 6)),
    "a killed end": (*A, copilot_shutdown(100, 5), RESUME, *B),
    "an upgrade": (OLD_A, copilot_shutdown(100, 5), RESUME, *B, copilot_shutdown(300, 11)),
    "a lost record": (*A, asks(), message("b"), copilot_shutdown(300, 11)),
    "a call that only the totals have": (*A, copilot_shutdown(300, 11)),
    "another spelling": (*A, record("b", 200, 6, model="gpt-5-1m"), copilot_shutdown(300, 11)),
    "a resume that joined a live session": (OLD_A, RESUME, OLD_B, copilot_shutdown(300, 11)),
}


@pytest.mark.parametrize("history", HISTORIES)
def test_each_token_counts_once_and_a_copy_cut_short_changes_nothing(history, tmp_path):
    events = copilot(asks(), *HISTORIES[history])
    whole = only_run(tmp_path, events)
    assert total(whole) == Tokens(300, output=11)
    for length in range(2, len(events)):
        for stored, new in permutations([only_run(tmp_path, events[:length]), whole]):
            assert merge(stored, new) == whole


def test_totals_are_not_shared_with_the_calls_of_a_killed_process(tmp_path):
    run = only_run(tmp_path, copilot(OLD_A, RESUME, OLD_B, copilot_shutdown(200, 6)))
    assert [call.tokens for call in run.calls] == [Tokens(output=5), Tokens(200, output=6)]


def test_totals_that_include_another_sessions_records_add_nothing(tmp_path):
    shutdown = copilot_shutdown(900, 50)
    shutdown["data"]["usageAccountingWatermarks"] = {"s1": 1, "s2": 4}
    assert total(only_run(tmp_path, copilot(*A, shutdown))) == Tokens(100, output=5)


def test_a_fork_shares_its_keys_and_leaves_unmeasured_calls_to_its_origin(tmp_path):
    forked = copilot_event("session.info", infoType="fork", message="Forked from one as two.")
    events = copilot(OLD_A, forked, RESUME, OLD_B, copilot_shutdown(200, 6))
    assert not only_run(tmp_path, events).global_keys
    run = only_run(tmp_path, [event | {"id": str(uuid.UUID(int=n))} for n, event in enumerate(events)])
    assert run.global_keys
    assert [call.tokens for call in run.calls] == [None, Tokens(200, output=6)]
