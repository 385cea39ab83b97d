"""Code mode: scripts, as steps."""

import json

import pytest

from ingest.formats import describe
from ingest.trace import Outcome
from tests.ingest.formats.agent_logs import (
    CWD,
    codex,
    codex_event,
    codex_line,
    codex_tool,
    codex_turn,
    endings,
    only_run,
    tools,
)

OK, ERROR, UNKNOWN, DECLINED = Outcome.OK, Outcome.ERROR, Outcome.UNKNOWN, Outcome.DECLINED
SH = "const sh = cmd => tools.exec_command({cmd});\n"
BOTH = SH + 'const rs = await Promise.all([sh("make"), sh("ruff check")]);\n'


def envelope(output, **status):
    return {"chunk_id": "a1", "wall_time_seconds": 0.5, **status, "output": output}


MADE, LINTED = envelope('built "a"\n', exit_code=0), envelope("E501\n", exit_code=1)


def printed(*blocks, state="completed"):
    texts = (block if isinstance(block, str) else json.dumps(block) for block in blocks)
    return [{"text": text} for text in (f"Script {state}\nWall time 0.6 seconds\nOutput:\n", *texts)]


def cell(source, output, *events, key="c"):
    return (
        codex_line("response_item", type="custom_tool_call", call_id=key, name="exec", input=source),
        *events,
        codex_line("response_item", type="custom_tool_call_output", call_id=key, output=output),
    )


def ran(command, code, **fields):
    item = {"type": "CommandExecution", "id": "exec-1", "command": ["sh", "-lc", command], "exit_code": code}
    return codex_event("item_completed", item=item | fields)


@pytest.fixture
def run_of(tmp_path):
    return lambda *records: only_run(tmp_path, codex(*codex_turn(110, "Go"), *records))


@pytest.mark.parametrize(
    ("printing", "blocks"),
    [
        ("rs.forEach(r => text(r))", [MADE, LINTED]),
        ("text(JSON.stringify(rs[1])); text(rs[0])", [LINTED, MADE]),
        ("text({make: rs[0], lint: rs[1]})", [{"make": MADE, "lint": LINTED}]),
        ("text(rs.map((r, n) => ({n, ...r})))", [[{"n": 0, **MADE}, {"n": 1, **LINTED}]]),
        (
            'text(rs.map((r, n) => `#${n} exit=${r.exit_code}\\n${r.output}`).join("\\n"))',
            ['#0 exit=0\nbuilt "a"\n\n#1 exit=1\nE501\n'],
        ),
    ],
)
def test_each_call_is_a_step_with_its_own_result(printing, blocks, run_of):
    run = run_of(*cell(BOTH + printing, printed(*blocks)))
    assert [(step.tool, step.arguments, step.call) for step in tools(run)] == [
        ("exec_command", {"cmd": command}, run.calls[0].key) for command in ("make", "ruff check")
    ]
    assert endings(run) == [(OK, 0, 'built "a"\n'), (ERROR, 1, "E501\n")]


def test_results_that_cannot_be_told_apart_stay_one_step(run_of):
    run = run_of(*cell(BOTH + "text(rs[0].output + rs[1].output)", printed("built\nE501\n")))
    assert endings(run) == [(UNKNOWN, None, "built\nE501\n")]
    assert describe(tools(run)[0]).shape == "make && ruff check"


def test_an_envelope_is_unwrapped_where_codex_cut_it(run_of):
    cut = 'Warning: truncated output\n\n{"chunk_id":"a1","exit_code":127,"output":"a\\n…'
    run = run_of(*cell(SH + 'text(await sh("hk"))', printed(cut, "[cut]", '\\nnot found: hk\\n"}')))
    assert endings(run) == [(ERROR, 127, "Warning: truncated output\n\na\n…[cut]\nnot found: hk\n")]


def test_a_commands_own_json_is_left_as_it_is(run_of):
    output = '{"exit_code": 3, "output": "of a job"}'
    run = run_of(*cell(SH + 'text((await sh("jobs --json")).output)', printed(output)))
    assert endings(run) == [(UNKNOWN, None, output)]


