import pytest

from ingest.formats import describe
from ingest.trace import Author, Kind, Outcome, Tokens
from tests.builder import START
from tests.ingest.formats.agent_logs import (
    LOGS,
    only_run,
    pi,
    pi_message,
    pi_says,
    pi_tool,
    prompts,
    read,
    tools,
)
from tests.logs import iso

USAGE = {"input": 700, "output": 40, "cost": {"total": 0.25}}


def changed(entry, **fields):
    return entry | {"message": entry["message"] | fields}


def at(second, entry, **fields):
    return entry | {"timestamp": iso(START + second), **fields}


def fails(stop="error", **fields):
    return pi_message("assistant", [], stopReason=stop, **fields)


def authors(run, text):
    return [author for author, said in prompts(run) if said == text]


def test_a_call_has_its_usage_and_its_recorded_cost(tmp_path):
    [call] = only_run(tmp_path, pi(pi_says())).calls
    assert (call.provider, call.tokens, call.recorded_cost) == ("openai", Tokens(3, 100, 20, output=5), 0.5)


def test_a_fork_keeps_the_keys_of_the_entries_that_it_copied(tmp_path):
    header, *entries = LOGS["pi"]
    first = only_run(tmp_path, LOGS["pi"])
    copied = [entry | {"id": f"new{n}"} for n, entry in enumerate(entries)]
    fork = only_run(tmp_path, [header | {"id": "fork", "parentSession": "s1.jsonl"}, *copied])
    assert (fork.source_id, fork.parent_id, fork.global_keys) == ("fork", None, True)
    assert (fork.steps, fork.calls) == (first.steps, first.calls)


def test_an_interrupt_is_not_a_failure(tmp_path):
    entries = pi(
        *pi_tool("a", "Command exited with code 3"),
        *pi_tool("b", "no\n\nCommand exited with code 3", True),
        *pi_tool("c", "half\n\nCommand aborted", True),
        pi_says({"type": "toolCall", "id": "d", "name": "edit"}, stop="aborted"),
    )
    assert [(step.outcome, step.exit_code) for step in tools(only_run(tmp_path, entries))] == [
        (Outcome.OK, None),
        (Outcome.ERROR, 3),
        (Outcome.DECLINED, None),
        (Outcome.DECLINED, None),
    ]


def test_a_prompt_is_what_was_typed(tmp_path):
    entries = pi(
        pi_message("user", '<skill name="ship" location="a.md">\nSteps\n</skill>\n\nv2'),
        pi_message("bashExecution", None, command="ls"),
        {"type": "custom_message", "content": "From an extension"},
        {"type": "custom", "data": {"usage": {"input": 9}}},
    )
    assert prompts(only_run(tmp_path, entries)) == [
        (Author.PERSON, "/skill:ship v2"),
        (Author.HARNESS, "! ls"),
        (Author.HARNESS, "From an extension"),
    ]


def test_writes_for_an_hour_are_a_part_of_the_cache_writes_and_no_part_of_the_key(tmp_path):
    usage = {"input": 3, "cacheWrite": 50}
    plain, divided = (
        only_run(tmp_path, pi(changed(pi_says(), usage=usage | more))).calls[0]
        for more in ({}, {"cacheWrite1h": 30})
    )
    assert (divided.tokens, divided.key) == (Tokens(3, 0, 20, 30), plain.key)


def test_the_model_is_the_one_that_answered(tmp_path):
    assert only_run(tmp_path, pi(changed(pi_says(), responseModel="gpt-4o"))).calls[0].model == "gpt-4o"


@pytest.mark.parametrize(
    ("entry", "model"),
    [
        ({"type": "compaction", "summary": "So far", "usage": USAGE}, "gpt-5"),
        ({"type": "branch_summary", "summary": "Left", "usage": USAGE}, "gpt-5"),
        ({"type": "compaction", "summary": "So far", "usage": USAGE, "fromHook": True}, None),
        ({"type": "usage", "kind": "cache_warm", "model": "o3", "usage": USAGE}, "o3"),
        ({"type": "usage", "kind": "a kind to come", "model": "o3", "usage": USAGE}, "o3"),
        (pi_message("toolResult", "Drawn", toolCallId="a", usage=USAGE), None),
    ],
)
def test_usage_beside_the_conversation_is_a_side_call_that_a_fork_shares(entry, model, tmp_path):
    entries = pi_tool("a", "")[0], entry
    run = only_run(tmp_path, pi(*entries))
    main, side = run.calls
    assert (main.aside, side.aside, side.model) == (False, True, model)
    assert (side.tokens, side.recorded_cost) == (Tokens(700, output=40), 0.25)
    assert all(step.call == side.key for step in run.steps if step.kind is Kind.COMPACTION)
    assert only_run(tmp_path, pi(*entries, id="fork")).calls == run.calls


def test_a_summary_is_by_the_model_that_was_chosen_last(tmp_path):
    change = {"type": "model_change", "provider": "ollama", "modelId": "qwen3"}
    side = only_run(tmp_path, pi(pi_says(), change, {"type": "compaction", "usage": USAGE})).calls[1]
    assert (side.model, side.provider) == ("qwen3", "ollama")


