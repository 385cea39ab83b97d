"""Try after try at one thing, failing in the same way.

## Finds
Three or more tries at one command, file or tool, at least half of which fail with the same error. The
arguments may vary, and other calls may come between. A to-do call that is rejected counts like any other.
Also five or more calls in a row, of three or more tools or programs, that fail with one cause. The error may
name each call's own tool or path.

## Costs
Every failed try.

## Stays silent
When a change, a person's prompt, a compaction or a pause of 30 seconds lies between the tries: a test that
is red after each edit is ordinary work. When the error moves on. For a search that finds nothing, a first
look for each of several things, calls that were sent together, and calls that were declined. When a call
fails twice and then passes by itself, or three times on a service that says it is unavailable. When the
agent retries once and moves on to another target. For different failures in a row. For tools that each
refuse once, where the prompt asked to check that they do.
Where a source does not mark failures, a result that reads as an error counts as one, such as
"Error executing search: …".

## Example
`ssh` is refused with "Permission denied (publickey)". The agent tries `-v`, `-p 22`, `-4` and `-T`, and is
refused each time.

## What to do
Remove the cause that the error names, or write down the call that worked. Tell the agent to stop and report
when the same error comes back.
"""

from insights.detectors.base import Detector, Looped, Overlap, Theme
from insights.detectors.error_loop.finding import Facts, Thresholds, find
from insights.detectors.error_loop.wording import word

DETECTOR = Detector(
    kind="error-loop",
    theme=Theme.STUCK,
    version=2,
    rank=20,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    mentions=lambda facts: (facts.thing, facts.call, facts.error, *facts.tools),
    word=word,
    find=find,
    looped=lambda facts: Looped((facts.call,), facts.tries),
)
