import pytest
from msgspec.structs import replace

from ingest.trace import ModelCall, Outcome, Tokens
from insights.detectors.cache_rebuild import DETECTOR
from insights.detectors.cache_rebuild.finding import Thresholds
from insights.timeline.timeline import Timeline
from tests.builder import MODEL, RATES, RunBuilder, detect

WRITTEN = Tokens(cache_write_5m=80_000)
REWRITTEN = Tokens(cache_read=10_000, cache_write_5m=71_000)
READ = Tokens(cache_read=80_000, cache_write_5m=1_000)


def talk(*usage, pause=0, **fields):
    builder = RunBuilder(**fields)
    for tokens in usage:
        builder.prompt("Next").reply("Done.", tokens=tokens).wait(pause)
    return builder


def only(builder):
    [(wording, findings)] = detect(DETECTOR, builder)
    return wording, findings


def test_a_pause_is_charged_the_tokens_that_were_not_read():
    wording, [finding] = only(talk(WRITTEN, REWRITTEN, pause=1200))
    assert (finding.subject, finding.claim.rebuilt) == ("pause", ((1, 70_000),))
    assert "20 minutes" in wording.body


def test_a_slow_command_is_named_as_the_pause():
    builder = RunBuilder().bash("bazel build //...", tokens=WRITTEN, seconds=4000)
    assert "`bazel build`" in only(builder.reply("Built.", tokens=REWRITTEN))[0].suggestion


def test_a_change_of_model_is_named():
    builder = talk(READ, Tokens(cache_write_5m=82_000))
    builder.run.calls[1].model = "other-model"
    assert "to `other-model`" in only(builder)[0].body


def test_caching_that_is_off_is_one_finding_for_the_run():
    _, [finding] = only(talk(*[Tokens(input=15_000)] * 4, agent="opencode"))
    assert (finding.subject, finding.facts.tokens) == ("caching-off", 45_000)


def test_an_unexplained_miss_says_what_came_before_it():
    loading = RunBuilder().tool("ToolSearch", {"query": "a"}, tokens=WRITTEN).reply("So.", tokens=REWRITTEN)
    assert "tool search" in only(loading)[0].suggestion
    assert "a new turn" in only(talk(WRITTEN, REWRITTEN))[0].title


def test_a_provider_that_caches_by_itself_is_reported_only_if_it_keeps_missing():
    hit, miss = Tokens(cache_read=79_000, input=1_000), Tokens(cache_read=2_000, input=78_000)
    assert len(only(talk(hit, miss, miss, miss))[1]) == 3
    assert detect(DETECTOR, talk(*[hit] * 30, miss, hit, miss, hit, miss)) == []


def test_misses_before_anything_was_cached_are_no_rebuilds():
    miss = Tokens(input=80_000)
    assert detect(DETECTOR, talk(miss, miss, miss, miss, Tokens(cache_read=79_000, input=1_000))) == []


def test_a_lone_miss_after_an_interruption_is_left_alone():
    run = RunBuilder().tool("Bash", {"command": "make"}, "Stopped", Outcome.DECLINED, tokens=WRITTEN)
    assert detect(DETECTOR, run.reply("So.", tokens=REWRITTEN)) == []


@pytest.mark.parametrize(
    "usage",
    [
        [WRITTEN],
        [WRITTEN, READ],
        [WRITTEN, Tokens(cache_write_5m=40_000)],
        [Tokens(cache_write_5m=5_000)] * 2,
        [Tokens(input=80_000)] * 3,
    ],
    ids=["a start", "a hit", "a rewind", "a small context", "no cache figures"],
)
@pytest.mark.parametrize("pause", [0, 1200])
def test_stays_silent_for(usage, pause):
    assert detect(DETECTOR, talk(*usage, pause=pause)) == []


def test_a_compaction_is_no_rebuild():
    assert detect(DETECTOR, talk(WRITTEN, pause=1200).compact().reply("So.", tokens=WRITTEN)) == []


def test_a_side_call_to_another_model_is_no_switch():
    builder = talk(WRITTEN).reply("A title", tokens=WRITTEN).reply("So.", tokens=READ)
    builder.run.calls[1].model = "small-model"
    assert detect(DETECTOR, builder) == []


def test_copied_history_and_models_with_no_cache_price_are_left_out():
    run = talk(WRITTEN, REWRITTEN, pause=1200).run
    copied = Timeline(run, [RATES] * 2, inherited_calls={0, 1})
    flat = Timeline(run, [replace(RATES, cache_read=RATES.input)] * 2)
    assert [*DETECTOR.find(copied, Thresholds()), *DETECTOR.find(flat, Thresholds())] == []


def beside(builder, tokens, every=240, times=5, model=MODEL):
    """Make calls that issue no step, as a warming of the cache does."""
    for _ in range(times):
        key = f"aside-{len(builder.run.calls)}"
        builder.run.calls.append(ModelCall(key, model, builder.wait(every).now, tokens, aside=True))
    return builder


def test_a_call_beside_the_conversation_is_no_rebuild_and_hides_none():
    summarised = talk(WRITTEN, WRITTEN, READ)
    titled = talk(WRITTEN, Tokens(input=300), REWRITTEN, pause=600)
    summarised.run.calls[1].aside = titled.run.calls[1].aside = True
    assert detect(DETECTOR, summarised) == []
    assert only(titled)[1][0].claim.rebuilt == ((2, 70_000),)


def test_a_miss_after_warming_is_not_blamed_on_the_pause():
    _, [finding] = only(beside(talk(WRITTEN), READ).reply("So.", tokens=REWRITTEN))
    assert finding.subject == "unknown"


def test_a_pause_is_counted_from_the_last_warming():
    wording, _ = only(beside(talk(WRITTEN), READ).wait(600).reply("So.", tokens=REWRITTEN))
    assert "10 minutes" in wording.body


@pytest.mark.parametrize(("tokens", "model"), [(Tokens(cache_read=2_000), MODEL), (READ, "other-model")])
def test_a_call_with_another_prompt_or_model_warms_nothing(tokens, model):
    wording, _ = only(beside(talk(WRITTEN), tokens, model=model).reply("So.", tokens=REWRITTEN))
    assert "20 minutes" in wording.body
