import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.trace import Author, Kind, Outcome, Tokens
from insights.detectors import stall
from insights.detectors.stall.finding import Thresholds, find
from insights.timeline.timeline import Timeline
from tests.builder import RunBuilder, detect
from tests.ingest.reading import read_runs

SPELLINGS = ["retry_budget", "retryBudget", "RETRY_BUDGET", "retry-budget", "retry.budget", "retry_budgets"]
LEADS = ["I must", "Next I", "Now I must", "I still must", "Again I must", "So I must"]
AGAIN = "I am going to sort out the failing deployment now."


def found(builder, **thresholds):
    return [finding for _, findings in detect(stall.DETECTOR, builder, **thresholds) for finding in findings]


def hunt(result=lambda spelling: "No matches", between=lambda run: None):
    run = RunBuilder().prompt("Double the retry budget.")
    for lead, spelling in zip(LEADS, SPELLINGS, strict=True):
        run.reply(f"{lead} work out which module defines the retry budget.")
        run.tool("Grep", {"pattern": spelling}, result(spelling))
        between(run)
    return run


def says(times, text=AGAIN, **fields):
    run = RunBuilder().prompt("Fix the deployment.")
    for _ in range(times):
        run.reply(text, **fields)
    return run


def test_a_reworded_search_that_finds_nothing_is_one_stall():
    [(wording, [finding])] = detect(stall.DETECTOR, hunt())
    assert finding.steps == finding.claim.steps == tuple(range(3, 13))
    assert "retryBudget" in wording.title
    assert "No matches" in wording.body


@pytest.mark.parametrize("text", [AGAIN, "我现在要去修复失败的部署。", "Сейчас я исправлю развёртывание."])
@pytest.mark.parametrize("kind", [Kind.REPLY, Kind.THOUGHT])
def test_words_alone_stall_on_their_third_repeat(text, kind):
    assert not found(says(3, text, kind=kind))
    [(wording, [finding])] = detect(stall.DETECTOR, says(4, text, kind=kind))
    assert finding.steps == (2, 3, 4)
    assert text in wording.title


def test_results_that_differ_only_in_ids_and_clocks_are_nothing_new():
    assert found(hunt(lambda spelling: f"No matches (took {sum(map(ord, spelling))} ms)"))


def test_respelled_searches_stall_with_no_words_between_them():
    run = RunBuilder()
    for spelling in SPELLINGS:
        run.bash(f"rg --hidden --line-number '{spelling}' services/legacy")
    assert len(found(run)) == 1


def test_a_cycle_needs_a_history_that_reaches_round_it():
    run = RunBuilder().prompt("Go.")
    for text in ["Perhaps the cache is stale.", "The lock file may be wrong.", "It could be DNS."] * 3:
        run.reply(text)
    assert found(run)
    assert not found(run, history=1)


def test_a_nudge_from_the_harness_and_empty_text_do_not_clear_the_streak():
    run = RunBuilder().prompt("Go.")
    for _ in range(6):
        run.reply(AGAIN).reply(" ").prompt("Keep going.", Author.HARNESS)
    assert len(found(run)) == 1


def test_the_same_stall_in_two_runs_is_one_insight():
    [(wording, _)] = detect(stall.DETECTOR, hunt(), hunt())
    assert "2 runs" in wording.body


def test_tokens_are_all_that_the_model_calls_were_billed_for():
    assert found(says(4, tokens=Tokens(cache_read=240, output=10)))
    assert not found(says(4, tokens=Tokens(cache_read=239, output=10)))


def test_tokens_are_estimated_where_there_is_no_usage():
    run = says(4)
    run.run.calls.clear()
    assert not found(run)
    run.run.steps[0].text = "A long task. " * 100
    assert found(run)


def test_the_window_and_epsilon_can_be_set():
    assert found(says(2), window=1)
    assert not found(says(5), window=5)
    assert not found(says(5), epsilon=0)


@pytest.mark.parametrize(
    "result", [lambda spelling: f"src/{spelling}.py", lambda spelling: f"{sum(map(ord, spelling))} hits"]
)
def test_a_new_result_is_progress_whatever_the_words(result):
    assert not found(hunt(result))


def test_results_that_were_not_recorded_are_not_equal():
    assert not found(hunt(lambda spelling: None))


@pytest.mark.parametrize(
    "between",
    [
        lambda run: run.prompt("Try another spelling."),
        lambda run: run.compact(),
        lambda run: run.edit("app.py", new=f"version {len(run.run.steps)}"),
        lambda run: run.bash("sleep 45"),
    ],
    ids=["prompt", "compaction", "edit", "pause"],
)
def test_a_fresh_start_or_a_pause_between_tries_is_silent(between):
    assert not found(hunt(between=between))


