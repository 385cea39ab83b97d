from collections.abc import Callable, Sequence
from statistics import median

from insights.detectors.base import Finding, Wording
from insights.detectors.cache_rebuild.changes import CHANGES
from insights.detectors.cache_rebuild.finding import Facts, duration, from_to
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
            pauses = [each.pause_seconds or 0 for each in facts]
            length = duration(median(pauses))
            return Wording(
                f"{'Long tool calls' if _mostly(facts, lambda each: each.waited_for) else 'Pauses'} let the "
                "prompt cache expire, and the context is paid for again",
                f"{paid} that had been cached. "
                + (f"The pause lasted {length}." if len(facts) == 1 else f"The typical pause was {length}."),
                _advise_on_pauses(facts),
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
                f"{paid} that had been cached, with no long pause or compaction first. The usual cause is a "
                "change near the start of the prompt.",
                _advise_on_misses(facts),
            )
        case _:
            account, change = CHANGES[largest.cause], from_to(largest)
            example = f" The largest was a change {change}." if change else ""
            advice = _SEARCH_EARLY if _mostly(facts, lambda each: each.loaded_tools) else account.advice
            return Wording(account.title, f"{paid} that had been cached. {account.why}{example}", advice)


def _mostly(facts: list[Facts], test: Callable[[Facts], object]) -> bool:
    return 2 * sum(each.tokens for each in facts if test(each)) >= sum(each.tokens for each in facts)


def _when(facts: list[Facts]) -> str:
    """Say when most of the cache was lost."""
    if _mostly(facts, lambda each: each.loaded_tools):
        return "after a tool search"
    return (
        "when a new turn begins" if _mostly(facts, lambda each: each.new_turn) else "in the middle of a turn"
    )


def _advise_on_misses(facts: list[Facts]) -> str:
    if _mostly(facts, lambda each: each.loaded_tools):
        return _SEARCH_EARLY
    advice = (
        "If a gateway is in the way, check that it passes requests on unchanged, and sends a conversation to "
        "one region and account. Look for an MCP server that drops and reconnects."
    )
    if _mostly(facts, lambda each: each.agent == "claude-code"):
        return f"Keep Claude Code up to date: recent versions log why the cache was missed. {advice}"
    return f"{advice} Keep text that changes out of the system prompt."


def _advise_on_pauses(facts: list[Facts]) -> str:
    if _mostly(facts, lambda each: each.waited_for):
        tool = max((each for each in facts if each.waited_for), key=lambda each: each.tokens).waited_for
        return (
            f"Most of this was lost while a call such as {code(tool)} ran or waited for an answer. Answer it "
            "sooner, or have slow work run in the background and be checked before the cache expires."
        )
    advice = (
        "Compact before a break, while the cache is still warm, or start a new conversation after it "
        "instead of resuming a long one."
    )
    if _mostly(facts, lambda each: each.agent == "claude-code" and not each.subagent):
        advice += (
            " Recent versions of Claude Code can compact a long idle conversation by themselves: upgrade, "
            "and leave `idleCompaction` on."
        )
    return advice
