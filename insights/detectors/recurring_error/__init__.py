"""One specific failure that run after run meets, and the call that then worked.

## Finds
The same missing command, module, task or path, refused flag or commit hook in at least three of a project's
runs, where an agent went on to find a way past it. Any other error counts if three runs got past it in
the same way.

## Costs
The failed calls, and the calls spent on looking for the way out. A call whose other commands worked is
counted, but not charged.

## Stays silent
For red tests, builds and lints, for errors that an edit mended or that passed by themselves, and for lines
that only say that something failed. For declined calls, and edits that did not apply. Where no run found a
way out, or the only way was to turn a check off. Where a publisher has redacted what was missing, or the
way out.

## Example
In five runs `rspec` gives "command not found", and each time `bundle exec rspec` then works.

## What to do
Write the way out in the project's instruction file, or mend the environment so that the first try works.
If the way out mostly says that it had nothing to do, the insight quotes that: the call may not be needed.
"""

from insights.detectors.base import CrossRun, Detector, Overlap, Theme
from insights.detectors.recurring_error.finding import Signal, Thresholds, compare, extract
from insights.detectors.recurring_error.incidents import Facts
from insights.detectors.recurring_error.wording import word

__all__ = ["DETECTOR", "Facts"]


DETECTOR = Detector(
    kind="recurring-error",
    theme=Theme.FRICTION,
    version=5,
    rank=10,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    mentions=lambda facts: (facts.failed, facts.error, facts.name),
    word=word,
    across=CrossRun(Signal, extract, compare),
)
