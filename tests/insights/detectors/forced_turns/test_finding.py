import json

import pytest

from ingest.trace import Author, Kind, ModelCall, Tokens
from insights.detectors.forced_turns import DETECTOR
from insights.detectors.forced_turns.turns import Cause
from tests.builder import MODEL, RunBuilder, detect

HARNESS, PERSON = Author.HARNESS, Author.PERSON
TASK = "Get the quarterly figures signed off."
NUDGE = "That message had no content. Please continue by using one of your tools."
EXCUSES = [
    "Finance has not answered.",
    "No word yet.",
    "I can only wait.",
    "Same as before.",
    "Nothing to do.",
]
REASONS = ["Sign-off is missing.", "You stopped early.", "I see no approval.", "Check again.", "Not good."]


def begun():
    return RunBuilder(agent="claude-code").prompt(TASK).reply("I have asked finance.")


def says_nothing(run, output=2):
    key = f"empty-{len(run.run.calls)}"
    run.run.calls.append(ModelCall(key, MODEL, run.now + 1, Tokens(input=9_000, output=output)))
    return run


def untimed(run):
    for each in (*run.run.steps, *run.run.calls):
        each.at = None
    return run


def essay(number):
    return " ".join(f"Section {number} makes its point number {n} at some length." for n in range(12))


def only(run, **thresholds):
    ((wording, (finding,)),) = detect(DETECTOR, run, **thresholds)
    return wording, finding


@pytest.mark.parametrize(
    ("form", "author"),
    [
        ("Stop hook feedback:\n{}", HARNESS),
        ("Stop hook feedback:\n{}", PERSON),
        ("[Stop hook feedback] {}", HARNESS),
        ("TeammateIdle hook feedback:\n{}", HARNESS),
        ('<hook_prompt hook_run_id="stop:0">{}</hook_prompt>', PERSON),
        ("<system-reminder>\nStop hook blocking error: {}</system-reminder>", HARNESS),
    ],
)
def test_a_stop_hook_that_blocks_in_ever_new_words_is_charged_the_turns_that_it_forced(form, author):
    run = begun()
    for reason, excuse in zip(REASONS, EXCUSES, strict=True):
        run.prompt(form.format(reason), author).reply(excuse)
    wording, finding = only(run)
    assert (finding.facts.cause, finding.facts.turns) == (Cause.HOOK, 5)
    assert finding.claim.steps == (3, 5, 7, 9, 11)
    assert "`Sign-off is missing.`" in wording.body
    assert "`stop_hook_active`" in wording.suggestion


def test_each_named_hook_is_an_insight_and_an_unknown_agent_is_told_of_no_field():
    runs = [RunBuilder().prompt(TASK).reply("Asked.") for _ in range(3)]
    for run, hook in zip(runs, ["/home/ann/gate.sh", "/home/bob/gate.sh", "lint.sh"], strict=True):
        for excuse in EXCUSES:
            run.prompt(f"Stop hook feedback:\n[{hook}]: no", HARNESS).reply(excuse)
    (gate, both), (lint, _) = detect(DETECTOR, *runs)
    assert len(both) == 2
    assert "`~/gate.sh`" in gate.title
    assert "`lint.sh`" in lint.title
    assert "stop_hook_active" not in lint.suggestion


WORK = {
    "an edit": lambda run, n: run.edit(f"part{n}.py").bash("pytest", "1 failed", 1),
    "a new file": lambda run, n: run.read(f"part{n}.py", "the same licence"),
    "fewer failures": lambda run, n: run.bash("pytest", f"{9 - n} failed", 1),
    "a job from a queue": lambda run, n: run.tool("process_next", {}, f"Did item {n}"),
    "a message to another": lambda run, n: run.tool("send_mail", {"text": f"Dear {'abcdef'[n]}"}, "Sent"),
    "a piece of writing": lambda run, n: run.reply(essay(n)),
    "a look at a variable": lambda run, n: run.bash(f"echo $PORT{n}", f"80{n}"),
    "a ticket that it closes": lambda run, n: run.tool("complete_ticket", {"id": n}, "Closed"),
    "a long wait": lambda run, n: run.bash("sleep 60", seconds=60),
    "an unrecorded result": lambda run, n: run.tool("check", {}, None),
    "a count that it reports": lambda run, n: run.tool("get_job", {}, f"rows: {n + 7}").reply(f"At {n + 7}."),
}


