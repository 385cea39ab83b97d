"""What stays when a run goes on, or is forked, after its text has expired."""

import copy
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from ingest import store
from ingest.models import Run, Step
from ingest.trace.rates import Rates
from ingest.trace.reading import Reading
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.models import CallSpend, ContextSpend, Insight, ReplayedTrip, StageRecord, Status
from insights.pipeline import lifecycle
from insights.pipeline.importing import import_paths
from insights.queries.call_counts import tools
from insights.queries.filters import Filter
from insights.queries.report import build
from insights.upkeep.erase import erase_runs
from insights.upkeep.retention import expire
from tests.builder import MODEL, START
from tests.insights.pipeline.samples import stumbling
from tests.logs import json_lines
from tests.stored import emptied, put
from tests.team_history import DAY, stuck, tables_that_hold

pytestmark = pytest.mark.django_db
SOME_DAY = datetime.fromtimestamp(START + 1000 * DAY, UTC)


def go_on(builder, loop="npm test"):
    """Add a turn with a loop to a run, and give what a push would send of it."""
    steps, calls = len(builder.run.steps), len(builder.run.calls)
    builder.wait(20 * DAY).prompt("Go on.").repeat(6, loop, "error: no such script", exit_code=1)
    return replace(builder.run, steps=builder.run.steps[steps:], calls=builder.run.calls[calls:])


def figures():
    report = build(Filter(), LOCAL)
    return {
        "totals": report["totals"],
        "insights": [
            (each["id"], each["waste_usd"], [case["steps"] for case in each["evidence"]])
            for each in report["insights"]
        ],
        "trips": sorted(ReplayedTrip.objects.values_list("step", "repeats")),
        "tools": [(each.subject, each.tally) for each in tools(Filter(), LOCAL)],
    }


def as_if_never_expired(*builders):
    with emptied():
        put(*builders)
        return figures()


@pytest.mark.parametrize("whole", [True, False])
def test_earlier_waste_stays_and_counts_once_however_often_the_run_expires(whole):
    run = stuck("old")
    final = copy.deepcopy(run)
    go_on(final, "make build"), go_on(final)
    expected = as_if_never_expired(final)
    put(run)
    muted = Insight.objects.get(listed=True)
    lifecycle.set_status(muted, Status.MUTED)
    for loop in ("make build", "npm test"):  # the first goes on with the expired loop
        expire(SOME_DAY)
        added = go_on(run, loop)
        put(run if whole else added)
    assert figures() == expected
    assert Insight.find(muted.id).status == Status.MUTED

    StageRecord.objects.update(version="an older one")
    put(run)
    assert figures() == expected


def test_new_prices_and_thresholds_price_what_was_found_and_drop_only_what_can_be_found_again():
    run = stuck("old")
    put(run)
    expire(SOME_DAY)
    (row,) = put(go_on(run))
    before = row.findings.counted().earliest("step")
    no_loops = {"error-loop": {"min_tries": 60}, "call-loop": {"min_rounds": 60}, "stall": {"window": 60}}
    pipeline.tune(row.project, no_loops, [])
    pipeline.set_price(MODEL, dict.fromkeys(Rates.__struct_fields__, 100))
    pipeline.settle()
    after = row.findings.counted().get()
    assert (after.id, after.steps) == (before.id, before.steps)
    assert after.waste_usd > before.waste_usd


@pytest.mark.parametrize("whole", [True, False])
def test_an_error_that_recurred_in_expired_runs_stays_when_all_of_them_go_on(whole):
    runs = [stumbling(name) for name in "abc"]
    put(*runs)
    expire(SOME_DAY)
    for run in runs:
        added = go_on(run, f"npm run {run.run.source_id}")
        put(run if whole else added)
        assert Insight.objects.get(kind="recurring-error", listed=True).findings.count() == 3


def test_expired_steps_keep_their_numbers_sizes_and_work_and_get_no_text_back(client):
    run = stuck("old").bash("git checkout -b topic", "Switched to a new branch 'topic'")
    (row,) = put(run.read("zebra.py", "a zebra " * 900).reply("Read."))
    expire(SOME_DAY)

    def earlier():
        steps = Step.objects.order_by("number").values_list("action", "call", "text_tokens", "result_tokens")
        day = row.started_at.date()
        return (
            list(steps[: row.step_count]),
            set(CallSpend.objects.filter(day=day).values_list("branch", "tokens")),
            set(ContextSpend.objects.filter(day=day).values_list("source", "part", "tokens")),
        )

    before, first, read = earlier(), run.run.steps[0], run.run.steps[-2]
    added = go_on(run)
    put(replace(added, steps=[replace(first, key="late", at=START), read, *added.steps]))
    assert earlier() == before
    assert tables_that_hold("zebra") == set()
    assert "Text from before it was resumed has expired" in client.get(f"/runs/{row.id}/").text


def test_late_spans_add_to_an_expired_trace_and_leave_its_findings(tmp_path):
    def send(numbers, command):
        said = {"operation.name": "execute_tool", "tool.name": "bash", "tool.call.result": "error: no target"}
        said["tool.call.arguments"] = f'{{"command": "{command}"}}'
        attributes = [{"key": f"gen_ai.{key}", "value": {"stringValue": text}} for key, text in said.items()]
        spans = [
            {"traceId": "a" * 32, "spanId": f"{number:016x}", "name": "bash", "attributes": attributes}
            | dict.fromkeys(("startTimeUnixNano", "endTimeUnixNano"), str(int(START + number) * 10**9))
            for number in numbers
        ]
        path = tmp_path / f"{numbers[0]}.jsonl"
        path.write_text(json_lines([{"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}]))
        import_paths([path])

    send(range(1, 9), "make build")
    expire(SOME_DAY)
    send(range(9, 12), "npm test")
    send(range(12, 17), "npm test")
    cited = Run.objects.get().findings.counted().values_list("steps", flat=True)
    assert sorted(cited) == [list(range(8)), list(range(8, 16))]


def test_part_of_a_newer_reading_does_not_double_the_expired_steps():
    run = stuck("old")
    put(run)
    expire(SOME_DAY)
    go_on(run)
    part = replace(run.run, steps=[replace(s, key=f"new {s.key}") for s in run.run.steps[5:]])
    store.save(part, store.Origin("push", "imported", reading=Reading(version=2)))
    assert Run.objects.get().step_count == len(run.run.steps)


def test_late_forks_and_subagents_leave_an_expired_run_its_waste():
    original = stuck("z-original", global_keys=True)
    put(original)
    expire(SOME_DAY)
    before = figures()["insights"]
    forks = [copy.deepcopy(original) for _ in range(2)]
    for number, fork in enumerate(forks):
        fork.run.source_id = f"fork-{number}"  # in a tie, the first id would count the history
    put(*forks, stuck("child", times=1, parent_id="z-original"))
    assert figures()["insights"] == before
    erase_runs(Run.objects.filter(source_id="fork-0"))
    pipeline.settle()
    assert figures()["insights"] == before
    assert Run.objects.get(source_id="fork-1").model_calls == 0
