"""Find replies and thoughts whose prose repeats itself, word for word or in other words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from ingest.trace import Kind, ModelCall
from ingest.trace.sizes import sizes_of, tokens_in
from insights.detectors.base import Finding
from insights.detectors.echo import monologues, restating, variants, verbatim
from insights.detectors.echo.verbatim import SHORTEST_STRETCH, Repeats
from insights.detectors.shared import passages, prose
from insights.ledger.claim import Claim
from insights.ledger.sizing import layout_of
from insights.text.phrases import clip, code
from insights.timeline import repetition
from insights.timeline.notices import is_by_hand
from insights.timeline.timeline import Timeline, remembered

# A collapse of this many words counts, however long the sound text around it.
_RUNAWAY_WORDS = 300
# Fewer passages than this are no series of items.
_FEWEST_PARALLEL = 4


class Thresholds(Struct, frozen=True):
    min_words: Annotated[int, Meta(ge=SHORTEST_STRETCH, description="Words that repeats must cover")] = 60
    min_coverage: Annotated[
        float, Meta(ge=0, le=1, description="Share of the prose that they must cover, if under 300 words")
    ] = 0.3
    min_repeats: Annotated[int, Meta(ge=1, description="Times that the typical phrase must come again")] = 3


class Facts(Struct, frozen=True):
    model: str
    phrase: str
    words: int  # that repeats cover
    coverage: float
    reworded: bool = False
    tool: str = ""  # in whose calls the thought was restated


class Collapse(NamedTuple):
    repeats: Repeats
    coverage: float
    reworded: bool


def run_signal(timeline: Timeline) -> float | None:
    """Give the classic score of a run's replies, as one list of words. A batch's signal is their mean."""
    own = (step for i, step in enumerate(timeline.steps) if i not in timeline.inherited)
    words = [word for step in own if step.kind is Kind.REPLY for word in repetition.words(step.text)]
    return repetition.classic_score(words) if words else None


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    request = ""
    sound: dict[int, str] = {}  # each with the request that it answers
    for i, step in enumerate(timeline.steps):
        text = monologues.words_of(step)
        if is_by_hand(step):
            request = step.text
        elif (text or step.kind in monologues.WORDS) and i not in timeline.inherited:
            if not (collapse := _collapse(text, thresholds)):
                sound[i] = request
            elif not variants.are_asked_for(request, text):
                yield _finding(timeline, {i: collapse.repeats.words}, collapse)
    for steps in monologues.monologues(list(sound)):
        yield from _over_steps(timeline, steps, sound[steps[0]], thresholds)


def _collapse(text: str, thresholds: Thresholds) -> Collapse | None:
    """Find the repeats in one text, word for word or in other words."""
    if len(text) < thresholds.min_words or len(words := verbatim.rough_words(text)) < thresholds.min_words:
        return None
    may_repeat, may_restate = verbatim.may_repeat(words), restating.may_restate(text)
    if not may_repeat and not may_restate:
        return None
    text = passages.with_marks_apart(text)
    paragraphs = passages.paragraphs(text)
    repeats = _word_for_word(text, paragraphs) if may_repeat else None
    exact = _judged(repeats, [text], thresholds, reworded=False) if repeats else None
    series = [[each.text for each in again] for again in restating.restatements(paragraphs)]
    restated = [passage for again in series for passage in again]
    if not series or (exact and 2 * len(set(restated)) < len(restated)):
        return exact
    reworded = _judged(_as_repeats(series), [text], thresholds, reworded=True)
    return max(filter(None, [exact, reworded]), key=lambda each: each.coverage, default=None)


def _over_steps(
    timeline: Timeline, steps: list[int], request: str, thresholds: Thresholds
) -> Iterator[Finding[Facts]]:
    if not (series := list(monologues.restatements(timeline, steps))):
        return
    repeats = _as_repeats([[text for _, text in again] for again in series])
    texts = [monologues.words_of(timeline.steps[i]) for i in steps]
    collapse = _judged(repeats, texts, thresholds, reworded=True)
    if collapse and not variants.are_asked_for(request, "\n".join(texts)):
        words: dict[int, list[str]] = defaultdict(list)
        for step, text in chain.from_iterable(series):
            words[step] += repetition.words(text)
        yield _finding(timeline, words, collapse)


def _word_for_word(text: str, parts: list[passages.Passage]) -> Repeats | None:
    """Find exact repeats, unless they are the shared wording of passages on different items."""
    if not (repeats := verbatim.repeats_in(text)):
        return None
    if len(parts) < _FEWEST_PARALLEL:
        parts = [sentence for paragraph in parts for sentence in passages.sentences(paragraph)]
    longest = max((len(repetition.words(each.text)) for each in parts), default=0)
    is_spread = len(parts) >= _FEWEST_PARALLEL and 2 * longest < len(repeats.words)
    return None if is_spread and restating.are_parallel(parts) else repeats


def _as_repeats(series: list[list[str]]) -> Repeats:
    longest = max(series, key=len)
    words = [word for again in series for passage in again for word in repetition.words(passage)]
    return Repeats(longest[0], words, len(longest))


def _judged(repeats: Repeats, texts: list[str], thresholds: Thresholds, *, reworded: bool) -> Collapse | None:
    """Take the repeats for a collapse if they are enough, and cover enough of the texts' prose."""
    if len(repeats.words) < thresholds.min_words or repeats.times < thresholds.min_repeats:
        return None
    blocks = (block for text in texts for is_prose, block in prose.blocks(text) if is_prose)
    whole = sum(len(repetition.words(block)) for block in blocks)
    coverage = len(repeats.words) / max(whole, len(repeats.words))
    is_enough = coverage >= thresholds.min_coverage or len(repeats.words) >= _RUNAWAY_WORDS
    return Collapse(repeats, coverage, reworded) if is_enough else None


