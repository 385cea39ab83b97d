from collections.abc import Sequence

from insights.detectors.base import Finding, Wording
from insights.detectors.unused_cache.finding import Facts
from insights.text.phrases import plural


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = [run[0].facts for run in runs]
    who = "subagents" if facts[0].subagent else "main conversations"
    paused = sum(each.pauses > 0 for each in facts)
    pauses = f"{paused:,} of them" if paused else "None of them"
    return Wording(
        f"{who.capitalize()} pay for a longer cache than they need",
        f"{plural(len(runs), 'run')} would have cost less with the five-minute cache. They wrote "
        f"{sum(each.written for each in facts):,} tokens to the one-hour cache, which costs 60% more to "
        f"write. {pauses} paused for the 5 to 60 minutes in which it helps. Any that gained from the hour "
        "are not listed, but the saving allows for them.",
        f"Use the five-minute cache for {who}.",
    )
