"""What to say of misses for which the log shows no cause: when they came, and how to find out why."""

from collections.abc import Sequence

from insights.detectors.cache_rebuild.finding import Facts, mostly
from insights.detectors.shared.versions import UPGRADE, mostly_lack

_STATES_CAUSES = "2.1.126"  # the oldest version of Claude Code that was seen to log why a cache was missed
_SUSPECTS = "an MCP server that drops and reconnects, and a gateway that rewrites or reroutes requests"


def when(facts: Sequence[Facts]) -> str:
    """Say when most of the cache was lost."""
    if mostly(facts, lambda each: each.loaded_tools):
        return "after a tool search"
    return (
        "when a new turn begins" if mostly(facts, lambda each: each.new_turn) else "in the middle of a turn"
    )


def describe(facts: Sequence[Facts]) -> str:
    told = (
        "No long pause, compaction or logged change came first. So the start of the request probably changed "
        "in a way that the log leaves out, or the provider dropped the cache early."
    )
    if len(facts) > 1 and (opening := sum(each.new_turn for each in facts)):
        told += f" {opening:,} of these calls came straight after a prompt."
    return told


def advise(facts: Sequence[Facts], in_use: Sequence[str]) -> str:
    look = f"No cause is known. Check for {_SUSPECTS}"
    if not mostly(facts, lambda each: each.agent == "claude-code"):
        return f"{look}. To be sure, compare the start of two requests, before and at a miss."
    if mostly_lack(_STATES_CAUSES, in_use):
        return f"{UPGRADE}, which logs the cause of most misses. Until then, check for {_SUSPECTS}."
    return f"{look}. Starting each task in a new conversation makes a miss cost less."