def _finding(timeline: Timeline, wasted: Mapping[int, list[str]], collapse: Collapse) -> Finding[Facts]:
    """Make the finding of a collapse, given the words that it wasted in each step."""
    first = min(wasted)
    call = _call(timeline, first)
    model = (call and call.model) or timeline.run.agent
    phrase, words = passages.with_gaps(collapse.repeats.phrase), len(collapse.repeats.words)
    kind = Kind.REPLY if timeline.steps[first].kind is Kind.REPLY else Kind.THOUGHT
    where = f"a {kind}" if len(wasted) == 1 else f"{len(wasted)} steps in a row"
    # A call that only records a thought again was a request of its own, with the whole context.
    calls = tuple(i for i in wasted if len(wasted) > 1 and timeline.steps[i].kind is Kind.TOOL)
    output = tuple((i, _tokens(timeline, i, each)) for i, each in wasted.items() if i not in calls)
    tool = clip(timeline.steps[calls[0]].tool) if calls else ""
    how = "rewordings" if collapse.reworded else "repeats"
    return Finding(
        subject=model,
        steps=tuple(wasted),
        detail=f"{collapse.coverage:.0%} of {where} is {how} of {code(phrase)}",
        facts=Facts(model, clip(phrase), words, round(collapse.coverage, 3), collapse.reworded, tool),
        claim=Claim(steps=calls, output=output),
    )


def _call(timeline: Timeline, index: int) -> ModelCall | None:
    issued_by = timeline.call_of[index]
    return None if issued_by is None else timeline.run.calls[issued_by]


def _tokens(timeline: Timeline, index: int, words: list[str]) -> int:
    """Give these words their share of the output that a step was billed."""
    share = tokens_in(passages.with_gaps(repetition.join(words))) / max(sizes_of(timeline.steps[index])[0], 1)
    return round(_billed(timeline)[index] * min(share, 1))


@remembered
def _billed(timeline: Timeline) -> Counter[int | None]:
    """Count the output tokens that each step was billed."""
    billed: Counter[int | None] = Counter()
    for segment in layout_of(timeline).apart:
        billed[segment.step] += segment.tokens
    return billed
