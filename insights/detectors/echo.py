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

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from ingest.trace import Kind
from insights.detectors import prose
from insights.detectors.base import Detector, Finding, Theme, Wording
from insights.ledger.claim import Claim
from insights.text.phrases import clip, code, plural
from insights.timeline import repetition
from insights.timeline.timeline import Timeline

# A sentence with a new name or number in it each time breaks off sooner than this many words.
_SHORTEST_STRETCH = 40
# A collapse of this many words counts, however long the sound text around it.
_RUNAWAY_WORDS = 300
# With at most so many characters for each space, splitting at spaces is enough for a first look.
_SPACED = 12
# Enough of the repeated words to recognise them by.
_EXCERPT_WORDS = 30


class Thresholds(Struct, frozen=True):
    min_words: Annotated[int, Meta(ge=_SHORTEST_STRETCH, description="Words that repeats must cover")] = 60
    min_coverage: Annotated[
        float, Meta(ge=0, le=1, description="Share of the prose that they must cover, if under 300 words")
    ] = 0.3
    min_repeats: Annotated[int, Meta(ge=1, description="Times that the typical phrase must come again")] = 3


class Facts(Struct, frozen=True):
    model: str
    phrase: str
    words: int  # that repeats cover
    coverage: float


class Collapse(NamedTuple):
    phrase: str
    words: int
    coverage: float
    size: int  # of the repeats, in bytes


def run_signal(timeline: Timeline) -> float | None:
    """The classic score of a run's replies as one list of words. A batch's signal is their mean."""
    own = (step for i, step in enumerate(timeline.steps) if i not in timeline.inherited)
    words = [word for step in own if step.kind is Kind.REPLY for word in repetition.words(step.text)]
    return repetition.classic_score(words) if words else None


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    for i, step in enumerate(timeline.steps):
        said = step.kind in (Kind.REPLY, Kind.THOUGHT) and i not in timeline.inherited
        if said and _may_repeat(step.text, thresholds) and (collapse := _collapse(step.text, thresholds)):
            yield _finding(timeline, i, collapse)


def _may_repeat(text: str, thresholds: Thresholds) -> bool:
    """A quick test that clears most sound text: a collapse holds an unbroken stretch of repeats."""
    if len(text) < thresholds.min_words:
        return False
    words = text.split()
    # Scripts with no spaces take several bytes a character.
    if (
        len(text) > _SPACED * len(words)
        or len(text.encode(errors="replace")) - len(text) >= thresholds.min_words
    ):
        words = repetition.words(text)
    return all(
        len(words) - len(set(phrases)) >= _SHORTEST_STRETCH - 1
        for phrases in (words, repetition.ngrams(words, repetition.PHRASE))
    )


def _collapse(text: str, thresholds: Thresholds) -> Collapse | None:
    # What is left out stays as an empty word of its own, so that like captions of unlike code do not join up.
    words: list[str] = []
    keys: list[str] = []
    for is_prose, block in prose.blocks(text):
        found = repetition.words(block) if is_prose else [""]
        words += found
        keys += found if is_prose else [block]

    stretches = [each for each in repetition.repeats(keys) if len(each) >= _SHORTEST_STRETCH]
    phrases = Counter(
        phrase
        for each in stretches
        for phrase in repetition.ngrams(keys[each.start : each.stop], repetition.PHRASE)
    )
    repeated = [words[at] for each in stretches for at in each if words[at]]
    if len(repeated) < thresholds.min_words or len(repeated) < thresholds.min_repeats * len(phrases):
        return None
    coverage = len(repeated) / sum(map(bool, words))
    if coverage < thresholds.min_coverage and len(repeated) < _RUNAWAY_WORDS:
        return None
    longest = max(stretches, key=len)
    phrase = repetition.join(_one_round(words[longest.start : longest.stop]))
    return Collapse(phrase, len(repeated), coverage, len(repetition.join(repeated).encode(errors="replace")))


def _one_round(words: list[str]) -> list[str]:
    """The words up to where they begin again."""
    start = words[: repetition.PHRASE]
    ends = (at for at in range(1, _EXCERPT_WORDS) if words[at : at + len(start)] == start)
    return words[: next(ends, _EXCERPT_WORDS)]


def _finding(timeline: Timeline, index: int, collapse: Collapse) -> Finding[Facts]:
    step, issued_by = timeline.steps[index], timeline.call_of[index]
    call = None if issued_by is None else timeline.run.calls[issued_by]
    tokens = collapse.size // 4
    if call and call.tokens:
        tokens = min(tokens, call.tokens.output)
    model = (call and call.model) or timeline.run.agent
    return Finding(
        subject=model,
        steps=(index,),
        detail=f"{collapse.coverage:.0%} of a {step.kind} is repeats of {code(collapse.phrase)}",
        facts=Facts(model, clip(collapse.phrase), collapse.words, round(collapse.coverage, 3)),
        claim=Claim(output=((index, tokens),)),
    )


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = [finding.facts for run in runs for finding in run]
    worst = max(facts, key=lambda each: each.words)
    return Wording(
        f"{code(worst.model)} collapses into repeating {code(worst.phrase, 50)}",
        f"{plural(len(facts), 'reply or thought', 'replies or thoughts')} in {plural(len(runs), 'run')} said "
        f"the same words over and over. In the worst, repeats of {code(worst.phrase)} cover "
        f"{plural(worst.words, 'word')}, {worst.coverage:.0%} of its prose.",
        f"Cap the output tokens of each call to {code(worst.model)}, so that a collapse ends early. "
        "Raise its temperature or repetition penalty, or give this work to another model.",
    )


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
