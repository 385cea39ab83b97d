import pytest

from ingest.trace import Author, Outcome
from insights.detectors.subagent_relay import DETECTOR
from tests.builder import RunBuilder, detect

BRIEF = "Find out why the nightly import drops rows, and mend it."
REWORDED = [
    BRIEF,
    "Rows go missing in the nightly import. Investigate the cause and fix it.",
    "You are a debugging expert. Fix the import job, which loses rows each night. Report what was wrong.",
    "Please repair the night's import job so that no rows are lost.",
]


def hand_on(run, brief, child=None, **fields):
    return run.tool("Agent", {"description": "Delegate", "prompt": brief}, "Started.", child=child, **fields)


def chain(briefs, also=lambda run: run, named=True, nested=False, root="main"):
    """The main run, a relay for each brief but the last, and the subagent that works."""
    runs = [hand_on(RunBuilder(root, agent="claude-code").prompt(BRIEF), briefs[0], f"{root}:0")]
    for n, brief in enumerate(briefs):
        parent = runs[-1].run.source_id if nested else root
        run = RunBuilder(f"{root}:{n}", agent="claude-code", parent_id=parent).prompt(brief, Author.AGENT)
        if briefs[n + 1 :]:
            also(hand_on(run, briefs[n + 1], f"{root}:{n + 1}" if named else None))
        else:
            run.edit("import.py")
        runs.append(run.reply("That is in hand."))
    return runs


@pytest.mark.parametrize("briefs", [[BRIEF] * 4, REWORDED, ["修复夜间导入丢失数据行的问题"] * 4])
@pytest.mark.parametrize(("named", "nested"), [(True, False), (False, True), (False, False)])
def test_a_chain_is_one_insight_that_charges_only_those_who_passed_the_task_on(briefs, named, nested):
    ((wording, findings),) = detect(DETECTOR, *chain(briefs, named=named, nested=nested))
    assert [(each.facts.position, each.claim.steps) for each in findings] == [
        (n, (0, 1, 2)) for n in (1, 2, 3)
    ]
    assert f"`{briefs[0]}` went through 3 subagents" in wording.body
    assert "CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH" in wording.suggestion


def test_chains_of_two_conversations_are_one_insight_and_not_one_chain():
    ((wording, _),) = detect(DETECTOR, *chain([BRIEF] * 3), *chain([BRIEF] * 4, root="other"))
    assert "3 subagents in a row" in wording.body
    assert "longest of 2 such chains" in wording.body


REPORT = " ".join(f"The {word} column held an empty value, so its rows were skipped." for word in "abcdefgh")
ERRANDS = {
    "waiting": lambda run: run.tool("TaskOutput", {"task_id": "t"}, "Done."),
    "a skill": lambda run: run.tool("Skill", {"skill": "delegating"}, "Loaded."),
    "closing": lambda run: run.tool("close_agent", {"id": "t"}, "Closed."),
    "a failed start": lambda run: hand_on(run, BRIEF, outcome=Outcome.ERROR),
    "passing the report back": lambda run: run.prompt(REPORT, Author.HARNESS).reply(f"It says: {REPORT}"),
}


@pytest.mark.parametrize("errand", ERRANDS)
def test_seeing_to_the_next_subagent_is_no_work(errand):
    assert detect(DETECTOR, *chain([BRIEF] * 3, ERRANDS[errand]))


WORK = {
    "splitting": lambda run: hand_on(run, "Also check the weekly import for dropped rows."),
    "reading": lambda run: run.read("import.py"),
    "checking": lambda run: run.bash("pytest", "3 passed"),
    "writing": lambda run: run.reply(REPORT),
}


@pytest.mark.parametrize("work", WORK)
def test_subagents_that_split_their_task_or_work_are_healthy(work):
    assert detect(DETECTOR, *chain([BRIEF] * 5, WORK[work])) == []


def test_subagents_that_ask_for_something_else_are_healthy():
    briefs = [BRIEF, "List the tables of the staging database.", "Which port does Postgres listen on?"]
    assert detect(DETECTOR, *chain(briefs)) == []


def test_a_single_hand_over_is_healthy_however_many_conversations_have_one():
    runs = [run for root in "abc" for run in chain([BRIEF] * 2, root=root)]
    assert detect(DETECTOR, *runs) == []
    assert detect(DETECTOR, *runs, min_relays=1)


def test_briefs_of_unknown_words_are_not_the_same():
    assert detect(DETECTOR, *chain(["REDACTED"] * 4)) == []


def test_runs_that_name_each_other_as_children_make_no_endless_chain():
    runs = [RunBuilder(name, parent_id="main").prompt(BRIEF, Author.AGENT) for name in "abc"]
    for run, child in zip(runs, "bcb", strict=True):
        hand_on(run, BRIEF, child)
    assert detect(DETECTOR, *runs) == []


NARROWING = [
    [
        "Prepare the mobile app for its spring release in both stores.",
        "Update the store screenshots of the mobile app.",
        "Crop the tablet screenshots for the store.",
    ],
    ["Lint the api, web and worker packages.", "Lint the api and web packages.", "Lint the web package."],
    [
        "Review the login flow of the portal for weaknesses.",
        "Review the token refresh in the login flow.",
        "Review whether renew_token in the login flow checks expiry.",
    ],
]


@pytest.mark.parametrize("briefs", NARROWING)
def test_subagents_that_narrow_the_task_down_are_healthy(briefs):
    assert detect(DETECTOR, *chain(briefs)) == []


@pytest.mark.parametrize(
    "briefs",
    [
        REWORDED[:3],
        REWORDED[1:],
        [
            f"{BRIEF} Accounting noticed gaps on Tuesday, customers complain, management worries.",
            *[BRIEF] * 2,
        ],
        [BRIEF, f"{BRIEF} See jobs/load.py.", f"You are an expert in databases. {BRIEF} See jobs/load.py."],
    ],
)
def test_two_that_reword_shorten_or_pad_the_task_are_a_relay(briefs):
    assert detect(DETECTOR, *chain(briefs))
