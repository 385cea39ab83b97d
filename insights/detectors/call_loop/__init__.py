"""One call, or a cycle of calls, made again and again with the same results.

## Finds
One to six calls that come round three times and are told the same each time. Ids, clocks, durations and
process numbers in a result do not make it different. Nor does a counter that goes up with each call, or a new
process number in the call itself. It takes five rounds where the agent numbers its own calls ("attempt 4", a
request id), or where a number's name does not show it to be an id or a counter. Other calls may come between.

## Costs
Every round but the first.

## Stays silent
When a change, a person's prompt, a compaction, a pause of 30 seconds or much other work lies between the
repeats. When the answer moves on, or was not recorded. When the number that changes is progress, the figure
that was asked for, or the id of something that is then worked on. When the call moves something on, as a
click on "Next" or a swipe does, and the look after it shows a new image or new text. When each forced turn
looks at the plan again and then finds something new. When the prompt asked for just that many. For declined
calls, polling tools, a task's output file and a look after a sleep. For to-do lists, unless one is written
ten times in a row, unchanged.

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
    version=2,
    rank=50,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    mentions=lambda facts: (*facts.calls, facts.error),
    word=word,
    find=find,
    looped=lambda facts: Looped(facts.calls, facts.rounds),
)
