"""Many paid calls that only ask how work under way is doing, with no real pause between them.

## Finds
Five or more polls that learn nothing new. A poll is a tool made for asking about a background task, a read of
such a task's output file, a look after a short sleep, or a question about a job whose answer is that it has
not finished. Also an output file that is read again twelve times in a row, with no other work between, for a
line or two each time: one wait would bring all those lines.

## Costs
The polls that learned nothing or only such a line or two, and the short sleeps before them. Each is a model
call on the whole context.

## Stays silent
When the polls are 30 seconds or more apart, or each blocks that long. When any other answer moves on. When a
poll rides along with other work in the same model call, and when a person asks for each one. For reads of an
output file that bring more, follow other work, or come after the notice that its task has ended.

## Example
The agent starts a build in the background and asks for its status 40 times in two minutes. It is told
"running" 39 times.

## What to do
Wait in one call: use the tool's blocking form, or a shell loop that sleeps and returns when the work ends.
Claude Code gives notice when a background task ends, so there the agent need not ask at all.
"""

from insights.detectors.base import Detector, Looped, Overlap, Theme
from insights.detectors.busy_poll.finding import Facts, Thresholds, find
from insights.detectors.busy_poll.wording import word

DETECTOR = Detector(
    kind="busy-poll",
    theme=Theme.OVERHEAD,
    version=2,
    rank=30,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    find=find,
    looped=lambda facts: Looped((facts.call,), facts.polls),
)