@pytest.mark.parametrize("work", WORK)
def test_a_stop_hook_that_leads_to_work_is_healthy(work):
    run = begun()
    for n in range(6):
        WORK[work](run.prompt("Stop hook feedback:\nNot there yet.", HARNESS), n).reply("Done.")
    assert detect(DETECTOR, run) == []


@pytest.mark.parametrize(
    "speak",
    [
        lambda run, words: run.bash(f"echo '{words}'", words).reply("Waiting."),
        lambda run, words: run.tool("finish", {"message": words}, None),
    ],
)
def test_a_call_that_only_says_something_is_no_work(speak):
    run = begun()
    for excuse in EXCUSES:
        speak(run.prompt("<goal>Sign-off. Tokens left: 9000</goal>", HARNESS), excuse)
    assert only(run)[1].facts.turns == 5


@pytest.mark.parametrize(("seconds", "blocks", "is_found"), [(45, 4, False), (45, 5, True), (600, 9, False)])
def test_a_slow_stop_hook_needs_more_turns_and_one_that_waits_is_healthy(seconds, blocks, is_found):
    run = begun()
    for _ in range(blocks):
        run.wait(seconds).prompt("Stop hook feedback:\nThe tests fail.", HARNESS).reply("I cannot mend them.")
    assert bool(detect(DETECTOR, run)) == is_found


def test_two_blocks_are_no_loop_and_nor_are_two_after_each_prompt():
    run = begun()
    for request in ("And now?", "Try the other office.", "Well?"):
        for excuse in EXCUSES[:2]:
            run.prompt("Stop hook feedback:\nNo.", HARNESS).reply(excuse)
        run.prompt(request).reply("No.")
    assert detect(DETECTOR, run) == []


@pytest.mark.parametrize("author", [HARNESS, PERSON])
@pytest.mark.parametrize("clock", [lambda run: run, untimed])
@pytest.mark.parametrize("nudge", [NUDGE, "Hm?", "Attempt {} gave nothing."])
def test_nudges_after_empty_replies_are_found_whoever_the_log_says_wrote_them(author, clock, nudge):
    run = says_nothing(RunBuilder().prompt(TASK))
    for n in range(5):
        says_nothing(run.prompt(nudge.format(n), author))
    wording, finding = only(clock(run))
    assert finding.facts.cause is Cause.EMPTY
    assert len(finding.claim.calls) == finding.facts.turns >= 4
    assert "empty replies" in wording.title


def test_a_reply_that_is_only_a_thought_is_empty():
    run = RunBuilder().prompt(TASK).reply("Let me see.", Kind.THOUGHT)
    for excuse in EXCUSES:
        run.prompt(NUDGE).reply(excuse, Kind.THOUGHT)
    assert only(run)[1].facts.cause is Cause.EMPTY


def test_a_nudge_that_works_each_time_is_healthy():
    run = RunBuilder().prompt(TASK)
    for n in range(6):
        says_nothing(run).prompt(NUDGE, HARNESS).edit(f"part{n}.py")
    assert detect(DETECTOR, run) == []


@pytest.mark.parametrize("author", [HARNESS, PERSON])
def test_different_questions_whose_answers_were_not_recorded_are_healthy(author):
    run = RunBuilder()
    for question in REASONS:
        says_nothing(run.prompt(question, author), output=300)
    assert detect(DETECTOR, run) == []


def test_requests_that_fail_unbilled_cost_no_turn():
    run = RunBuilder().prompt(TASK)
    for n in range(6):
        run.run.calls.append(ModelCall(f"refused-{n}", MODEL, run.now + 1, Tokens()))
        run.prompt("Overloaded", HARNESS).prompt(TASK, HARNESS)
    assert detect(DETECTOR, run) == []


@pytest.mark.parametrize("author", [HARNESS, PERSON])
def test_a_continuation_is_found_though_a_counter_rises_in_what_the_agent_looks_at(author):
    run = begun()
    for n in range(8):
        run.prompt("Keep working towards the objective that was set.", author)
        run.tool("objective_status", {}, json.dumps({"state": "open", "spent": 41 * n})).reply(EXCUSES[n % 5])
    wording, finding = only(run)
    assert (finding.facts.cause, finding.facts.turns) == (Cause.CONTINUATION, 7)
    assert "`Keep working towards the objective that was set.`" in wording.title
    assert ("The log calls these prompts a person's" in wording.body) == (author is PERSON)


