"""A common sequence of calls with an unusually high rate of failure.

## Finds
Three calls in a row that turn up in five or more runs, where the same one of them fails in at least half of
those runs, and at least three times as often as the project's other calls.

## Costs
Its failed calls.

## Stays silent
For red tests and builds, a crash in the code under development, a search with no match and a declined
call. For a failure that one run repeats, and for one that a loop or a recurring error explains. For a
sequence with a call that is not known. For a command whose exit status is its answer, as that of
`gh pr checks` is while CI is pending or red.

## Example
`terraform init`, `terraform plan`, `terraform apply` ends in a failed apply in seven of nine runs, each time
for another reason. Other calls fail one time in twenty.

## What to do
Read the failures side by side. Add the check or step that the sequence lacks, or make the failing tool
say what it needs.
"""

from insights.detectors.base import CrossRun, Detector, Overlap, Theme
from insights.detectors.failing_pattern.finding import Facts, Signal, Thresholds, compare, extract
from insights.detectors.failing_pattern.wording import word

DETECTOR = Detector(
    kind="failing-pattern",
    theme=Theme.FRICTION,
    version=3,
    rank=70,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    mentions=lambda facts: (*facts.sequence, facts.error),
    word=word,
    across=CrossRun(Signal, extract, compare),
)
