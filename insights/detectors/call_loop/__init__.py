"""One call, or a cycle of calls, made again and again with the same results.

## Finds
One to six calls that come round three times and are told the same each time. Ids, clocks,
durations and process numbers in a result do not make it different. Other calls may come between.

## Costs
Every round but the first.

## Stays silent
When a change, a person's prompt, a compaction, a pause of 30 seconds or much other work lies between the
repeats. When the answer moves on, or was not recorded. When the call moves something else on, as a click on
"Next" does. For to-do lists, declined calls, polling tools and a look after a sleep.

## Example
The agent lists the containers, reads `cache.env`, lists the containers, reads `cache.env`, and goes on so.
Neither answer ever changes.

## What to do
Tell the agent that the answer will not change until something else does, and what to do instead: use what it
has, try another way, or ask. The live guard can say so at the third round.
"""

from insights.detectors.base import Detector, Looped, Overlap, Theme
from insights.detectors.call_loop.finding import Facts, Thresholds, find
from insights.detectors.call_loop.wording import word

DETECTOR = Detector(
    kind="call-loop",
    theme=Theme.STUCK,
    version=1,
    rank=50,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    find=find,
    looped=lambda facts: Looped(facts.calls, facts.rounds),
)