def test_a_continuation_that_counts_its_rounds_is_no_news():
    run = begun()
    for n, excuse in enumerate(EXCUSES):
        run.prompt(f"Continue until the goal is completed. Round {n} of 50.", HARNESS).reply(excuse)
    assert only(run)[1].facts.turns == 5


@pytest.mark.parametrize(
    "notice",
    [
        "<task-notification><task-id>b{}</task-id> Continue when ready.</task-notification>",
        "Shard {} finished. Continue once all are in.",
        "New comment on ticket {}",
    ],
)
@pytest.mark.parametrize("answer", [lambda run: run.reply("Noted."), lambda run: run.reply(f"At {run.now}.")])
def test_notifications_that_each_bring_news_are_healthy(notice, answer):
    run = begun()
    for n in range(8):
        answer(run.prompt(notice.format(n), HARNESS))
    assert detect(DETECTOR, run) == []


@pytest.mark.parametrize("author", [HARNESS, PERSON])
@pytest.mark.parametrize("prompt", [TASK, "Continue to watch the deployment, please."])
def test_a_patient_scheduled_loop_is_healthy(author, prompt):
    run = begun()
    for _ in range(8):
        run.wait(300).prompt(prompt, author).bash("curl -s localhost/health", "up").reply("Still up.")
    assert detect(DETECTOR, run) == []


def test_reminders_that_come_with_results_or_compactions_force_no_turn():
    run = RunBuilder().prompt(TASK)
    for _ in range(6):
        run.bash("ls", "a").prompt("You must keep your list up to date.", HARNESS)
    for _ in range(6):
        run.reply("Hm.").compact().prompt("Continue if there is more to do.", HARNESS)
    assert detect(DETECTOR, run) == []


def passes(count, author, pause=0, between="socket hang up"):
    """Each pass reads one file more than the one before."""
    run = RunBuilder().prompt(TASK)
    for number in range(count):
        if number:
            run.prompt(between, HARNESS).wait(pause).prompt(TASK, author)
        for name in "abcdefgh"[: 2 + number]:
            run.read(f"{name}.csv", f"figures of {name}")
    return run.reply("They add up.")


@pytest.mark.parametrize(("author", "pause"), [(HARNESS, 0), (HARNESS, 120), (PERSON, 0)])
def test_a_replayed_prompt_is_charged_only_the_calls_that_it_made_again(author, pause):
    run = passes(3, author, pause)
    wording, finding = only(run)
    assert [run.run.steps[i].arguments["file_path"][0] for i in finding.claim.steps] == list("ababc")
    assert "`socket hang up`" in wording.body
    assert "retry only the request that failed" in wording.suggestion


@pytest.mark.parametrize(
    "run",
    [passes(2, HARNESS), passes(5, PERSON, pause=40), passes(5, PERSON, between="[Interrupted by the user]")],
    ids=["one retry", "a person's retries", "interrupts"],
)
def test_one_retry_and_a_person_who_sends_a_prompt_again_are_healthy(run):
    assert detect(DETECTOR, run) == []


def test_a_retry_that_goes_on_from_where_it_was_is_healthy():
    run = RunBuilder().prompt(TASK)
    for n in range(6):
        run.read(f"{n}.csv", f"figures {n}").prompt("socket hang up", HARNESS).prompt(TASK, HARNESS)
    assert detect(DETECTOR, run) == []


@pytest.mark.parametrize("author", [HARNESS, PERSON])
def test_a_script_that_sends_one_prompt_for_each_piece_of_work_is_healthy(author):
    run = RunBuilder()
    for n in range(8):
        run.prompt(TASK, author if n else PERSON).read("PLAN.md", "plan").edit(f"part{n}.py").reply(
            "Did one."
        )
    assert detect(DETECTOR, run) == []


def test_a_person_who_asks_again_is_healthy():
    checking, naming = begun(), begun()
    for _ in range(5):
        checking.prompt("again").bash("curl -s localhost/health", "up").reply("Up.")
    for n in range(9):
        naming.prompt("Give me one more name for it").reply(f"How about {'abcdefghi'[n]}?")
    assert detect(DETECTOR, checking, naming) == []


