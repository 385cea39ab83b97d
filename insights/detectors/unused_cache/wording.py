from collections.abc import Sequence

from insights.detectors.base import Finding, Wording
from insights.detectors.unused_cache.finding import Facts
from insights.text.phrases import plural


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = [run[0].facts for run in runs]
    who = "subagents" if facts[0].subagent else "main conversations"
    return Wording(
        f"{who.capitalize()} pay for a longer cache than they need",
        f"{plural(len(runs), 'run')} wrote {sum(each.written for each in facts):,} tokens to the one-hour "
        f"cache, which costs more to write. {sum(not each.pauses for each in facts):,} of them never paused "
        "for the 5 to 60 minutes in which it helps.",
        f"Use the five-minute cache for {who}.",
    )
