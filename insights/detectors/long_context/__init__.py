"""Conversations that grow so long that compacting earlier would have been cheaper.

## Finds
A project whose runs cost less when they are replayed with earlier compaction, even in the low figure. The
replay pays for each summary, for writing the new context, and for reading dropped files again. The runs that
would have been cheaper are the evidence.

## Costs
Nothing is charged, since a long context is no mistake. The insight has a saving instead.

## Stays silent
When what some runs would save is lost in others, as when they end soon after they grow large. When the saving
is small beside the spend. For runs with no price, and for an agent that already compacts early.

## Example
A conversation reaches 250,000 tokens after 60 calls, and goes on for 200 more. Each pays for all of it.

## What to do
Have the agent compact earlier, or start a new conversation for each task. A compaction loses detail, so the
highest threshold that brings most of the saving is suggested.
"""

from insights.detectors.base import CrossRun, Detector, Theme
from insights.detectors.long_context.finding import Facts, Signal, Thresholds, compare, extract
from insights.detectors.long_context.wording import word

DETECTOR = Detector(
    kind="long-context",
    theme=Theme.OVERHEAD,
    version=4,
    rank=170,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    across=CrossRun(Signal, extract, compare, textless=True),
    uses_prices=True,
)
