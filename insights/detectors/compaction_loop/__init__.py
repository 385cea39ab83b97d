"""The context is compacted over and over, and the agent only reads again what was dropped.

## Finds
Three compactions with no change and no person's prompt between them, where each round fetches only what an
earlier one had. Also four compactions or trims in a row with no call between them at all.

## Costs
Every compaction but the first, where the log has its usage, and every round of reading again but the first.

## Stays silent
When a round changes something, reads a new file, learns something new or writes at length, however often the
task compacts. For reading again once. After a person's prompt or command, and for a round with a pause of 30
seconds. A round that is full of one repeated call is a loop of another kind.

## Example
The agent reads five large files to rename a class. They fill the context, which is compacted. It reads the
five files again, the context is compacted again, and no edit is ever made.

## What to do
The work does not fit in the context at once. Have the agent search or read ranges of lines, and finish one
file before it opens the next; or split the task, or give it a larger context. If compactions follow each
other with no work between, they free too little: shorten what is always sent, or raise the limit. The live
guard can say so at the third compaction.
"""

from insights.detectors.base import Detector, Overlap, Theme
from insights.detectors.compaction_loop.finding import Facts, Thresholds, find
from insights.detectors.compaction_loop.wording import word

DETECTOR = Detector(
    kind="compaction-loop",
    theme=Theme.STUCK,
    version=1,
    rank=16,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    mentions=lambda facts: facts.fetched,
    word=word,
    find=find,
)
