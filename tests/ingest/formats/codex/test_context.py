import pytest

from tests.ingest.formats.agent_logs import (
    added,
    codex,
    codex_event,
    codex_header,
    codex_line,
    codex_message,
    codex_turn,
    only_run,
    uuid7,
    words,
)

AGENTS_MD = "# AGENTS.md instructions" + words(94)
SKILLS = "<skills_instructions>xyz" + words(44)
OPENING = codex_message("developer", SKILLS, words(7)), codex_message("user", AGENTS_MD)
NAMED = {"skill listing": 50, "other instructions": 7, "AGENTS.md": 100}


def answer(context):
    usage = {"input_tokens": context, "output_tokens": 10}
    return codex_message("assistant", "Done"), codex_event("token_count", info={"last_token_usage": usage})


def test_the_first_call_names_the_instructions_and_the_tools_that_are_not_deferred(tmp_path):
    tools = [{"type": "namespace", "tools": [{"name": "open"}, {"name": "later", "deferLoading": True}]}]
    header = {"base_instructions": {"text": words(900)}, "dynamic_tools": tools}
    state = codex_line("world_state", state={"agents_md": {"text": AGENTS_MD}})
    records = (
        *OPENING,
        state,
        *codex_turn(200, words(30)),
        *answer(2000),
        *codex_turn(300, "Go"),
        *answer(2100),
    )
    run = only_run(tmp_path, codex(*records, **header))
    assert added(run) == [NAMED | {"system prompt": 900, "tool definitions": 4}, {}]


def test_a_user_item_that_is_no_prompt_and_an_editors_template_are_added(tmp_path):
    prompt = "# Context from my IDE setup:" + words(20) + "## My request for Codex:Tidy"
    run = only_run(tmp_path, codex(codex_message("user", words(40)), *codex_turn(200, prompt), *answer(90)))
    assert added(run) == [{"reminders": 40, "editor context": 33}]


@pytest.mark.parametrize("usage_first", [True, False])
def test_what_a_compaction_keeps_goes_to_the_next_call_of_the_conversation(usage_first, tmp_path):
    kept = [each["payload"] for each in (*OPENING, codex_message("user", words(12), "The summary"))]
    usage = codex_line("token_usage_record", response_id="r", usage={"input_tokens": 900})
    compacted = codex_line(
        "compacted", message="The summary", replacement_history=kept, compaction_response_id="r"
    )
    both = (usage, compacted) if usage_first else (compacted, usage)
    run = only_run(tmp_path, codex(*both, *codex_turn(200, "Go"), *answer(500), base_instructions=words(9)))
    assert added(run) == [{}, NAMED | {"kept by compaction": 12, "system prompt": 9}]


@pytest.mark.parametrize(("own_context", "history"), [(9500, 8010), (4000, 3000)])
def test_a_forks_history_is_what_its_copy_grew_by(own_context, history, tmp_path):
    copy = codex_header(10), *OPENING, *codex_turn(20, "Tidy"), *answer(1000), *answer(9000)
    records = codex(*copy, *codex_turn(200, "Go"), *answer(own_context), forked_from_id=uuid7(10))
    same_time = [record | {"timestamp": records[0]["timestamp"]} for record in records]
    assert added(only_run(tmp_path, same_time)) == [NAMED | {"history": history}]


def test_an_imported_conversation_is_history_of_the_size_of_its_text(tmp_path):
    started = codex_event("task_started", turn_id="external-import-turn-1")
    copy = started, codex_message("user", words(300)), codex_event("task_complete")
    assert added(only_run(tmp_path, codex(*copy, *codex_turn(200, "Go"), *answer(900)))) == [{"history": 300}]


@pytest.mark.parametrize(
    ("header", "role", "expected"),
    [
        ({"history_base": {"thread_id": "t"}}, None, {"history": 0}),
        ({"source": {"subagent": "review"}}, "review", {}),
        ({"source": {"subagent": {"other": "guardian"}}}, "guardian", {}),
        ({"source": {"subagent": {"thread_spawn": {"agent_role": "explorer"}}}}, "explorer", {}),
    ],
)
def test_the_header_tells_a_role_or_a_history_that_is_elsewhere(header, role, expected, tmp_path):
    run = only_run(tmp_path, codex(*codex_turn(200, "Go"), *answer(900), **header))
    assert (run.role, added(run)) == (role, [expected])


def test_the_header_tells_the_version(tmp_path):
    run = only_run(tmp_path, codex(*codex_turn(200, "Go"), *answer(900), cli_version="0.177.4"))
    assert run.agent_version == "0.177.4"


def test_a_header_that_is_written_again_marks_a_change_of_branch(tmp_path):
    main, cart = (codex_header(100, git={"branch": name}) for name in ("main", "cart"))
    records = *codex_turn(200, "Go"), *answer(1), main, *answer(2), cart, *answer(3), cart
    run = only_run(tmp_path, codex(*records, git={"branch": "main"}))
    assert (run.branch, [call.branch for call in run.calls]) == ("main", [None, "cart", None])
