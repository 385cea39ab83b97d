"""Find replies and thoughts whose prose repeats itself."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from ingest.trace import Kind
from insights.detectors.base import Finding
from insights.detectors.echo import prose
from insights.ledger.claim import Claim
from insights.text.phrases import clip, code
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
    """Give the classic score of a run's replies, as one list of words. A batch's signal is their mean."""
    own = (step for i, step in enumerate(timeline.steps) if i not in timeline.inherited)
    words = [word for step in own if step.kind is Kind.REPLY for word in repetition.words(step.text)]
    return repetition.classic_score(words) if words else None


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    for i, step in enumerate(timeline.steps):
        said = step.kind in (Kind.REPLY, Kind.THOUGHT) and i not in timeline.inherited
        if said and _may_repeat(step.text, thresholds) and (collapse := _collapse(step.text, thresholds)):
            yield _finding(timeline, i, collapse)


def _may_repeat(text: str, thresholds: Thresholds) -> bool:
    """Whether enough words recur for a collapse. This is quick, and clears most sound text."""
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
    """Cut the words off where they begin again."""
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
