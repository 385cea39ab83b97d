"""A hook or the harness keeps starting turns that no person asked for, and nothing comes of them.

## Finds
Three turns in a row that were forced, and brought no change, no new result and no piece of writing. A turn is
forced by a stop hook that blocks, whatever reason it gives; by a nudge after an empty reply; by a
continuation that the harness sends; or by a prompt that is sent again. Where a failed pass is started over,
two replays that redo the same calls are enough. A stop hook that takes 30 seconds or more needs five turns.

Some logs record such a prompt as a person's. It counts if the same words come again within seconds: three
times after an empty reply, an error or a pass that broke off, or five times with nothing done.

## Costs
The forced turns. Of a pass that got further than the one before, only the calls that it made again.

## Stays silent
When a forced turn leads to work, or a notification brings news. When turn after turn writes something new,
however short, that is no remark on how things stand. For a loop that waits 30 seconds or more between its
turns, as a scheduled one does, or five minutes in a stop hook. For reminders that come with a tool's result,
a single retry, and a person who asks again or keeps typing "continue".

## Example
A stop hook refuses to let the agent stop until a report is written. The data for it has not arrived, so the
agent answers "Still waiting", is blocked, and answers so again, thirty times.

## What to do
Fix what forces the turns: the agent cannot. Have a stop hook let go when `stop_hook_active` is true, give
continuations and nudges a limit, and have a retry resume from the last result. The live guard can warn you at
the third block of a stop hook, and end the run at the fourth.
"""

from insights.detectors.base import Detector, Overlap, Theme
from insights.detectors.forced_turns.finding import Facts, Thresholds, find
from insights.detectors.forced_turns.wording import word

DETECTOR = Detector(
    kind="forced-turns",
    theme=Theme.STUCK,
    version=1,
    rank=14,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    mentions=lambda facts: (facts.hook, facts.prompt, facts.error, facts.reply, facts.call),
    word=word,
    find=find,
)