def test_one_search_in_many_places_is_silent():
    run = RunBuilder()
    for folder in ["api", "web", "jobs", "docs", "cli", "infra"]:
        run.tool("Grep", {"pattern": "retry_budget", "path": f"/home/dev/shop/{folder}"}, "No matches")
    assert not found(run)


def test_searches_for_different_things_in_one_place_are_silent():
    run, shell = RunBuilder(), RunBuilder()
    for name in ["invoice", "Coupon", "parcel", "WAREHOUSE", "refund", "basket"]:
        arguments = {"pattern": name, "path": "/home/dev/shop/services/legacy", "output_mode": "content"}
        run.tool("Grep", arguments, "No matches")
        shell.bash(f"rg --hidden --line-number {name} services/legacy/billing")
    assert not found(run)
    assert not found(shell)


def test_one_batch_of_calls_is_silent():
    run = RunBuilder()
    for spelling in SPELLINGS:
        run.tool("Grep", {"pattern": spelling}, "No matches")
    assert found(run)
    for step in run.run.steps:
        step.call = run.run.calls[0].key
    assert not found(run)


def test_a_single_retry_of_a_thought_a_reply_and_a_call_is_silent():
    run = RunBuilder()
    for _ in range(2):
        run.reply("The tree may be dirty.", Kind.THOUGHT).reply("Checking it.").bash("git status", "clean")
    assert not found(run)


@pytest.mark.parametrize(
    ("tool", "arguments", "outcome"),
    [
        ("TodoWrite", {"todos": []}, Outcome.OK),
        ("TaskOutput", {"task_id": "build"}, Outcome.OK),
        ("Bash", {"command": "make deploy"}, Outcome.DECLINED),
    ],
)
def test_bookkeeping_status_checks_and_declined_calls_are_silent(tool, arguments, outcome):
    run = RunBuilder()
    for _ in range(8):
        run.reply(AGAIN).tool(tool, arguments, "Noted.", outcome)
    assert not found(run)


def test_answers_to_a_scheduled_prompt_are_silent():
    run = RunBuilder()
    for _ in range(8):
        run.wait(600).prompt("Check the queue.", Author.HARNESS).reply("The queue is still empty.")
    assert not found(run)


def test_history_copied_from_another_run_is_silent():
    run = hunt().run
    assert not list(find(Timeline(run, inherited=set(range(len(run.steps)))), Thresholds()))


@given(st.lists(st.sampled_from(["say", "look", "edit", "prompt"]), max_size=40))
def test_findings_never_overlap_or_hold_a_change_or_a_prompt(moves):
    run = RunBuilder()
    for i, move in enumerate(moves):
        for _ in range(3):
            if move == "say":
                run.reply(AGAIN)
            elif move == "look":
                run.bash("git status", "clean")
        if move == "edit":
            run.edit("app.py", new=f"version {i}")
        elif move == "prompt":
            run.prompt("Go on.")
    cited = [i for finding in found(run) for i in finding.steps]
    assert len(cited) == len(set(cited))
    assert all(run.run.steps[i].text == AGAIN or run.run.steps[i].tool == "Bash" for i in cited)


def test_it_loads_nothing_heavy():
    script = "import sys, insights.detectors.stall; print({'numpy', 'django', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_the_quiet_cases_are_quiet_and_the_stalled_one_is_not(shared):
    def stalls(folder):
        runs = read_runs(folder.rglob("*.jsonl"))
        return sum(len(list(find(Timeline(run), Thresholds()))) for run in runs)

    assert stalls(shared / "cases" / "stall-reworded") == 1
    assert {stalls(folder) for folder in shared.glob("cases/quiet-*")} == {0}


ROOMS = ["kitchen", "attic", "cellar", "porch", "pantry", "study", "garage", "hallway"]
ROOMS += ["nursery", "laundry", "balcony", "lounge", "loft", "shed"]


@pytest.mark.parametrize("items", [ROOMS, ROOMS[:5], [f"flat {n}" for n in range(101, 117)]])
def test_like_worded_replies_on_different_items_are_silent(items):
    run = RunBuilder().prompt("Report on each smoke alarm.")
    for item in items:
        run.reply(f"The smoke alarm in the {item} was tested, and its battery is good for another year.")
    assert not found(run)


@pytest.mark.parametrize(
    "texts",
    [
        [f"Waiting for the deployment to come up, after {n} checks." for n in range(2, 9)],
        [f"{AGAIN} {word}." for word in ("Promptly", "Honest", "Truly", "Straight away", "Quickly")],
    ],
)
def test_a_count_or_a_new_word_in_a_promise_names_no_item(texts):
    run = RunBuilder().prompt("Fix the deployment.")
    for text in texts:
        run.reply(text)
    assert found(run)
