import pytest

from ingest.formats.openhands import SOURCE
from ingest.trace import Outcome
from ingest.trace.images import image_mark
from tests.ingest.formats import benchmark_samples as samples
from tests.ingest.formats.benchmark_samples import authors, outline, picture, runs_in, tokens, tools, write
from tests.ingest.reading import read_runs


def said(content, **fields):
    return {"kind": "MessageEvent", "source": "user", "llm_message": samples.user(content), **fields}


def replied(text, response="r", **fields):
    message = {"role": "assistant", "content": text}
    return {"kind": "MessageEvent", "llm_message": message, "llm_response_id": response, **fields}


def acted(link, response="r"):
    return {"kind": "ActionEvent", "tool_name": "browser", "tool_call_id": link, "llm_response_id": response}


def seen(link, **observation):
    return {"kind": "ObservationEvent", "tool_call_id": link, "observation": observation}


def timed(events, pause=3):
    return [
        {"id": f"e{n}", "timestamp": 1_780_000_000 + n * pause, "source": "agent", **event}
        for n, event in enumerate([said("Mend the gate."), *events])
    ]


def run_of(folder, *events, pause=3):
    (run,) = runs_in(folder, timed(events, pause))
    return run


@pytest.mark.parametrize(
    ("events", "pause", "expected"),
    [
        ([replied([]), said("Act now.")], 3, ["harness"]),
        ([replied([]), said("Are you there?")], 60, ["person"]),
        ([replied("Which gate?"), said("The north one.")], 3, ["person"]),
        ([replied("Done."), said("Paint it too.")], 0.1, ["person"]),
        ([replied("Done."), said("Go on."), replied("Done."), said("Go on.")], 0.1, ["person", "harness"]),
        ([replied("Done."), said("Go on."), replied("Done."), said("Go on.")], 20, ["person", "person"]),
        ([replied("Done.", critic_result={"score": 0.2}), said("Not good enough.")], 0.1, ["harness"]),
        ([replied("Done."), said("Please continue on whatever approach suits.")], 60, ["harness"]),
        ([replied("Done."), said("Tests still fail.", source="environment")], 60, ["harness"]),
        ([said("Missing required parameters for function 'terminal': command")], 60, ["harness"]),
        ([replied("Done."), said("Now the fence.", sender="planner")], 60, ["agent"]),
    ],
)
def test_a_message_in_the_user_s_name_gets_its_true_author(tmp_path, events, pause, expected):
    assert authors(run_of(tmp_path, *events, pause=pause)) == ["person", *expected]


def test_each_empty_reply_is_a_model_call(tmp_path):
    run = run_of(tmp_path, *[replied([]), said("Act now.")] * 3)
    assert (len({call.key for call in run.calls}), outline(run)) == (3, ["prompt"] * 4)


def test_each_condensation_is_a_step_and_its_summary_a_call_aside(tmp_path):
    summary = {"kind": "Condensation", "summary": "So far.", "llm_response_id": "s"}
    run = run_of(tmp_path, replied("Well."), summary, summary, {**summary, "summary": None})
    assert outline(run)[2:] == ["compaction"] * 3
    assert [call.aside for call in run.calls] == [False, True, True]


def test_responses_that_share_an_id_stay_apart_and_sibling_calls_together(tmp_path):
    refusal = {"kind": "AgentErrorEvent", "tool_call_id": "a", "error": "Invalid."}
    run = run_of(tmp_path, acted("a"), refusal, acted("b"), seen("b"), acted("c"), seen("c"))
    first, second = (call.key for call in run.calls)
    assert [step.call for step in tools(run)] == [first, first, second]


def test_classic_responses_that_share_an_id_stay_apart(tmp_path):
    events = samples.classic_events()
    events[4]["tool_call_metadata"]["model_response"]["usage"]["prompt_tokens"] = 150
    assert tokens(runs_in(tmp_path, events)[0]) == 490


def test_images_leave_marks(tmp_path):
    shown = said([{"type": "image", "image_urls": [f"data:image/png;base64,{picture(1)}"]}])
    run = run_of(tmp_path, shown, acted("a"), seen("a", content="Page", screenshot_data=picture(2)))
    assert run.steps[1].text == image_mark(picture(1))
    assert run.steps[2].result == f"Page\n{image_mark(picture(2))}"


def test_a_tool_call_that_another_agent_reports_twice_is_one_step(tmp_path):
    report = {"kind": "ACPToolCallEvent", "tool_call_id": "a", "tool_kind": "execute", "title": "Run"}
    ended = {**report, "status": "failed", "raw_input": {"command": "make"}, "raw_output": "No rule"}
    (step,) = tools(run_of(tmp_path, {**report, "status": "pending"}, ended))
    assert (step.arguments, step.result, step.outcome) == ({"command": "make"}, "No rule", Outcome.ERROR)


def test_a_server_s_events_give_the_latest_totals_and_status(tmp_path):
    def update(sent):
        used = {"accumulated_token_usage": {"prompt_tokens": sent}}
        state = {
            "stats": {"usage_to_metrics": {"agent": used, "condenser": used}},
            "execution_status": "stuck",
        }
        return {"kind": "ConversationStateUpdateEvent", "key": "full_state", "value": state}

    run = run_of(tmp_path, update(10), replied("Well."), update(70))
    assert (tokens(run), run.exit_status) == (140, "stuck")


def saved(folder, name, roles, response):
    state = {**samples.sdk_state(), "id": name, "stats": {"usage_to_metrics": roles}}
    events = enumerate(timed([replied("Well.", response)]))
    return [
        write(folder, "base_state.json", state),
        *(write(folder, f"events/event-{n:05d}-x.json", event) for n, event in events),
    ]


def test_a_subagent_s_usage_counts_once_whether_or_not_it_was_saved(tmp_path):
    roles = {"agent": samples.metrics("r1"), "task:1": samples.metrics("k1")}
    paths = saved(tmp_path, "main", roles, "r1")
    (alone,) = read_runs(paths)
    assert [call.aside for call in alone.calls] == [False, True]
    paths += saved(tmp_path / "subagents/helper", "helper", {"agent": samples.metrics("k1")}, "k1")
    assert {run.source_id: (run.parent_id, tokens(run)) for run in read_runs(paths)} == {
        "main": (None, 220),
        "helper": ("main", 220),
    }


@pytest.mark.parametrize(
    ("variable", "below"),
    [
        ("HOME", ".openhands/conversations"),
        ("OPENHANDS_PERSISTENCE_DIR", "conversations"),
        ("OPENHANDS_CONVERSATIONS_DIR", ""),
    ],
)
def test_conversations_are_followed_where_a_variable_moves_them(variable, below, tmp_path, monkeypatch):
    monkeypatch.setenv(variable, str(tmp_path))
    assert [folder.root for folder in SOURCE.folders()] == [tmp_path / below]
