"""A run that is far from its project's usual ones.

## Finds
In a project with 20 or more runs that call tools, a run that made far more calls for each request, failed
far more of them, or waited far longer for each. Far is measured from the median, in units of the runs' own
spread, and must also be five times the usual.

This kind is experimental. The public traces hold too few such runs to show that it is worth acting on.

## Costs
Nothing. It shows what the run cost.

## Stays silent
With too few runs to tell, and for short runs. For a run that is unusually quick or clean, and for a long
conversation of ordinary turns. Subagents are compared only with subagents.

## Example
A project's runs take about 12 calls for a request. One took 240.

## What to do
Open the run and see where it left the usual path. If nobody was watching it, set a limit on steps or cost.
"""

from insights.detectors.base import CrossRun, Detector, Overlap, Theme
from insights.detectors.outlier_run.finding import Facts, Signal, Thresholds, compare, extract
from insights.detectors.outlier_run.wording import word

DETECTOR = Detector(
    kind="outlier-run",
    theme=Theme.FRICTION,
    version=1,
    rank=130,
    overlap=Overlap.RESTATES,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    across=CrossRun(Signal, extract, compare, textless=True),
    experimental=True,
)
