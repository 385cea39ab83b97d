"""The model gets stuck on a phrase, and says it over and over.

## Finds
Prose in which the model says the same words over and over, also after a sound start and in scripts with no
spaces. A project has one insight for each model that does it.

## Costs
The output tokens of the repeats.

## Stays silent
For code, tables, lists and quotations. For a sentence that is used again with other names or numbers in it,
a passage that is only restated once or twice, and repeats too short to matter.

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
    version=1,
    rank=80,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    find=find,
)
