from collections.abc import Callable, Sequence
from statistics import median

from insights.detectors.base import Finding, Wording
from insights.detectors.cache_rebuild.finding import Facts, duration
from insights.detectors.cache_rebuild.rebuilds import Cause
from insights.text.phrases import code, plural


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
                _advise_on_pauses(facts),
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


def _advise_on_pauses(facts: list[Facts]) -> str:
    if _mostly(facts, lambda each: each.waited_for):
        tool = max((each for each in facts if each.waited_for), key=lambda each: each.tokens).waited_for
        return (
            f"Most of this was lost while a call such as {code(tool)} ran or waited for an answer. Answer it "
            "sooner, or have slow work run in the background and be checked before the cache expires."
        )
    return (
        "Compact before a break, while the cache is still warm, or start a new conversation after it "
        "instead of resuming a long one."
    )
