import pytest

from ingest.formats.shared.request_changes import one_each
from ingest.store.merge import merge
from ingest.trace import Change, Setting
from tests.ingest.formats import agent_logs as logs
from tests.ingest.formats.agent_logs import claude, claude_says, claude_user, codex_line, only_run

THINKS = {"thinkingMetadata": {"maxThinkingTokens": 31999}}


def changes(run):
    return [[each.setting for each in call.changed] for call in run.calls]


def missed(call, reason):
    record = claude_says(call, "More.")
    record["message"]["diagnostics"] = {"cache_miss_reason": reason}
    return record


@pytest.mark.parametrize(
    ("reason", "settings"),
    [
        ({"type": "tools_changed"}, [Setting.TOOLS]),
        ({"type": "system_changed"}, [Setting.SYSTEM]),
        ({"type": "messages_changed"}, [Setting.MESSAGES]),
        ({"type": "model_changed"}, [Setting.MODEL]),
        ({"type": "previous_message_not_found"}, []),
        ({"type": ["tools_changed"]}, []),
        (None, []),
    ],
)
def test_claude_codes_stated_reason_is_taken_once_from_any_line_of_a_response(tmp_path, reason, settings):
    lines = claude_says("m1", "So."), missed("m1", reason), missed("m1", reason)
    assert changes(only_run(tmp_path, claude(claude_user("Go"), *lines))) == [settings]


def test_effort_and_version_change_on_the_first_call_that_has_the_new_value(tmp_path):
    records = claude(
        claude_says("m1", "One.", effort="low", version="2.1.300"),
        claude_says("m2", "Beside.", effort="max", isSidechain=True, agentId="a1"),
        claude_says("m3", "Two."),
        claude_says("m4", "Three.", effort="high", version="2.1.301"),
        claude_says("m5", "Four.", effort="high", version="2.1.301"),
    )
    [run, subagent], _ = logs.read(tmp_path / "log.jsonl", records)
    both = Change(Setting.EFFORT, "low", "high"), Change(Setting.VERSION, "2.1.300", "2.1.301")
    assert [call.changed for call in run.calls + subagent.calls] == [(), (), both, (), ()]


@pytest.mark.parametrize(
    ("between", "version", "differs"),
    [
        ([claude_user("<command-name>/ship</command-name>")], "2.1.29", True),
        ([claude_user("The skill's text", isMeta=True, sourceToolUseID="t1")], "2.1.49", True),
        ([claude_user("<command-name>/ship</command-name>")], "2.1.28", False),
        ([claude_user("<command-name>/ship</command-name>")], "2.1.300", False),
        ([claude_user("[Request interrupted by user]"), claude_user("Go on", **THINKS)], "2.1.37", False),
        ([claude_user("Look", **THINKS), claude_user("An image's path", isMeta=True)], "2.1.37", False),
    ],
)
def test_the_thinking_setting_is_that_of_the_latest_prompt(tmp_path, between, version, differs):
    records = claude_user("Go", **THINKS), claude_says("m1", "One."), *between, claude_says("m2", "Two.")
    run = only_run(tmp_path, claude(*records, version=version))
    assert changes(run) == [[], [Setting.THINKING] * differs]


def test_codex_shows_changes_of_effort_and_tools(tmp_path):
    before_turns = [
        codex_line("turn_context", effort="low"),
        codex_line("turn_context", effort="low"),
        logs.codex_event("thread_settings_applied", thread_settings={"reasoning_effort": "high"}),
        codex_line("dynamic_tools_updated", dynamic_tools=[]),
    ]
    records = [
        record
        for n, before in enumerate(before_turns)
        for record in (before, *logs.codex_turn(110 + n, f"Part {n}"), logs.codex_count(5, 100 * (n + 1)))
    ]
    assert changes(only_run(tmp_path, logs.codex(*records))) == [[], [], [Setting.EFFORT], [Setting.TOOLS]]


def test_pis_thinking_level_is_its_effort(tmp_path):
    low, high = ({"type": "thinking_level_change", "thinkingLevel": level} for level in ("low", "high"))
    run = only_run(tmp_path, logs.pi(low, logs.pi_says(), high, logs.pi_says()))
    assert changes(run) == [[], [Setting.EFFORT]]


def test_a_copy_that_lacks_the_call_before_loses_no_change(tmp_path):
    records = claude(claude_says("m1", "One.", effort="low"), claude_says("m2", "Two.", effort="high"))
    whole, end = only_run(tmp_path, records), only_run(tmp_path, records[1:])
    assert changes(merge(whole, end)) == changes(merge(end, whole)) == [[], [Setting.EFFORT]]


def test_changes_are_bounded_in_number_and_length():
    assert one_each([Change(Setting.EFFORT, "low", "x" * 999)] * 999) == (Change(Setting.EFFORT, "low"),)
