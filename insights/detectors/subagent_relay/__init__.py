"""Subagents hand their task on to further subagents, and do nothing themselves.

## Finds
A chain of two or more subagents, each of which starts one other with much the brief that it was given, in the
same words or in others, and does no work of its own. The whole chain is one insight.

## Costs
All model calls of the subagents that only passed the task on. The one that did the work is not charged.

## Stays silent
For a subagent that splits its task among several, reads or does anything else first or afterwards, writes an
answer of its own, or asks for something else. For two or three that narrow the task down as they hand it on.
For a single hand-over, and for the main agent's own delegation.

## Example
The agent asks a subagent to add an export button. That one starts a subagent to add an export button, which
starts a third. Each pays for its own instructions and tools before it hands the task on.

## What to do
Tell subagents to do their task themselves, or take the tool that starts subagents away from them. The live
guard can warn you at the second hand-over, and tell the next subagent to do the task.
"""

from insights.detectors.base import CrossRun, Detector, Overlap, Theme
from insights.detectors.subagent_relay.finding import Facts, Relay, Thresholds, compare, extract
from insights.detectors.subagent_relay.wording import word

DETECTOR = Detector(
    kind="subagent-relay",
    theme=Theme.STUCK,
    version=1,
    rank=12,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    mentions=lambda facts: (facts.brief,),
    word=word,
    across=CrossRun(Relay, extract, compare),
)
