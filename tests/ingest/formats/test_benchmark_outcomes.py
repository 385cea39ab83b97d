"""The readers against real files, and what their harnesses recorded."""

import csv
import json
from collections import Counter, defaultdict
from itertools import groupby

import pytest
from pytest import approx

from ingest.formats import assemble, recognise
from ingest.formats.shared.textual import written_calls
from ingest.formats.shared.trace_file import TraceFile
from ingest.trace import Piece
from ingest.trace.limits import Unreadable
from tests.ingest.formats.benchmark_samples import cost, tokens, tools

FAMILIES = ("chat-messages", "mini-swe-agent", "swe-agent", "openhands", "atif")
NOT_TRACES = (
    "LICENSE.txt",
    "meta.json",
    ".eval.json",
    "_dev.json",
    "base_line_result.json",
    "ground_truth.json",
)


@pytest.fixture(scope="module")
def root(traces):
    (folder,) = {traces(family).parent for family in FAMILIES}
    return folder


@pytest.fixture(scope="module")
def runs(root):
    """By file. A run in pieces is listed under its state or its trajectory."""
    found, pieces, homes = defaultdict(list), defaultdict(list), {}
    for path in sorted(path for family in FAMILIES for path in (root / family).rglob("*") if path.is_file()):
        file = TraceFile(path, path.relative_to(root).as_posix())
        if path.name.endswith(NOT_TRACES):
            with pytest.raises(Unreadable):
                recognise(file)
            continue
        items = list(recognise(file).read(file))
        assert items, file.name
        for item in items:
            if isinstance(item, Piece):
                pieces[item.source_id].append(item)
                homes.setdefault(item.source_id, file.name)
            else:
                found[file.name].append(item)
    for source_id, group in pieces.items():
        found[homes[source_id]].append(assemble(group))
    return dict(found)


@pytest.fixture(scope="module")
def outcomes(shared, runs):
    rows = defaultdict(list)
    with (shared / "traces" / "OUTCOMES.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            rows[row["file"]].append(row)
    return [pair for name in rows for pair in zip(runs[name], rows[name], strict=True)]


def tool_calls(run):
    """The table counts mini-swe-agent's `bash` blocks, run or not, and none of a fork's own tools."""
    if run.agent != "mini-swe-agent":
        return len(tools(run))
    refused = (step.arguments["reply"] for step in tools(run) if step.tool == "format_error")
    calls = [*tools(run), *(call for reply in refused for call in written_calls(reply)[:1])]
    return sum(call.tool == "bash" for call in calls)


def test_runs_and_tool_calls_agree_with_the_table(outcomes):
    assert [row for run, row in outcomes if tool_calls(run) != int(row["tool_calls"])] == []


def test_endings_and_grades_agree_with_the_table(outcomes):
    for run, row in outcomes:
        ending = "" if row["exit"] == "idle" else row["exit"]
        assert (run.exit_status or "")[:70] == ending, row
        assert run.passed is {"1.0": True, "0.0": False}.get(row["grade"]), row
        assert run.repository or run.service, row


def test_no_two_runs_share_an_id(runs):
    ids = Counter((run.agent, run.source_id) for group in runs.values() for run in group)
    assert set(ids.values()) == {1}


def test_tasks_run_three_times_in_one_template_are_39_prompts(runs):
    asks = Counter(group[0].steps[0].text for name, group in runs.items() if "AmitKandoi" in name)
    assert Counter(asks.values()) == {3: 39, 1: 1}
    assert not any("pr_description" in ask for ask in asks)


def test_the_six_hard_loops_survive_reading(outcomes):
    def streak(run):
        steps = groupby(tools(run), lambda step: (step.tool, step.arguments, step.result))
        return max((len(list(same)) for _, same in steps), default=0)

    assert sum(streak(run) >= 64 for run, _ in outcomes) == 6


def stated_totals(name, text):
    """For each run in a file: its cost and its output tokens, or None where the file gives none."""
    records = (
        [json.loads(line) for line in text.splitlines()] if name.endswith(".jsonl") else [json.loads(text)]
    )
    for record in (record for record in records if isinstance(record, dict)):
        if stats := record.get("info", {}).get("model_stats"):
            yield stats["instance_cost"], stats.get("tokens_received")
        elif "NJU-LINK" in name or "nemo-flow" in name:
            yield None, record["final_metrics"]["total_completion_tokens"]
        elif metrics := record.get("metrics"):
            yield (
                metrics["accumulated_cost"],
                metrics.get("accumulated_token_usage", {}).get("completion_tokens"),
            )
        elif roles := record.get("stats", {}).get("service_to_metrics", {}).values():
            written = sum(role["accumulated_token_usage"]["completion_tokens"] for role in roles)
            yield sum(role["accumulated_cost"] for role in roles), written
        yield from ((simulation["agent_cost"], None) for simulation in record.get("simulations", []))


def test_totals_that_a_file_states_are_ours(root, runs):
    checked = 0
    for name, group in runs.items():
        if stated := list(stated_totals(name, (root / name).read_text())):
            for run, (dollars, written) in zip(group, stated, strict=True):
                assert dollars is None or cost(run) == approx(dollars), name
                assert written is None or tokens(run, "output") == written, name
                checked += 1
    assert checked > 350
