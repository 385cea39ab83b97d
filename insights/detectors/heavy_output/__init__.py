"""Large results, or piles of middling ones, that are sent again with every later model call.

## Finds
A tool result of 7,000 billed tokens or more that ten or more later model calls send again, until 200,000
tokens of it have been carried for nothing. All that one limit of an agent would cure are one insight: in
Codex all tool output, and in Claude Code command output, file reads and MCP results. Any other tool has an
insight of its own. Output that the agent saved to a file and then read back is put down to the call that
gave it.

Also a pile: ten or more smaller results of one command or tool, or as many images, that hold 25,000 tokens in
one context and stay there long after they came. No limit cuts those, so images are one insight and other
piles a second.

## Costs
Carrying the part of a large result beyond a reasonable size, until a compaction or the run's end. For a
source file that is read out of habit, the part beyond 7,000 tokens. For a pile, carrying each result for more
than ten calls, or all of it where `gh api` only printed back what was posted.

## Stays silent
When the run ends or compacts soon after, or its usage shows that the model was not sent the whole result.
Calls beside the conversation, such as a summary, are not counted as carrying it.
For a subagent's report, and an edit's echo of its file. Files and diffs are what an agent works on, so they
count only from twice the size, and source code, or a file that the run goes on to edit, from four times,
unless five runs read that same file whole.
Reading, searching, editing, diffs and polls make no pile.

## Example
`kubectl logs api` prints 30,000 tokens, and the next 40 model calls each pay for them again.

## What to do
Lower the agent's limit on that output, where replay shows that it pays. Otherwise filter the output, or write
it to a file and search that, and read a large file by ranges. Leave a series of screenshots or look-ups to a
subagent, whose context ends with it. Post with `gh api --silent`, which does not print the post back.
"""

from insights.detectors.base import CrossRun, Detector, Overlap, Theme
from insights.detectors.heavy_output.finding import Facts, Signal, Thresholds, compare, extract
from insights.detectors.heavy_output.wording import word

DETECTOR = Detector(
    kind="heavy-output",
    theme=Theme.OVERHEAD,
    version=5,
    rank=120,
    overlap=Overlap.RESTATES,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    mentions=lambda facts: (facts.name, facts.call),
    word=word,
    across=CrossRun(Signal, extract, compare),
)
