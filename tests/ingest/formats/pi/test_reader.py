from ingest.trace import Author, Outcome, Tokens
from tests.ingest.formats.agent_logs import LOGS, only_run, pi, pi_message, pi_says, pi_tool, prompts, tools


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
