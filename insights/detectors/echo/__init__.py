"""The model gets stuck on a phrase or a thought, and says it over and over.

## Finds
Prose in which the model says the same words over and over, also after a sound start and in scripts with no
spaces. Also six or more paragraphs or sentences that say one thing in other words, in one reply or thought or
in several with no work between. A call to a thinking tool counts as a thought. A project has one insight for
each model that does it.

## Costs
The output tokens of the repeats. A call to a thinking tool that only restates is charged whole.

## Stays silent
For code, tables, lists and quotations. For passages that are worded alike but each have another item, name or
number in them, a point that is only made a few times, and repeats too short to matter. For paraphrases or
other variants that the request asked for, while they differ and are not many more than it asked for.

## Example
A reply explains a plan in three paragraphs, then says "let me check that again" 200 times, until it meets
the output limit.

## What to do
Cap the output tokens of a call, and raise the temperature or the repetition penalty. If the model is in
training, watch its rollouts with `EchoTrapCallback`.
"""

from insights.detectors.base import Detector, Theme
from insights.detectors.echo.finding import Facts, Thresholds, find, run_signal
from insights.detectors.echo.wording import word

__all__ = ["DETECTOR", "run_signal"]


DETECTOR = Detector(
    kind="echo",
    theme=Theme.STUCK,
    version=3,
    rank=80,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    mentions=lambda facts: (facts.phrase, facts.tool),
    word=word,
    find=find,
)
