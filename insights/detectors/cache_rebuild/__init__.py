"""Context that was in the prompt cache, and was then paid for in full again.

## Finds
A model call that carries on a conversation but does not read it from the cache. A project has one insight
for each cause: a pause longer than the cache lives, a change of model, caching that is off, or none that the
log shows.

## Costs
The price paid for those tokens, less their price as a cache read.

## Stays silent
At a run's start, after a compaction or a rewind, and when the context shrank. For side calls to another
model, estimated usage, sources with no cache figures and models with no cache price. For stray misses at a
provider that caches by itself, which no setting prevents, and misses before anything was cached. For the
ordinary lapse of a modest context, which is little money and a small part of its run, and for a lone miss
after an interruption. For calls beside the conversation, such as a summary or a warming of the cache; a
pause is counted from the last warming.

## Example
A conversation of 100,000 tokens rests for 50 minutes. Its five-minute cache expires, and the next call
writes all of it again, at over twelve times the price of reading it.

## What to do
Compact before a break, or start afresh after it, and change models between tasks.
"""

from insights.detectors.base import Detector, Theme
from insights.detectors.cache_rebuild.finding import Facts, Thresholds, find
from insights.detectors.cache_rebuild.wording import word

DETECTOR = Detector(
    kind="cache-rebuild",
    theme=Theme.OVERHEAD,
    version=3,
    rank=110,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    find=find,
    uses_prices=True,
)
