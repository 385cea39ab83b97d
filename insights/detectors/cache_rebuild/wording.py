from collections.abc import Sequence

from insights.detectors.base import Finding, Wording
from insights.detectors.cache_rebuild import pauses
from insights.detectors.cache_rebuild.changes import CHANGES
from insights.detectors.cache_rebuild.finding import Facts, from_to, mostly
from insights.detectors.cache_rebuild.rebuilds import Cause
from insights.text.phrases import code, plural

_SEARCH_EARLY = (
    "Most of this was lost just after a tool search. Ask the agent to search once, early in a task, for all "
    "the tools that it will need: the context is still small then. Leave tool search on, or every server's "
    "tools are sent with every call, and a server that reconnects costs the cache too."
)


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = [finding.facts for run in runs for finding in run]
    calls = plural(sum(each.calls for each in facts), "model call")
    paid = (
        f"{calls} in {plural(len(runs), 'run')} paid full price for {sum(f.tokens for f in facts):,} tokens"
    )
    largest = max(facts, key=lambda each: each.tokens)
    match largest.cause:
        case Cause.PAUSE:
            return Wording(
                f"{'Long tool calls' if mostly(facts, lambda each: each.waited_for) else 'Pauses'} let the "
                "prompt cache expire, and the context is paid for again",
                f"{paid} that had been cached. {pauses.describe(facts)}",
                pauses.advise(facts),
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
            return Wording(
                f"The prompt cache is lost {_when(facts)}, for no reason that the log shows",
                f"{paid} that had been cached, with no long pause or compaction first.",
                _advise_on_misses(facts),
            )
        case _:
            account, change = CHANGES[largest.cause], from_to(largest)
            example = f" The largest was a change {change}." if change else ""
            advice = _SEARCH_EARLY if mostly(facts, lambda each: each.loaded_tools) else account.advice
            return Wording(account.title, f"{paid} that had been cached. {account.why}{example}", advice)


def _when(facts: list[Facts]) -> str:
    """Say when most of the cache was lost."""
    if mostly(facts, lambda each: each.loaded_tools):
        return "after a tool search"
    return (
        "when a new turn begins" if mostly(facts, lambda each: each.new_turn) else "in the middle of a turn"
    )


def _advise_on_misses(facts: list[Facts]) -> str:
    if mostly(facts, lambda each: each.loaded_tools):
        return _SEARCH_EARLY
    if mostly(facts, lambda each: each.agent == "claude-code"):
        return "No cause is known. Current versions of Claude Code log one for most misses."
    return "No cause is known. To find it, compare the start of two requests, before and at a miss."
