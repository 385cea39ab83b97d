import pytest

from ingest.trace import Author
from ingest.trace.rates import Rates
from insights.detectors.fix import Form
from insights.detectors.repeated_ask import DETECTOR
from insights.detectors.repeated_ask.carrying import carried_by
from insights.fixes import fix_for
from insights.models import Plan
from insights.replay.bills import Bill, Line
from tests.builder import RunBuilder, detect
from tests.insights.fixes.samples import fix_of, insight_of

ASK = "address the review feedback"
SIGNATURE = "*Written with the help of a model.*"
MUTATION = "mutation($id: ID!, $body: String!) { addComment(input: {subjectId: $id, body: $body}) { id } }"
DOLLAR_A_MILLION = Rates(input=1e-5, cache_read=1e-6, cache_write_5m=1e-5, cache_write_1h=1e-5, output=0)


def asking(ask=ASK, history=0, calls=2, skill="", **fields):
    run = RunBuilder(**fields)
    if history:
        run.prompt("go").read("cart.py", "word " * history).reply("Done.")
    run.prompt(ask)
    if skill:
        run.tool("Skill", {"skill": skill})
    for number in range(calls):
        run.read(f"part{number}.py")
    return run


def late(ask=ASK, **fields):
    return [asking(ask, history=110_000, calls=50, **fields) for _ in range(3)]


def invoking(skill, folder, cwd="/home/ana/shop"):
    notice = f"Base directory for this skill: {folder}/.claude/skills/{skill}"
    return RunBuilder(cwd=cwd).prompt(f"/{skill}").prompt(notice, Author.HARNESS).reply("Done.")


def replying(post, searches=True):
    run = RunBuilder().prompt("reply to the discussion")
    return (run.bash("gh discussion --help") if searches else run).bash(post)


def gain_in(*runs):
    [(_, findings)] = detect(DETECTOR, *runs)
    return findings[0].facts.gain


def test_a_turn_s_history_is_priced_as_it_was_paid_until_a_compaction():
    def line(step, read, fresh=0, **fields):
        usd = read * 1e-6 + fresh * 1e-5
        return Line(0, step, "m", DOLLAR_A_MILLION, fresh, read, 0, 0, 0, usd, True, **fields)

    lines = [
        line(1, 0, 110_000),
        line(3, 10_000, 100_000, kept=110_000),
        *(line(step, 110_000, kept=110_000) for step in range(4, 14)),
        line(15, 10_000, kept=10_000, compacted=True),
    ]
    carried = carried_by(Bill("codex", False, 10_000, 110_000, lines, [], []), 2, 15)
    assert (carried.context, carried.tokens) == (110_000, 100_000)
    assert (carried.usd, carried.carried_usd) == pytest.approx((2.12, 2))
    # Ten calls' history, less 4,200 tokens written, and 7,000 + 12,000 + 110,000 read.
    assert carried.high_usd == pytest.approx(1 - 0.042 - 0.129)
    assert carried.low_usd < 0


@pytest.mark.django_db
def test_a_late_chore_has_a_saving_outside_the_plan_and_a_forked_skill():
    insight = insight_of("repeated-ask", *late(agent="claude-code", skill="pr-comments"))
    assert "tokens of context" in insight.title
    assert 0 < insight.saving.low_usd < insight.saving.high_usd
    assert not any(finding.waste_usd for finding in insight.findings.all())
    assert insight.id not in str(Plan.objects.get().changes)
    (skill,) = fix_for(insight).files
    assert skill.path == ".claude/skills/address-review/SKILL.md"
    for part in ("\ncontext: fork\n---", "Follow the skill `pr-comments`.", "Do not push or post unless"):
        assert part in skill.text


@pytest.mark.django_db
def test_codex_is_told_to_spawn_without_history():
    (skill,) = fix_of("repeated-ask", *late(f"{ASK} and the failing checks", agent="codex")).files
    assert 'fork_turns: "none"' in skill.text
    assert "## Fix failing checks, if asked to" in skill.text
    assert "context: fork" not in skill.text


@pytest.mark.django_db
def test_a_chore_with_nothing_to_gain_is_small_and_has_no_fix():
    insight = insight_of("repeated-ask", *(asking(calls=30) for _ in range(3)))
    assert (insight.small, insight.saving, fix_for(insight).form) == (True, None, Form.NONE)


@pytest.mark.parametrize(
    "runs",
    [
        pytest.param(lambda: late("reply to the discussion"), id="it needs the conversation"),
        pytest.param(lambda: [asking(history=110_000, calls=3) for _ in range(3)], id="it takes few calls"),
        pytest.param(lambda: [asking(history=2000, calls=50) for _ in range(3)], id="little came before"),
    ],
)
def test_no_fresh_context_is_offered_if(runs):
    assert not gain_in(*runs()).fresh


def test_a_chore_that_went_to_the_installed_skill_does_not_count():
    assert not detect(DETECTOR, *late(skill="address-review"))


@pytest.mark.parametrize(
    ("name", "folders", "asker", "unshared"),
    [
        ("pr-feedback", ["/home/ana"] * 2, "bo", True),
        ("pr-feedback", ["/home/ana"] * 2, "ana", False),
        ("pr-feedback", ["/home/ana", "/home/ana/shop"], "bo", False),
        ("pr-feedback", ["/home/ana"], "bo", False),
        ("security-review", ["/home/ana"] * 2, "bo", False),
    ],
)
def test_a_skill_for_the_chore_that_others_lack_is_to_be_committed(name, folders, asker, unshared):
    asks = [asking(cwd=f"/home/{asker}/shop") for _ in range(3)]
    [(wording, _)] = detect(DETECTOR, *asks, *(invoking(name, folder) for folder in folders))
    assert wording.suggestion.startswith(f"Commit `{name}`") is unshared


@pytest.mark.django_db
def test_the_command_that_posted_is_kept_without_its_values():
    posts = [
        f"gh api graphql -f query='{MUTATION}' -f id=D_{n} -f body='Fix {n}.\n\n{SIGNATURE}'" for n in "123"
    ]
    insight = insight_of("repeated-ask", *map(replying, posts))
    (skill,) = fix_for(insight).files
    assert f"`gh api graphql -f query='{MUTATION}' -f id=<id> -f body=<body>`" in skill.text
    assert SIGNATURE in skill.text
    assert insight.saving.low_usd == 0 < insight.saving.high_usd


def test_a_closing_line_that_differs_is_not_kept():
    posts = [f"gh discussion comment 4 --body 'Thanks.\n\nThis is mended in release {n}.'" for n in "123"]
    recipe = gain_in(*map(replying, posts)).recipe
    assert (recipe.name, recipe.closing) == ("gh discussion comment", "")


def test_a_command_that_agents_know_is_no_recipe():
    assert not gain_in(*(replying("gh issue comment 4 --body Done", searches=False) for _ in range(3))).recipe