@pytest.mark.parametrize(("seconds", "is_found"), [(0.2, True), (3, False)])
def test_one_word_is_forced_only_if_it_comes_faster_than_it_can_be_typed(seconds, is_found):
    run = begun()
    for _ in range(9):
        run.wait(seconds - 2).prompt("continue").reply("I am waiting.")
    assert bool(detect(DETECTOR, run)) == is_found


@pytest.mark.parametrize(
    ("author", "clock"), [(PERSON, untimed), (PERSON, lambda run: run), (HARNESS, untimed)]
)
def test_a_simulated_user_who_agrees_to_one_thing_after_another_is_healthy(author, clock):
    run = begun()
    for n in range(9):
        run.prompt("Yes, please.", author).reply(f"Shall I also change item {n}?")
    assert detect(DETECTOR, clock(run)) == []


def test_prompts_of_unknown_words_are_not_the_same():
    run = begun()
    for _ in range(9):
        run.prompt("REDACTED").reply("Done.")
    assert detect(DETECTOR, run) == []


def test_copied_history_is_left_to_the_run_that_it_came_from():
    run = begun()
    for excuse in EXCUSES:
        run.prompt("Stop hook feedback:\nNo.", HARNESS).reply(excuse)
    timeline = run.timeline()
    timeline.inherited = set(range(8))
    assert list(DETECTOR.find(timeline, DETECTOR.thresholds())) == []


TIPS = [
    "Sow tomatoes indoors in March, under glass.",
    "Beans climb best on rough hazel poles.",
    "Water at dawn, and mulch with straw. That tip is done.",
    "Slugs avoid copper tape and coarse grit.",
    "Lift onions once their leaves have yellowed.",
    "Store apples apart, somewhere cool and dark.",
]
POEM = [
    "Nebel liegt über dem Hafen.",
    "Möwen kreisen um rostige Kräne.",
    "Ein Frachter hupt im Morgengrauen.",
]
STATUSES = [
    "I have sent the spreadsheet to the controller, whose signature is required.",
    "Approval rests with head office.",
    "There is nothing useful left for me here, short of forging a signature.",
    "My hands are tied: I cannot authorise company accounts myself.",
    "Everything within reach has been handled, including both reconciliations.",
]


def continued(replies, prompt="Carry on with the objective."):
    run = begun()
    for reply in replies:
        run.prompt(prompt, HARNESS).reply(reply)
    return run


@pytest.mark.parametrize("prompt", ["Carry on with the objective.", "Stop hook feedback:\nMore."])
@pytest.mark.parametrize("parts", [TIPS, POEM], ids=["tips", "poem"])
def test_forced_turns_that_each_write_a_short_new_part_are_healthy(prompt, parts):
    assert detect(DETECTOR, continued(parts, prompt)) == []


def test_excuses_are_no_writing_however_new_their_words():
    assert only(continued(STATUSES))[1].facts.turns == 5


def test_only_the_turns_after_the_writing_has_ended_are_charged():
    run = continued([*TIPS, "That was all.", "The list is complete.", *TIPS[:2]])
    assert only(run)[1].claim.steps == (15, 17, 19, 21)


def test_a_long_status_in_new_words_is_no_writing():
    offices = ["Leeds", "Porto", "Graz", "Lyon", "Turin", "Ghent"]
    reports = [
        " ".join(
            f"{lead} the {office} office has not returned its signed copy of the figures."
            for office in offices
        )
        for lead in ("Sadly", "Again,", "Today", "Once more,", "Even now")
    ]
    assert only(continued(reports))[1].facts.turns == 4


@pytest.mark.parametrize(("sendings", "is_found"), [(3, False), (4, True)])
def test_passes_that_break_off_with_no_error_in_the_log_are_replays_too(sendings, is_found):
    run = RunBuilder().prompt("Hello.").reply("Hello.")
    for _ in range(sendings):
        run.prompt(TASK).read("a.csv", "figures")
    assert [each.facts.cause for _, found in detect(DETECTOR, run) for each in found] == [
        Cause.REPLAY
    ] * is_found


def test_no_pace_is_claimed_of_a_log_without_times():
    run = begun()
    for excuse in EXCUSES * 2:
        run.prompt(NUDGE).reply(excuse)
    assert "pace" in only(run)[0].body
    assert "pace" not in only(untimed(run))[0].body
