"""The agent says and tries much the same thing in new words, and nothing new comes back.

## Finds
A streak of replies, thoughts and calls that each read like one of the steps before them, with no new result
and no change among them. It is the rule of the live breaker, applied to a stored run.

## Costs
The steps of the streak, and the carry of their results.

## Stays silent
When a call brings a new result, looks in a new place or changes something, however alike the words are.
After a prompt or a compaction. For a single retry or redone edit, one batch of calls, or a row of searches
for different things. For like-worded replies that each name another item. For waiting, status checks, to-do
lists, declined calls and results that were not recorded. A loop that another kind explains is listed under
that kind.

## Example
The agent searches for `tax_rate`, `taxRate`, `TAX_RATE` and `tax-rate`. Each search finds nothing, and before
each it says again that it must find the tax rate.

## What to do
Give the agent the fact that it was missing, in the prompt or the project's instructions, and tell it to
change its approach or ask after two fruitless tries. The live guard can interrupt such a streak.
"""

from insights.detectors.base import Detector, Looped, Overlap, Theme
from insights.detectors.stall.finding import Facts, Thresholds, find
from insights.detectors.stall.wording import word

DETECTOR = Detector(
    kind="stall",
    theme=Theme.STUCK,
    version=2,
    rank=60,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    mentions=lambda facts: (facts.repeated,),
    word=word,
    find=find,
    looped=lambda facts: Looped((facts.repeated,), facts.steps),
)
