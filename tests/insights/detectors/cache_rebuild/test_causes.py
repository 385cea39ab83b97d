import pytest

from ingest.trace import Change, Setting, Tokens
from insights.detectors.cache_rebuild import DETECTOR
from insights.detectors.shared.versions import UPGRADE
from insights.ledger.lifetimes import lifetime_of
from tests.builder import MODEL, RunBuilder, detect
from tests.insights.detectors.cache_rebuild.test_finding import READ, REWRITTEN, WRITTEN, only, talk
from tests.insights.fixes.samples import fix_of


def changing(*settings, tokens=REWRITTEN, model=MODEL, pause=0):
    builder = talk(WRITTEN, tokens, pause=pause)
    builder.run.calls[1].changed = tuple(Change(setting, "old", "new") for setting in settings)
    for call in builder.run.calls:
        call.model = model
    return builder


def subjects(builder):
    return [finding.subject for _, findings in detect(DETECTOR, builder) for finding in findings]


def test_each_cause_is_an_insight_with_its_own_title_and_advice():
    wordings = [wording for wording, _ in detect(DETECTOR, *map(changing, Setting))]
    assert (
        len({each.title for each in wordings}) == len({each.suggestion for each in wordings}) == len(Setting)
    )


@pytest.mark.parametrize("setting", Setting)
def test_a_change_that_keeps_the_cache_or_follows_a_rewind_is_no_finding(setting):
    assert subjects(changing(setting, tokens=READ)) == []
    assert subjects(changing(setting, tokens=Tokens(cache_write_5m=40_000))) == []


def test_an_upgrade_explains_the_tools_and_prompt_that_came_with_it():
    assert subjects(changing(Setting.SYSTEM, Setting.TOOLS, Setting.VERSION)) == ["upgrade"]


def test_the_thinking_setting_is_a_correlation_that_an_upgrade_ends():
    wording, _ = only(changing(Setting.THINKING))
    assert "correlation" in wording.body
    assert "`old`" not in wording.body
    assert wording.suggestion.startswith(UPGRADE)


def test_tools_that_a_search_changed_are_to_be_searched_for_early():
    builder = RunBuilder().tool("ToolSearch", {"query": "a"}, tokens=WRITTEN).reply("So.", tokens=REWRITTEN)
    builder.run.calls[1].changed = (Change(Setting.TOOLS),)
    assert "search once, early" in only(builder)[0].suggestion


@pytest.mark.parametrize(
    ("model", "minutes", "changed", "cause"),
    [
        (MODEL, 8, [Setting.EFFORT], "pause"),
        ("gpt-5.6", 8, [Setting.EFFORT], "effort"),
        ("gpt-5.6", 8, [], "unknown"),
        ("gpt-5.6", 40, [Setting.EFFORT], "pause"),
        ("gpt-5.5", 40, [Setting.EFFORT], "effort"),
        ("gpt-5.5", 40, [], "pause"),
    ],
)
def test_a_pause_is_blamed_only_beyond_the_models_cache_lifetime(model, minutes, changed, cause):
    assert subjects(changing(*changed, model=model, pause=60 * minutes)) == [cause]


@pytest.mark.parametrize(
    ("model", "minutes"),
    [("openai/GPT-6", 30), ("o3-mini", 30), ("codex-mini", 30), ("gpt-oss-120b", 5), ("gemini-3-pro", 5)],
)
def test_the_lifetime_goes_by_the_models_maker(model, minutes):
    assert lifetime_of(model, wrote_for_an_hour=False).least == 60 * minutes


@pytest.mark.parametrize(
    ("model", "tiers", "cause"),
    [
        (MODEL, [None, None, "fast"], "speed"),
        (MODEL, ["fast", None, "fast"], "unknown"),
        ("gpt-5.6", ["priority", "priority", None], "speed"),
    ],
)
def test_fast_mode_costs_the_cache_once_and_a_service_tier_each_time(model, tiers, cause):
    builder = talk(WRITTEN, READ, REWRITTEN)
    for call, tier in zip(builder.run.calls, tiers, strict=True):
        call.model, call.tier = model, tier
    assert subjects(builder) == [cause]


@pytest.mark.parametrize(
    ("version", "advice"),
    [("2.1.42", UPGRADE), ("2.1.300", "Leave `idleCompaction` on")],
)
def test_an_upgrade_is_advised_only_below_the_version_with_idle_compaction(version, advice):
    suggestion = only(talk(WRITTEN, REWRITTEN, pause=900, agent="claude-code", agent_version=version))[
        0
    ].suggestion
    assert advice in suggestion
    assert ("Upgrade" in suggestion) == ("Upgrade" in advice)


def test_pauses_are_told_apart_by_their_cache_and_state_their_threshold():
    short = talk(WRITTEN, REWRITTEN, REWRITTEN, pause=900, agent_version="2.1.17")
    long = talk(Tokens(cache_write_1h=80_000), Tokens(cache_write_1h=81_000), pause=3 * 3600)
    [(wording, _)] = detect(DETECTOR, short, long)
    five, hour = wording.body.split("The other 1 had the one-hour cache")
    assert all(part in five for part in ("2 of these calls had the five-minute", "15 minutes", "2.1.17"))
    assert all(part in hour for part in ("3 hours", "under $0.75"))
    assert "(5 minutes in some of these runs, 60 minutes in the others)" in wording.suggestion


def test_a_pause_is_cited_with_the_lifetime_that_it_outlasted():
    [(wording, [finding])] = detect(DETECTOR, talk(WRITTEN, REWRITTEN, pause=420))
    assert finding.detail.endswith("after a pause of 7 minutes, on a cache good for 5 minutes")
    assert "a break of more than 5 minutes" in wording.suggestion


@pytest.mark.parametrize(
    ("agent", "version", "step"),
    [
        ("claude-code", "2.1.42", UPGRADE),
        ("claude-code", "2.1.200", "in a new conversation"),
        ("pi", "0.1.0", "compare the start of two requests"),
    ],
)
def test_a_miss_with_no_cause_still_says_what_to_do_next(agent, version, step):
    wording, _ = only(talk(WRITTEN, REWRITTEN, agent=agent, agent_version=version))
    assert step in wording.suggestion
    assert "MCP server" in wording.suggestion
    assert ("Upgrade" in wording.suggestion) == (step == UPGRADE)


def test_idle_compaction_is_mentioned_only_for_claude_code():
    advice = [
        only(talk(WRITTEN, REWRITTEN, pause=900, agent=name))[0].suggestion for name in ("claude-code", "pi")
    ]
    assert ["idleCompaction" in each for each in advice] == [True, False]


def test_a_stored_change_reaches_the_fix(db):
    assert "Choose the effort" in fix_of("cache-rebuild", changing(Setting.EFFORT)).summary
