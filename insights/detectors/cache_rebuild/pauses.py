"""What to say of misses after a pause: which cache they were on, and what is left to do."""

from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import median

from insights.detectors.cache_rebuild.finding import Facts, duration, mostly
from insights.detectors.cache_rebuild.rebuilds import LARGE_CONTEXT
from insights.detectors.shared.versions import UPGRADE, mostly_lack
from insights.ledger.lifetimes import FIVE_MINUTES, HOUR
from insights.text.amounts import money
from insights.text.days import day_in_words
from insights.text.phrases import code

_IDLE_COMPACTION = "2.1.290"  # the first version of Claude Code whose settings have `idleCompaction`


def describe(facts: Sequence[Facts]) -> str:
    """Tell how long the pauses were, on which cache if there were two, and what is not counted."""
    short, long = _by_cache(facts)
    if short and long:
        told = (
            f"{len(short):,} of these calls had the five-minute cache, {_pause_and_dates(short)}. "
            f"The other {len(long):,} had the one-hour cache, {_pause_and_dates(long)}. Where the latest "
            "runs have the hour, the saving leaves out the lapses that it has cured."
        )
    else:
        told = f"{'The pause lasted' if len(facts) == 1 else 'The typical pause was'} {_pause(facts)}."
    if least := max(each.least_usd for each in facts):
        told += f" Most lapses that cost under {money(least)} each are not counted."
    return told


def advise(facts: Sequence[Facts], in_use: Sequence[str]) -> str:
    if mostly(facts, lambda each: each.waited_for):
        tool = max((each for each in facts if each.waited_for), key=lambda each: each.tokens).waited_for
        return (
            f"Most of this was lost while a call such as {code(tool)} ran or waited for an answer. Answer it "
            "sooner, or have slow work run in the background and be checked before the cache expires."
        )
    large = median(each.tokens for each in facts) >= LARGE_CONTEXT
    which = f"over {LARGE_CONTEXT:,} tokens" if large else "great length"
    advice = (
        f"After a break {_too_long(facts)}, do not resume a conversation of {which}: start a new one, and "
        "say in a few lines what is left to do."
    )
    if not mostly(facts, lambda each: each.agent == "claude-code" and not each.subagent):
        return advice
    if mostly_lack(_IDLE_COMPACTION, in_use):
        return (
            f"{UPGRADE}, which can compact an idle conversation by itself if it is large enough "
            f"(`idleCompaction`). {advice}"
        )
    return f"{advice} Leave `idleCompaction` on, so that Claude Code compacts an idle one by itself."


def _too_long(facts: Sequence[Facts]) -> str:
    """Say which breaks cost the cache, for every lifetime that these runs had."""
    shortest, *longer = map(duration, sorted({each.lifetime_seconds for each in facts}))
    if not longer:
        return f"of more than {shortest}"
    return f"that outlasts the cache ({shortest} in some of these runs, {' or '.join(longer)} in the others)"


def _by_cache(facts: Sequence[Facts]) -> tuple[list[Facts], list[Facts]]:
    """Split them between Anthropic's two caches. Both are empty if some had another lifetime."""
    short, long = ([f for f in facts if f.lifetime_seconds == each] for each in (FIVE_MINUTES, HOUR))
    return (short, long) if len(short) + len(long) == len(facts) else ([], [])


def _pause(facts: Sequence[Facts]) -> str:
    return duration(median(each.pause_seconds or 0 for each in facts))


def _pause_and_dates(facts: Sequence[Facts]) -> str:
    told = f"after a typical pause of {_pause(facts)}"
    if not (dated := sorted((each.at, each.version) for each in facts if each.at)):
        return told
    first, last = (day_in_words(datetime.fromtimestamp(dated[i][0], UTC).date()) for i in (0, -1))
    days, version = f"on {last}" if first == last else f"from {first} to {last}", dated[-1][1]
    return f"{told}, {days}{f' (the last in version {version})' if version else ''}"
