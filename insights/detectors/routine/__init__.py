"""The agent works through the same steps in run after run, where one script would do.

## Finds
The same three to six consecutive steps, arguments aside, in at least three of a project's runs:
`git tag v1.4.0` and `git tag v1.5.0` are one step, and so are several calls of one command in a row. The
steps must be at least two calls that do different things, and commands joined by `&&` each count towards the
three. Searches and reads are trimmed from the ends, and so are looks such as `git status` where three steps
remain. An edit is part of a routine only where every run edits the same file. Of sequences that overlap, the
one in most runs is kept, and then the longest.

## Costs
Its model calls, less the one that would start a script and those that write an edit.
The results are not charged, since a script would print them too.

## Stays silent
- On searching, reading, editing and testing, which is what all coding looks like.
- On named tools that end in a search, or turn to an unrelated listing.
- On steps that failed or were declined, and on code that the model wrote for the occasion.
- On all-purpose steps, such as `mkdir`, `cp` and clicks in a browser, unless their arguments recur too.
- On a step whose command or edited file a publisher has redacted. Redacted arguments are not in a script.
- On steps with a person's prompt between them.
- On steps that the agent already issues in one model call.
- On a sequence repeated within one run, or copied into a fork.

## Example
Four runs each call `npm version`, `npm run build`, `git tag` and `git push`. Only the version differs.

## What to do
Put the steps in a script that takes what varies as a parameter, and name it in the project's instructions
file or in a skill. Where the steps are named tools, offer one tool that does them all.
"""

from insights.detectors.base import CrossRun, Detector, Overlap, Theme
from insights.detectors.routine.finding import Facts, Signal, Thresholds, compare, extract
from insights.detectors.routine.wording import word

DETECTOR = Detector(
    kind="routine",
    theme=Theme.ROUTINE,
    version=3,
    rank=90,
    overlap=Overlap.RESTATES,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    across=CrossRun(Signal, extract, compare),
)
