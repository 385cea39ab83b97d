"""The one-hour cache, in runs that seldom pause long enough to need it.

## Finds
Main conversations, or subagents, that cost less on the whole when replayed with the five-minute cache.
A write to the one-hour cache costs 60% more, and pays only if a pause of 5 to 60 minutes follows. The replay
pays for the rebuilds that such pauses would cause.

## Costs
Nothing is charged, since no single write is a mistake. The insight has a saving instead.

## Stays silent
When the pauses in some runs make up for the dearer writes in the others. When the saving is small beside the
spend. For runs with no price, and at a provider with one lifetime.

## Example
Each of 150 subagents searches the code for two minutes and ends. All that they read was cached for an hour.

## What to do
Use the five-minute cache for these runs. Claude Code has a setting for it from 2.1.242, and its current
versions give subagents five minutes by default. A subscription is not billed by the token, so check how you
pay.
"""

from insights.detectors.base import CrossRun, Detector, Theme
from insights.detectors.unused_cache.finding import Facts, Signal, Thresholds, compare, extract
from insights.detectors.unused_cache.wording import word

DETECTOR = Detector(
    kind="unused-cache",
    theme=Theme.OVERHEAD,
    version=2,
    rank=190,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    across=CrossRun(Signal, extract, compare, textless=True),
    uses_prices=True,
)
