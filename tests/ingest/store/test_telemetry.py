"""A session counts once, whichever of its telemetry and its logs comes first."""

from datetime import UTC, datetime
from itertools import count, permutations

import pytest

from ingest.formats import otlp
from ingest.models import Assembly, Piece, Run
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.models import Finding
from insights.pipeline.importing import import_paths
from insights.queries.figures import totals
from insights.queries.filters import Filter
from insights.upkeep.erase import erase_run
from insights.upkeep.retention import expire
from tests import spans
from tests.ingest.formats.agent_logs import read
from tests.logs import json_lines
from tests.people import person
from tests.readers import readers
from tests.stored import emptied, put
from tests.telemetry import MODEL, as_events, as_spans, as_transcript, event, logs, span, usage

pytestmark = pytest.mark.django_db
EVENTS, SPANS = [logs(*as_events())], [spans.request(*as_spans())]
# Runs, model calls, tool calls and output.
ONCE = (1, 3, 3, 60)


@pytest.fixture
def take(tmp_path):
    numbers = count()

    def imported(*files):
        for records in files:
            (path := tmp_path / f"{next(numbers)}.jsonl").write_text(json_lines(records))
            import_paths([path])
        return figures()

    return imported


def figures():
    summed = totals(Filter(), LOCAL)
    return summed["runs"], summed["model_calls"], summed["tool_calls"], summed["tokens"]["output"]


def test_events_spans_and_transcript_count_once_in_any_order(take):
    for order in permutations([EVENTS, SPANS, as_transcript()]):
        with emptied():
            assert [take(each) for each in order] == [ONCE] * 3
            assert Run.objects.get().source_id == "s1"


def test_without_request_ids_calls_are_known_by_their_input(take):
    assert take([logs(*as_events(ids=False))], as_transcript(ids=False)) == ONCE


def test_what_the_log_lacks_counts_under_it_until_the_log_has_it(take):
    assert take(EVENTS, as_transcript(2)) == (2, 3, 3, 60)
    log = Run.objects.get(source_id="s1")
    assert [(rest.model_calls, rest.project) for rest in log.children()] == [(1, log.project)]
    assert take(as_transcript()) == ONCE


def test_a_subagents_log_has_calls_that_telemetry_gives_to_the_session(take):
    subagent = as_transcript(first=3, isSidechain=True, agentId="a1")
    assert take(EVENTS, as_transcript(2), subagent) == (2, 3, 3, 60)
    assert {run.source_id for run in Run.objects.all()} == {"s1", "s1:a1"}


def test_a_subagent_that_only_telemetry_tells_is_not_missing_and_its_call_counts_once(take):
    task = {"type": "tool_use", "id": "t1", "name": "Agent"}
    log = as_transcript(1)
    log[1]["message"]["content"], log[2]["toolUseResult"] = [task], {"agentId": "a1"}
    take(log)
    assert totals(Filter(), LOCAL)["missing_subagents"] == 1
    own = event("api_request", 13, query_source="agent:custom", **usage(2))
    done = event("tool_result", 14, tool_name="Agent", duration_ms=3000)
    events = event("api_request", 11, **usage(1)), own, done
    assert take([logs(*events)]) == (2, 2, 1, 30)
    assert "missing_subagents" not in totals(Filter(), LOCAL)


def test_calls_that_printed_output_sums_up_are_not_counted_again(take):
    sums = {"inputTokens": 5, "cacheReadInputTokens": 5000, "outputTokens": 50}
    common = {"session_id": "s1", "parent_tool_use_id": None}
    says = {"type": "assistant", "message": as_transcript(1)[1]["message"], **common}
    printed = [says, {"type": "result", "modelUsage": {"claude-haiku-4-5": sums}, **common}]
    printed[1]["modelUsage"][MODEL] = {"inputTokens": 1, "cacheReadInputTokens": 1000, "outputTokens": 10}
    events = [event("api_request", n, **usage(n)) for n in (1, 2, 3)]
    assert take(printed, [logs(*events)]) == (1, 2, 1, 60)


def test_side_calls_that_have_no_steps_have_a_page(take, client):
    take(as_transcript(), [logs(*as_events(), event("api_request", 50, query_source="compact", **usage(4)))])
    [rest] = Run.objects.get(source_id="s1").children()
    assert (rest.step_count, rest.model_calls) == (0, 1)
    assert "Calls that only the session" in client.get(f"/runs/{rest.id}/").text


def test_telemetry_finishes_an_output_count_that_the_log_left_partial(take):
    whole = take(as_transcript()), Run.objects.get().cost_usd
    for order in permutations([EVENTS, as_transcript(output=1)]):
        Run.objects.all().delete()
        assert (take(*order, as_transcript(output=1)), Run.objects.get().cost_usd) == whole


def test_a_persons_log_takes_over_from_the_teams_collector_but_a_strangers_guess_does_not(take, tmp_path):
    take(EVENTS)
    put(*read(tmp_path / "guess.jsonl", as_transcript(9, first=9))[0], person=person("eve").id)
    assert Run.objects.get(person=None).model_calls == 3
    Run.objects.exclude(person=None).delete()
    put(*read(tmp_path / "log.jsonl", as_transcript())[0], person=person("ann").id)
    assert (figures(), Run.objects.get().person.username) == (ONCE, "ann")


def test_a_deleted_session_loses_its_telemetry_and_later_events_do_not_bring_it_back(take):
    take(EVENTS, as_transcript())
    erase_run(Run.objects.get())
    assert not Piece.objects.exists()
    assert take([logs(*as_events(4))]) == (0, 0, 0, 0)
    assert not Assembly.objects.exists()


def test_telemetry_that_a_log_tells_expires_with_that_log_and_later_calls_still_count(take):
    take(EVENTS, as_transcript())
    expire(datetime.now(UTC))
    assert not Piece.objects.exists()
    assert take([logs(event("api_request", 99, **usage(4)))]) == (2, 4, 3, 100)


def test_the_run_that_an_older_reader_made_of_each_trace_goes(take, monkeypatch):
    generic = {"gen_ai.system": "anthropic", "gen_ai.request.model": "claude-sonnet-4-5"}
    told = [spans.request(*as_spans(0), span(10, "llm_request", 10, 12, **usage(1), **generic))]
    with readers(1), monkeypatch.context() as patch:
        patch.setattr(otlp.claude_code.events, "NAME_PREFIX", "none")
        take(told)
    assert Run.objects.get().source_id == spans.TRACE
    assert take(told) == (1, 1, 0, 10)
    pipeline.settle()
    assert Assembly.objects.get().source_id == "claude-code:s1"


@pytest.mark.parametrize("tool", ["Bash", "Read", "Edit"])
@pytest.mark.parametrize("success", ["true", "false"])
def test_calls_whose_details_are_withheld_are_no_loop(take, tool, success):
    events = [event("user_prompt", 1, prompt="<REDACTED>")]
    for n in range(1, 31):
        events.append(event("api_request", 10 * n, **usage(n)))
        events.append(event("tool_result", 10 * n + 1, tool_name=tool, success=success))
    assert take([logs(*events)])[2] == 30
    assert not Finding.objects.exists()
