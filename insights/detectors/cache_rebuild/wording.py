from collections.abc import Callable, Sequence
from statistics import median

from insights.detectors.base import Finding, Wording
from insights.detectors.cache_rebuild.finding import Facts, duration
from insights.detectors.cache_rebuild.rebuilds import HOUR, Cause
from insights.text.phrases import code, plural


def hour_cache_gain(runs: Sequence[Sequence[Finding[Facts]]]) -> float:
    """Sum the dollars that a one-hour cache would have saved in these runs; negative if it costs more."""
    return sum(run[0].facts.hour_saves_usd - run[0].facts.hour_adds_usd for run in runs)


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = [finding.facts for run in runs for finding in run]
    calls = plural(sum(each.calls for each in facts), "model call")
    paid = (
        f"{calls} in {plural(len(runs), 'run')} paid full price for {sum(f.tokens for f in facts):,} tokens"
    )
    largest = max(facts, key=lambda each: each.tokens)
    match largest.cause:
        case Cause.PAUSE:
            pauses = [each.pause_seconds or 0 for each in facts]
            length = duration(median(pauses))
            return Wording(
                f"{'Long tool calls' if _mostly(facts, lambda each: each.waited_for) else 'Pauses'} let the "
                "prompt cache expire, and the context is paid for again",
                f"{paid} that had been cached. "
                + (f"The pause lasted {length}." if len(facts) == 1 else f"The typical pause was {length}."),
                _advise_on_pauses(facts, hour_cache_gain(runs)),
            )
        case Cause.SWITCH:
            return Wording(
                "Changing model in mid-conversation pays for the context again",
                f"{paid} that the previous model had cached: each model has a cache of its own. The largest "
                f"was a change from {code(largest.previous_model)} to {code(largest.model)}.",
                "Choose the model before a task begins. To change it later, compact first, or give the other "
                "model a new conversation or a subagent with only what it needs.",
            )
        case Cause.OFF:
            return Wording(
                "Prompt caching is off, so every call pays for the whole conversation",
                f"{paid} that the call before had already sent. {code(largest.model)} has a cache, but these "
                "runs never wrote to it or read from it.",
                "Turn prompt caching on: "
                + ("unset `DISABLE_PROMPT_CACHING`, and " if largest.agent == "claude-code" else "")
                + "check that requests carry `cache_control` and that no gateway strips it.",
            )
        case Cause.UNKNOWN:
            when, advice = _account_for_misses(facts)
            return Wording(
                f"The prompt cache is lost {when}",
                f"{paid} that had been cached, with no long pause, change of model or compaction first. "
                "The usual cause is a change near the start of the prompt.",
                advice,
            )


def _mostly(facts: list[Facts], test: Callable[[Facts], object]) -> bool:
    return 2 * sum(each.tokens for each in facts if test(each)) >= sum(each.tokens for each in facts)


def _account_for_misses(facts: list[Facts]) -> tuple[str, str]:
    """Say when most of the cache was lost, and what to do."""
    if _mostly(facts, lambda each: each.loaded_tools):
        return "when a tool search loads more tools", (
            "Most of this was lost just after a tool search loaded more tools. Have the tools that this "
            "project always needs loaded from the start, while the context is small."
        )
    if _mostly(facts, lambda each: each.new_turn):
        return "when a new turn begins", (
            "Most of this was lost at the start of a turn. Between the turns of a long conversation, leave "
            "the mode, effort, MCP servers and instruction files as they are, or compact first."
        )
    return "in the middle of a turn", (
        "Most of this was lost in the middle of a turn. If a gateway is in the way, check that it sends a "
        "conversation to one region and account. Keep text that changes out of the system prompt."
    )


def calls_for_hour_cache(facts: list[Facts], gain: float) -> bool:
    return gain > 0 and _mostly(facts, lambda each: each.lifetime_seconds < (each.pause_seconds or 0) < HOUR)


def _advise_on_pauses(facts: list[Facts], gain: float) -> str:
    if calls_for_hour_cache(facts, gain):
        name = "subagentPromptCacheTtl" if _mostly(facts, lambda each: each.subagent) else "promptCacheTtl"
        setting = f' (`"{name}": "1h"`)' if any(each.agent == "claude-code" for each in facts) else ""
        return (
            f"Use the one-hour cache{setting} for work like this. In these runs it would have saved more on "
            "rebuilds than its dearer writes would have cost. It makes runs with no such pause dearer."
        )
    if _mostly(facts, lambda each: each.waited_for):
        tool = max((each for each in facts if each.waited_for), key=lambda each: each.tokens).waited_for
        advice = (
            f"Most of this was lost while a call such as {code(tool)} ran or waited for an answer. Answer it "
            "sooner, or have slow work run in the background and be checked before the cache expires."
        )
    else:
        advice = (
            "Compact before a break, while the cache is still warm, or start a new conversation after it "
            "instead of resuming a long one."
        )
    if gain < 0:
        advice += " A one-hour cache would have cost more than it saved in these runs."
    return advice
