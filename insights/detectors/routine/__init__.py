"""The agent works through the same steps in run after run, where one call would do.

## Finds
The same three to six consecutive steps, arguments aside, in at least three of a project's runs:
`git tag v1.4.0` and `git tag v1.5.0` are one step, and so are several calls of one command in a row. The
steps must be at least two calls that do different things, and commands joined by `&&` each count towards the
three. A few searches and reads may lie between them. One such as `git status` counts as a step only where it
recurs and there would be too few without it. An edit is a step only if it is of one changelog, manifest or
the like.

The steps must come together, in one order or in any, more often than chance explains: given how common each
is in the project, and how many other combinations could have come up. Steps that hardly ever occur apart need
no more than the three runs.

One thing to script is one insight. It takes in the same steps in another order or grouping, two or more of
them without the rest, and a check that stands in for another, such as `make test:ci` for `make test`. The
fix follows the commands and the order that most of the latest runs took.

A longer routine is one insight too. Up to six of its steps are compared and charged. The fix also holds the
steps that come just before or after them four times in five, up to twenty commands, and names any others.

## Costs
The model calls that one chain of commands, or one script, would spare. These are not charged:
- The call that would start the script, and those that write an edit.
- A search, a read or a diff between the steps, and the step after it.
- A step that takes an id, a number or a path from the result of an earlier one.
- A check that failed, a second try, and a command that is run again for more of its output.
- The results, since a script would print them too.

## Stays silent
- On searching, reading, editing and testing, which is what all coding looks like.
- On common chores that only happen to follow each other.
- On looking around with `git` or `gh`, unless it keeps leading up to the same request.
- On named tools that end in a search, or turn to an unrelated listing.
- On steps that failed or were declined, and on code that the model wrote for the occasion.
- On all-purpose steps, such as `mkdir`, `cp` and clicks in a browser, unless their arguments recur too.
- On a step whose command or edited file a publisher has redacted. Redacted arguments are not in a script.
- On steps with a person's prompt, or an edit of code, between them.
- On steps that the agent already issues in one model call.
- On a part of a routine that does only one job, goes over a check again, or would spare no call.
- On a sequence repeated within one run, or copied into a fork.

## Example
Four runs each call `npm version`, `npm run build`, `git tag` and `git push`. Only the version differs.

## What to do
Tell agents, in the project's instructions file, to join the commands with `&&` in one call. A script that
takes what varies as a parameter does the same. Where the steps are named tools, offer one tool that does them
all: a skill that only lists them saves nothing.
"""

from insights.detectors.base import CrossRun, Detector, Overlap, Theme
from insights.detectors.routine.finding import Facts, Signal, Thresholds, compare, extract
from insights.detectors.routine.wording import word

DETECTOR = Detector(
    kind="routine",
    theme=Theme.ROUTINE,
    version=6,
    rank=90,
    overlap=Overlap.RESTATES,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    mentions=Facts.calls,
    word=word,
    across=CrossRun(Signal, extract, compare),
)