def test_like_side_calls_at_one_moment_all_count_and_a_repeated_line_does_not(tmp_path):
    entries = (at(1, {"type": "usage", "usage": USAGE}, id=name) for name in "aba")
    assert len(only_run(tmp_path, pi(*entries)).calls) == 2


def test_a_failed_response_is_shown_even_without_a_message(tmp_path):
    run = only_run(tmp_path, pi(fails(errorMessage="Overloaded"), fails()))
    assert prompts(run) == [(Author.HARNESS, "Overloaded"), (Author.HARNESS, "[The response failed]")]


@pytest.mark.parametrize(
    ("ending", "waited", "parent", "author"),
    [
        (fails(), 1, "end", Author.HARNESS),
        (fails(), 30, None, Author.HARNESS),
        (fails(), 30, "end", Author.PERSON),
        (fails(), 300, None, Author.PERSON),
        (fails("aborted"), 1, None, Author.PERSON),
        (pi_says(), 1, None, Author.PERSON),
    ],
)
def test_a_prompt_is_a_retry_only_soon_after_a_failure(ending, waited, parent, author, tmp_path):
    ask = pi_message("user", "Tidy up")
    entries = at(1, ask, parentId=None), at(9, ending, id="end"), at(9 + waited, ask, parentId=parent)
    assert authors(only_run(tmp_path, pi(*entries)), "Tidy up") == [Author.PERSON, author]


def test_other_words_after_a_failure_are_a_persons(tmp_path):
    run = only_run(tmp_path, pi(pi_message("user", "Tidy up"), fails(), pi_message("user", "Again")))
    assert authors(run, "Again") == [Author.PERSON]


def test_retries_that_back_off_stay_retries(tmp_path):
    ask = pi_message("user", "Tidy up")
    tries = [(at(100 * n, fails()), at(100 * n + wait, ask)) for n, wait in enumerate((2, 4, 8, 16, 90), 1)]
    run = only_run(tmp_path, pi(ask, *(entry for pair in tries for entry in pair)))
    assert authors(run, "Tidy up") == [Author.PERSON, *[Author.HARNESS] * 4, Author.PERSON]


def test_the_very_same_message_logged_again_is_a_retry_whenever_it_comes(tmp_path):
    ask = pi_message("user", "Tidy up", timestamp=int(START) * 1000)
    run = only_run(tmp_path, pi(ask, fails(), at(500, ask)))
    assert authors(run, "Tidy up") == [Author.PERSON, Author.HARNESS]


def test_a_hidden_continuation_is_a_turn_each_time_and_the_system_prompt_is_none(tmp_path):
    hidden = {"type": "custom_message", "content": "Carry on", "display": False}
    run = only_run(tmp_path, pi(pi_message("system", "Be brief"), hidden, pi_says(), hidden))
    assert prompts(run) == [(Author.HARNESS, "Carry on")] * 2


def test_edits_of_the_context_are_one_compaction_unless_they_drop_a_failed_response(tmp_path):
    def compactions(*targets):
        call, result = pi_tool("a", "A long listing")
        entries = call | {"id": "call"}, result | {"id": "result"}, fails() | {"id": "failed"}
        edits = ({"type": "context_edit", "targetId": name, "replacement": None} for name in targets)
        return sum(step.kind is Kind.COMPACTION for step in only_run(tmp_path, pi(*entries, *edits)).steps)

    assert (compactions("call", "result"), compactions("failed")) == (1, 0)


def test_a_result_has_its_own_duration_and_a_scripts_has_no_header(tmp_path):
    call = pi_says({"type": "toolCall", "id": "a", "name": "codemode", "arguments": {"code": "return 7"}})
    blocks = [{"text": "Script completed\nWall time 0.3 seconds\nOutput:\n"}, {"text": "7"}]
    [step] = tools(
        only_run(tmp_path, pi(call, pi_message("toolResult", blocks, toolCallId="a", durationMs=250)))
    )
    assert (step.result, step.seconds) == ("7", 0.25)


def test_a_scripts_commands_are_named_and_their_results_unwrapped(tmp_path):
    code = 'return tools.bash({command: load("next")})'
    call = pi_says({"type": "toolCall", "id": "a", "name": "codemode", "arguments": {"code": code}})
    printed = [{"text": r'{"output":"no rule\n","truncated":false,"exit_code":2,"wall_time_seconds":0.3}'}]
    nested = {"calls": [{"name": "bash", "arguments": {"command": "make"}}]}
    result = pi_message("toolResult", printed, toolCallId="a", nestedCalls=nested)
    [step] = tools(only_run(tmp_path, pi(call, result)))
    assert (describe(step).shape, step.result, step.exit_code) == ("make", "no rule\n", 2)


def test_different_images_are_different_results(tmp_path):
    def shot(name, data):
        call, result = pi_tool(name, "")
        return call, changed(result, content=[{"type": "image", "data": data * 40, "mimeType": "image/png"}])

    first, second = tools(only_run(tmp_path, pi(*shot("a", "A"), *shot("b", "B"))))
    assert first.result.startswith("[image ") and first.result != second.result


def test_an_entry_of_an_unknown_type_is_counted(tmp_path):
    entries = pi(pi_says(), {"type": "label"}, {"type": "hologram"}, {"type": "message", "message": {}})
    assert read(tmp_path / "log.jsonl", entries)[1] == {"records of an unknown type": 2}
