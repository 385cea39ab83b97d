"""A very large result that is sent again with every later model call.

## Finds
A tool result of 7,000 billed tokens or more that ten or more later model calls send again, until 200,000
tokens of it have been carried for nothing. One command, file or tool is one insight, and so are all files
whose names are not known.

## Costs
Carrying the part of the result beyond a reasonable size, until a compaction or the run's end.

## Stays silent
When the run ends or compacts soon after, or its usage shows that the model was not sent the whole result.
Calls beside the conversation, such as a summary, are not counted as carrying it.
For a subagent's report, and an edit's echo of its file. Files and diffs are what an agent works on, so they
count only from twice the size, and source code, or a file that the run goes on to edit, from four times.

## Example
`kubectl logs api` prints 30,000 tokens, and the next 40 model calls each pay for them again.

## What to do
Filter the output, or write it to a file and search that. Read a large file by ranges.
"""

from insights.detectors.base import Detector, Overlap, Theme
from insights.detectors.heavy_output.finding import Facts, Thresholds, find
from insights.detectors.heavy_output.wording import word

DETECTOR = Detector(
    kind="heavy-output",
    theme=Theme.OVERHEAD,
    version=3,
    rank=120,
    overlap=Overlap.RESTATES,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    find=find,
)
