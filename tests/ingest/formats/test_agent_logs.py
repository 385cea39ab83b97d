"""What holds for the logs of every coding agent."""

import copy
import csv
import json
import random
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.trace import Author, Kind, Outcome, Run
from ingest.trace.limits import Unreadable
from tests.ingest.formats.agent_logs import ASK, CWD, LOGS, prompts, read, tools
from tests.logs import json_lines

every_agent = pytest.mark.parametrize("agent", LOGS)

SAVED_AS = {
    "with a BOM": lambda records: json_lines(records).encode("utf-8-sig"),
    "with CRLF": lambda records: json_lines(records).replace("\n", "\r\n"),
    "with blank lines": lambda records: "\n" + json_lines(records).replace("\n", "\n \n"),
    "without a last newline": lambda records: json_lines(records).rstrip(),
    "as UTF-16": lambda records: json_lines(records).replace("\n", "\r\n").encode("utf-16"),
    "pretty-printed": lambda records: "\n".join(json.dumps(record, indent=2) for record in records),
    "as an array": lambda records: json.dumps(records, indent=2),
}
DEEP = "[" * 900 + "]" * 900
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    1e308,
    "",
    "x",
    "-",
    "{",
    "\0",
    [],
    [None],
    [[]],
    [{}],
    {},
    {"a": []},
]


def keys(runs):
    return {(run.source_id, type(item), item.key) for run in runs for item in (*run.steps, *run.calls)}


def places(value):
    """Each (container, key or index) inside a JSON value."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def assert_well_formed(runs):
    # Decoding checks the type of every field.
    for run in msgspec.json.decode(msgspec.json.encode(runs), type=list[Run]):
        assert len(keys([run])) == len(run.steps) + len(run.calls) > 0
        assert {step.call for step in run.steps} <= {None, *(call.key for call in run.calls)}
        assert all(step.author for step in run.steps if step.kind is Kind.PROMPT)


@every_agent
def test_a_log_gives_its_folder_its_prompt_and_its_failed_command(agent, tmp_path):
    (run, *_), notes = read(tmp_path / "log.jsonl", LOGS[agent])
    assert (run.agent, run.cwd, prompts(run)[0], notes) == (agent, CWD, (Author.PERSON, ASK), {})
    assert (tools(run)[0].outcome, tools(run)[0].exit_code) == (Outcome.ERROR, 2)


@every_agent
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_log_reads_the_same_however_it_was_saved_or_named(agent, form, tmp_path):
    saved = read(tmp_path / "Old logs" / "COPY.TXT", SAVED_AS[form](LOGS[agent]))
    assert saved == read(tmp_path / "log.jsonl", LOGS[agent])


@every_agent
@pytest.mark.parametrize(("written", "kept"), [("\\ud83d", "\ufffd"), ("\0", "\0"), ("\\u0000", "\0")])
def test_half_an_emoji_or_a_nul_costs_no_record(agent, written, kept, tmp_path):
    (run, *_), notes = read(tmp_path / "log.jsonl", json_lines(LOGS[agent]).replace("🙂", written))
    assert (prompts(run)[0][1], notes) == (ASK.replace("🙂", kept), {})


@every_agent
def test_a_broken_line_is_counted_and_costs_nothing_else(agent, tmp_path):
    first, *rest = json_lines(LOGS[agent]).splitlines(keepends=True)
    runs, notes = read(tmp_path / "broken.jsonl", "".join([first, '{"type": "us\n', *rest, '{"ty']))
    assert runs == read(tmp_path / "log.jsonl", LOGS[agent])[0]
    assert notes == {"broken lines": 1, "half-written last line": 1}


@every_agent
@given(data=st.data())
def test_a_log_cut_at_any_byte_has_only_keys_of_the_whole(agent, tmp_path_factory, data):
    path, whole = tmp_path_factory.getbasetemp() / "cut.jsonl", json_lines(LOGS[agent]).encode()
    expected = keys(read(path, whole)[0])
    with suppress(Unreadable):
        assert keys(read(path, whole[: data.draw(st.integers(0, len(whole)))])[0]) <= expected


@pytest.mark.parametrize("agent", [agent for agent in LOGS if agent != "opencode"])
def test_each_further_line_keeps_the_keys_so_far(agent, tmp_path):
    known = set()
    for length in range(1, len(LOGS[agent]) + 1):
        try:
            found = keys(read(tmp_path / "log.jsonl", LOGS[agent][:length])[0])
        except Unreadable:
            found = set()
        assert known <= found
        known = found
    assert len(known) > 5


@every_agent
def test_a_damaged_log_gives_sound_runs_or_a_reason(agent, tmp_path):
    chance, readable = random.Random(agent), 0
    for _ in range(300):
        records = copy.deepcopy(LOGS[agent])
        for container, key in chance.sample(list(places(records)), 4):
            if isinstance(container, dict) and chance.random() < 0.2:
                del container[key]
            else:
                container[key] = chance.choice([*ODD_VALUES, "DEEP"])
        with suppress(Unreadable):
            assert_well_formed(read(tmp_path / "log.jsonl", json_lines(records).replace('"DEEP"', DEEP))[0])
            readable += 1
    assert readable > 150


def read_folder(folder):
    runs = []
    for path in sorted([*folder.rglob("*.json*"), *folder.rglob("*.db")]):
        try:
            runs += read(path)[0]
        except Unreadable as reason:
            assert "not a known" not in str(reason), path
    return runs


def test_real_token_totals_equal_the_independent_counts(shared, traces):
    with (shared / "traces" / "TOTALS.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    for row in rows:
        agent, folder = row["folder"].split("/")
        runs = read_folder(traces(agent) / folder)
        calls = sorted(((r, c) for r in runs for c in r.calls if c.tokens), key=lambda p: p[1].tokens.output)
        once = {(None if run.global_keys else run.source_id, call.key): call.tokens for run, call in calls}
        for bucket in ("input", "output", "cache_write", "cache_read"):
            assert sum(getattr(tokens, bucket) for tokens in once.values()) == int(row[bucket]), row


@every_agent
def test_every_real_file_is_read_or_named(agent, traces):
    runs = read_folder(traces(agent))
    assert {run.agent for run in runs} == {agent}
    assert_well_formed(runs)


def test_every_case_reads_with_nothing_passed_over(shared):
    paths = list((shared / "cases").glob("*/*"))
    assert len({path.parent for path in paths}) >= 30
    for path in paths:
        runs, notes = read(path)
        assert_well_formed(runs)
        assert runs and not notes, path