def test_events_tell_the_exit_codes_that_were_not_printed(run_of):
    events = ran("ruff check", 1), ran("make", 0)
    run = run_of(*cell(BOTH + "for (const r of rs) text(r.output)", printed("built", "E501"), *events))
    assert endings(run) == [(OK, 0, "built"), (ERROR, 1, "E501")]


def test_an_event_tells_a_command_and_folder_that_the_script_worked_out(run_of):
    event = ran("cat a.py", 0, cwd=f"file://{CWD}/my%20lib")
    [step] = tools(run_of(*cell(SH + 'text((await sh(load("next"))).output)', printed("pass"), event)))
    assert (describe(step, CWD).paths, step.result) == (("my lib/a.py",), "pass")


def test_commands_in_a_loop_of_unknown_length_are_named_by_their_events(run_of):
    source = SH + 'for (const each of load("checks")) text((await sh(each)).output)'
    [step] = tools(run_of(*cell(source, printed("a", "b"), ran("make", 0), ran("go vet", 2))))
    assert (describe(step).shape, step.outcome, step.exit_code) == ("make && go vet", ERROR, 2)


def test_the_call_that_threw_failed_and_those_after_it_were_not_made(run_of):
    source = SH + 'text(await sh("make")); await tools.apply_patch("x"); text(await sh("ls"))'
    error = "apply_patch verification failed: no such file"
    run = run_of(*cell(source, printed(MADE, f"Script error:\n{error}", state="failed")))
    assert endings(run) == [(OK, 0, 'built "a"\n'), (ERROR, None, error), (DECLINED, None, "")]


def test_a_script_without_calls_keeps_all_that_it_printed(run_of):
    run = run_of(*cell('text("Total"); text(6 * 7)', printed("Total", "42")))
    assert [(step.tool, step.result) for step in tools(run)] == [("exec", "Total\n42")]


def test_a_servers_answer_is_unwrapped(run_of):
    answer = {"content": [{"type": "text", "text": "No such order"}], "isError": True}
    run = run_of(*cell("text(await tools.mcp__shop__order({id: 7}))", printed(answer)))
    assert (tools(run)[0].tool, endings(run)) == ("mcp__shop__order", [(ERROR, None, "No such order")])


def test_a_script_that_outlives_its_call_ends_when_a_wait_sees_it(run_of):
    run = run_of(
        *cell(SH + 'text(await sh("ruff check"))', printed(state="running with cell ID 4")),
        *codex_tool("w1", "wait", {"cell_id": "4"}, printed(state="running with cell ID 4")),
        *codex_tool("w2", "wait", {"cell_id": "4"}, printed(LINTED)),
    )
    assert endings(run) == [(ERROR, 1, "E501\n"), (UNKNOWN, None, ""), (OK, None, "E501\n")]
    assert describe(tools(run)[1]).target == "wait 4 (ruff check)"


def test_a_command_that_outlives_its_script_ends_when_a_poll_sees_it(run_of):
    start = SH + 'const r = await sh("make"); text(r.output); if (r.session_id) text(`id=${r.session_id}`)'
    poll = 'text(await tools.write_stdin({session_id: 9, chars: ""}))'
    run = run_of(*cell(start, printed("", "id=9")), *cell(poll, printed(LINTED), key="p"))
    assert endings(run) == [(ERROR, 1, "E501\n"), (OK, None, "E501\n")]
    assert describe(tools(run)[1]).target == "write_stdin 9 (make)"


@pytest.mark.parametrize(("order", "result"), [(1, "Begun\nE501\n"), (-1, "E501\n\nBegun")])
def test_word_that_a_script_sends_apart_is_added_to_its_result(order, result, run_of):
    call, answer = cell(SH + 'notify("Begun"); text(await sh("make"))', printed(LINTED))
    assert endings(run_of(call, *[cell("", "Begun")[1], answer][::order])) == [(ERROR, 1, result)]


def test_a_step_keeps_its_key_and_place_as_the_log_grows(run_of):
    records = *cell(BOTH + "rs.forEach(text)", printed(MADE, LINTED)), *codex_tool("next", "shell", {}, "")
    [unanswered] = tools(run_of(records[0]))
    assert describe(unanswered).parts == ("make", "ruff check")
    assert [step.key for step in tools(run_of(*records))] == [unanswered.key, "c:1", "next"]
