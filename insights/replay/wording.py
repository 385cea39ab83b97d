"""Say what a replay assumed."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from ingest.formats import label_of
from insights.replay.assumptions import OBEYED
from insights.replay.bills import Bill
from insights.replay.changes import Changes
from insights.replay.conversation import ROOM, compactions_under, left_by_compaction
from insights.replay.cuts import chance_of_fetching
from insights.replay.history import History
from insights.text.phrases import plural

RULES_ASSUME = (
    f"A rule or a script prevents {OBEYED[0]:.0%} of its waste in the low figure, and all in the high one. "
    "Its own words are paid for in every call."
)


def assumptions_of(history: History, changes: Sequence[Changes]) -> list[str]:
    said = ["The agents do the same work, in the same model calls, at the same prices."]
    for each in changes:
        said += _of_change(history, each)
    if history.weights:
        said.append(f"A sample of {plural(len(history.bills), 'run')} was replayed, and stands for all.")
    return list(dict.fromkeys(said))


def _of_change(history: History, changes: Changes) -> Iterator[str]:
    bills = [bill for bill in history.bills.values() if changes.are_for(bill)]
    if threshold := changes.compact_at:
        long = [bill for bill in bills if bill.peak > threshold]
        if long:
            yield _of_frequency(history, changes)
        for agent in sorted({bill.agent for bill in long}):
            yield _of_compaction(history, agent)
        if any(
            left_by_compaction(b.prefix, threshold, history.assumed[b.agent][0]) >= threshold for b in long
        ):
            yield (
                f"In some runs, compacting may leave {threshold:,} tokens or more, and so no room to work. "
                f"They save nothing, and pay for a compaction with every {ROOM:,} new tokens. A real agent "
                "may do worse, or stop."
            )
    if changes.cache_ttl:
        yield (
            "Only a provider that sells both lifetimes is affected. Every write is at the new price, and a "
            "pause keeps or loses the cache by its length."
        )
    if changes.cache_ttl == "5m":
        yield (
            "In the high figure only, other runs keep the start of the prefix cached, and a pause of under "
            "six minutes keeps it all."
        )
    elif changes.cache_ttl and (
        misses := max((history.assumed[b.agent][0].misses for b in bills), default=0)
    ):
        yield (
            f"In the low figure, {misses:.0%} of what the longer cache would keep is missed all the same, "
            "going by how often these runs missed a cache that had not expired."
        )
    if changes.trim_prefix:
        yield "The agents work as well without the trimmed tokens. No prefix loses more than its size."
    if limit := changes.output_limit:
        yield _of_limit(bills, limit, changes.tools)
    if changes.model:
        runs = {None: "All runs use", True: "Subagents use", False: "Main conversations use"}[
            changes.subagents
        ]
        yield f"{runs} the same tokens at the prices of {changes.model}. That says nothing of its quality."


def _of_frequency(history: History, changes: Changes) -> str:
    """Say how many compactions there would have been, since each loses detail."""
    real, replayed = 0.0, [0.0, 0.0]
    for run, bill in history.bills.items():
        if changes.are_for(bill) and (bill.compactions or bill.peak > (changes.compact_at or 0)):
            weight = history.weights.get(run, 1)
            real += weight * sum(line.compacted for line in bill.lines if history.counts(line))
            for end, assumed in enumerate(history.assumed[bill.agent]):
                replayed[end] += weight * sum(
                    map(history.counts, compactions_under(bill, changes, assumed, history.list_rates))
                )
    counts = " to ".join(dict.fromkeys(f"{count:,.0f}" for count in sorted(replayed)))
    return f"Compactions: {counts}, where there really were {real:,.0f}."


def _of_compaction(history: History, agent: str) -> str:
    low, high = history.assumed[agent]
    dear, cheap = low.compacting, high.compacting
    source = (
        f"these runs' {low.measured:,} real compactions" if low.measured else "other teams' real compactions"
    )
    kept = f" and {dear.keeps:.0%} of the history" if dear.keeps else ""
    uncached = "" if low.summary_cached else " In the low figure, the summary call misses the cache."
    return (
        f"A compaction in {label_of(agent)} pays for a summary, leaves {_span(cheap.left, dear.left)} tokens"
        f"{kept} above the prefix, and has {_span(cheap.reread, dear.reread)} tokens read again, going by "
        f"{source}.{uncached}"
    )


def _span(least: float, most: float) -> str:
    return " to ".join(dict.fromkeys(f"{round(each, -2):,.0f}" for each in (least, most)))


def _of_limit(bills: Sequence[Bill], limit: int, tools: Sequence[str]) -> str:
    chances = [
        chance_of_fetching(bill.agent, result, limit)
        for bill in bills
        for result in bill.results
        if result.tokens > limit and (not tools or result.tool in tools)
    ]
    if not chances:
        return f"No result is over {limit:,} tokens."
    return (
        f"In the low figure, the agent fetches the rest of {fmean(chances):.0%} of the results that are cut, "
        f"in calls of up to {limit:,} tokens, and a context that stays smaller is compacted later. In the "
        "high one, what was cut is not missed."
    )
