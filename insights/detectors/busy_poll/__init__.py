"""Many paid calls that only ask how work under way is doing: in haste, or on a large context.

## Finds
Five or more polls that learn nothing new. A poll is a tool made for asking about a background task, a read of
such a task's output file, a look after a short sleep, or a question about a job whose answer is that it has
not finished. Also an output file that is read again twelve times in a row, with no other work between, for a
line or two each time: one wait would bring all those lines.

On a context of 40,000 tokens or more, patient polls count too, also if they bring progress: polls of one job
with no other work between, of which longer waits would replace five or more in the run, and 500,000 tokens.
Codex's `write_stdin` and its `wait` for a script are one way of waiting, and one insight.

## Costs
The polls that learned nothing or only such a line or two, and the short sleeps before them. Each is a model
call on the whole context. On a large context, the polls that waits of 300 seconds would replace, and never
the last. Their output is not charged, since a longer wait would bring it too.

## Stays silent
On a small context, when the polls are 30 seconds or more apart, each blocks that long, or an answer moves on.
On a large one, when no two polls fit in 300 seconds, a wait ends early because it has news, or each call
collects the output of another command. When a poll rides along with other work in the same model call, and
when a person asks for each one. For reads of an output file that bring more, follow other work, or come after
the notice that its task has ended.

## Example
The agent starts a build in the background and asks for its status 40 times in two minutes. It is told
"running" 39 times.

## What to do
Wait in one call: use the tool's blocking form, or a shell loop that sleeps and returns when the work ends.
In Codex, give `write_stdin` a `yield_time_ms` of 300000, and a little more to an `exec` script around it.
Claude Code gives notice when a background task ends, so there the agent need not ask at all.
"""

from insights.detectors.base import Detector, Looped, Overlap, Theme
from insights.detectors.busy_poll.finding import Facts, Thresholds, find
from insights.detectors.busy_poll.wording import word

DETECTOR = Detector(
    kind="busy-poll",
    theme=Theme.OVERHEAD,
    version=4,
    rank=30,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    mentions=lambda facts: (facts.call, facts.shape),
    word=word,
    find=find,
    looped=lambda facts: Looped((facts.call,), facts.polls),
)
