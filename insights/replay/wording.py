"""Say what a replay assumed."""

from collections.abc import Iterator, Sequence

from ingest.formats import label_of
from insights.replay.assumptions import OBEYED
from insights.replay.changes import Changes
from insights.replay.history import History
from insights.text.amounts import tokens
from insights.text.phrases import plural

RULES_ASSUME = (
    f"A rule or a script prevents {OBEYED[0]:.0%} of its waste in the low figure, and all in the high one. "
    "Its own words are paid for in every call."
)


def assumptions_of(history: History, changes: Sequence[Changes]) -> list[str]:
    said = ["The agents do the same work, in the same model calls, at list prices."]
    for each in changes:
        said += _of_change(history, each)
    if history.weights:
        said.append(f"A sample of {plural(len(history.bills), 'run')} was replayed, and stands for all.")
    return list(dict.fromkeys(said))


def _of_change(history: History, changes: Changes) -> Iterator[str]:
    if changes.compact_at:
        bills = history.bills.values()
        for agent in sorted({b.agent for b in bills if changes.are_for(b) and b.peak > changes.compact_at}):
            yield _of_compaction(history, agent)
    if changes.cache_ttl:
        yield (
            "Only a provider that sells both lifetimes is affected. Every write is at the new price, and a "
            "pause keeps or loses the cache by its length. In the low figure, calls miss a living cache as "
            "often as they really did, and no other run keeps the prefix cached."
        )
    if changes.trim_prefix:
        yield "The agents work as well without the trimmed tokens. No prefix loses more than its size."
    if changes.output_limit and history.agents:
        refetched = max(history.assumed[agent][0].refetched for agent in [changes.agent or history.agents[0]])
        yield (
            f"In the low figure, {refetched:.0%} of the results that are cut take one more call, which "
            "fetches what was cut, up to the limit. In the high one, what was cut is not missed."
        )
    if changes.model:
        runs = {None: "All runs use", True: "Subagents use", False: "Main conversations use"}[
            changes.subagents
        ]
        yield f"{runs} the same tokens at the prices of {changes.model}. That says nothing of its quality."


def _of_compaction(history: History, agent: str) -> str:
    low, high = history.assumed[agent]
    dear, cheap = low.compacting, high.compacting
    source = (
        f"these runs' {low.measured:,} real compactions" if low.measured else "other teams' real compactions"
    )
    return (
        f"A compaction in {label_of(agent)} pays for a summary, leaves {tokens(cheap.left)} to "
        f"{tokens(dear.left)} tokens above the prefix, and has {tokens(cheap.reread)} to "
        f"{tokens(dear.reread)} tokens read again. That is the middle half of {source}."
    )
