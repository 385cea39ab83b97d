import random

import msgspec
import pytest

from ingest.trace import Addition, Sort
from insights.detectors.fix import Form
from insights.detectors.heavy_prefix import DETECTOR
from insights.detectors.heavy_prefix.plain import tokenizer_of
from insights.fixes import fix_for
from insights.models import Insight, Plan
from tests.builder import START, RunBuilder, detect
from tests.insights.fixes.samples import insight_of

DAY = 86_400


def starting(tokens, who="ana", day=0, calls=12, model=None, parts=(), prompt="go", folder="shop", **fields):
    fields = {"agent": "claude-code", "cwd": f"/Users/{who}/{folder}"} | fields
    builder = RunBuilder(at=START + day * DAY, **fields).prompt(prompt)
    builder.fresh = tokens + len(prompt) // 4
    for number in range(calls):
        builder.edit(f"{builder.run.source_id}/{number}.py")
    builder.run.calls[0].added = tuple(parts)
    for call in builder.run.calls:
        call.model = model or call.model
    return builder


def several(tokens, count=4, first_day=0, **fields):
    return [starting(tokens + 100 * n, day=first_day + n, **fields) for n in range(count)]


def test_some_people_start_larger_and_are_counted_but_not_named():
    runs = [*several(25_000, who="ana"), *several(41_000, who="bruno"), *several(41_000, who="chloe")]
    [(wording, findings)] = detect(DETECTOR, *runs)
    assert wording.title == "Some Claude Code runs start at 41,000 tokens, and others here at 25,000"
    assert "2 people have such runs and 1 other has none" in wording.body
    assert "`/context`" in wording.suggestion
    assert len(findings) == 8
    shown = msgspec.json.encode([wording, findings]).decode()
    assert not any(name in shown for name in ("bruno", "chloe"))


def test_runs_start_larger_than_they_did():
    [(wording, _)] = detect(DETECTOR, *several(21_000), *several(33_000, first_day=10))
    assert wording.title == "Claude Code runs now start at 33,000 tokens, up from 21,000"


def test_everyone_starts_larger_than_a_plain_install_and_the_parts_are_named():
    parts = [
        Addition(Sort.INSTRUCTIONS, "AGENTS.md", 9000),
        Addition(Sort.INSTRUCTIONS, "MCP tool definitions", 14_000),
        Addition(Sort.INSTRUCTIONS, "system prompt", 5000),
    ]
    [(wording, _)] = detect(DETECTOR, *several(38_000, agent="codex", parts=parts))
    assert "a plain install at about 14,000" in wording.title
    assert "MCP tool definitions (14,000 tokens), `AGENTS.md` (9,000 tokens). None of these" in wording.body
    assert wording.suggestion == "Turn off the MCP servers that are not used here. Shorten `AGENTS.md`."


def test_servers_that_are_called_are_not_said_to_be_idle():
    runs = several(50_000, parts=[Addition(Sort.INSTRUCTIONS, "MCP tool definitions", 25_000)])
    runs[0].tool("mcp__crm__find", {}, "One account.").reply("Found.")
    [(wording, _)] = detect(DETECTOR, *runs)
    assert "None of these" not in wording.body


def test_a_part_that_the_lighter_runs_have_too_is_not_blamed():
    shared = [Addition(Sort.INSTRUCTIONS, "CLAUDE.md", 6000)]
    skills = [*shared, Addition(Sort.INSTRUCTIONS, "skill listing", 12_000)]
    runs = [*several(24_000, parts=shared), *several(36_000, who="bruno", parts=skills)]
    [(wording, _)] = detect(DETECTOR, *runs)
    assert wording.suggestion == "Remove the skills that are not used here."


def test_a_worktree_inside_the_repository_is_named_where_it_adds_tokens():
    [(wording, _)] = detect(DETECTOR, *several(24_000), *several(35_000, folder="shop/.worktrees/a"))
    assert "11,000 tokens larger in a worktree" in wording.body


@pytest.mark.parametrize(
    "others",
    [
        pytest.param(lambda: several(30_000), id="a little larger"),
        pytest.param(lambda: several(90_000, count=2), id="two runs"),
        pytest.param(
            lambda: [starting(size) for size in (50_000, 75_000, 110_000, 160_000)], id="no one size"
        ),
        pytest.param(lambda: several(60_000, parent_id="parent"), id="subagents"),
        pytest.param(lambda: several(45_000, prompt="word " * 30_000), id="long prompts"),
        pytest.param(lambda: several(90_000, parts=[Addition(Sort.HISTORY, "history")]), id="resumed"),
        pytest.param(lambda: several(36_000, model="claude-opus-4-7"), id="another tokenizer"),
        pytest.param(lambda: several(60_000, agent="home-made"), id="another agent"),
        pytest.param(lambda: several(2000), id="scripted calls without tools"),
        pytest.param(lambda: several(45_000, calls=2), id="brief runs"),
    ],
)
def test_stays_silent_beside_ordinary_runs(others):
    assert detect(DETECTOR, *several(25_000), *others()) == []


def test_a_fork_has_no_start_of_its_own():
    timeline = starting(60_000).timeline()
    timeline.inherited_calls = {0}
    assert DETECTOR.across.extract(timeline, DETECTOR.thresholds()) is None


def test_stays_silent_for_one_set_up_with_everyday_scatter():
    draw = random.Random(15)
    for _ in range(10):
        size = draw.randrange(12_000, 30_000)
        runs = [starting(round(size * draw.uniform(0.9, 1.1)), day=n, calls=8) for n in range(15)]
        assert detect(DETECTOR, *runs) == []


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("claude-sonnet-4-20250514", "us.anthropic.claude-opus-4-6-v1:0", True),
        ("claude-3-5-haiku-20241022", "anthropic/claude-sonnet-4.5", True),
        ("claude-opus-4.7", "claude-sonnet-5", True),
        ("claude-opus-4-6", "claude-opus-4-7", False),
        ("claude-opus-4-1", "claude-opus-4-10", False),
        ("gpt-5.5", "openai/gpt-5.4-mini", True),
        ("gpt-5.5", "gemini-3-pro", False),
    ],
)
def test_models_that_count_alike(one, other, alike):
    assert (tokenizer_of(one) == tokenizer_of(other)) is alike


def test_it_is_advice_with_a_saving_of_half_to_all_of_the_difference(db):
    light = [starting(25_000, day=day) for day in range(3)]
    heavy = [starting(45_000, who="bruno", day=day) for day in range(3)]
    newer = [starting(36_000, day=day, model="claude-opus-4-7") for day in range(3)]
    insight = insight_of("heavy-prefix", *light, *heavy)
    each_token = 3 * (3.75 + 11 * 0.3) / 1e6  # three runs write it once, and read it eleven times
    assert insight.saving == pytest.approx((10_000 * each_token, 20_000 * each_token), rel=0.001)
    assert (fix_for(insight).form, insight.stopped) == (Form.HABIT, False)
    assert not insight.findings.filter(waste_tokens__gt=0).exists()
    assert Plan.objects.get().changes == []
    # The same set-up on a model that counts more tokens is no saving.
    assert insight_of("heavy-prefix", *newer).saving.high_usd <= insight.saving.high_usd


def test_it_has_stopped_only_when_recent_runs_start_small(db):
    assert not insight_of("heavy-prefix", *several(45_000, count=6)).stopped
    insight_of("heavy-prefix", *several(22_000, count=6, first_day=7))
    assert Insight.objects.get(kind="heavy-prefix").stopped
