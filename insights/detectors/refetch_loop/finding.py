"""Find a command or read that is repeated with only its limit or filter changed."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from ingest.actions.narrowing import GREPS
from ingest.actions.shell import uncut
from ingest.lazy import lazy
from ingest.trace import Outcome
from insights.detectors.base import Finding
from insights.ledger.claim import Claim
from insights.text.phrases import clip, plural
from insights.timeline.loops import EXCERPT, alike, far_apart, is_garbled, label, lines_of, split, turns
from insights.timeline.masking import masked
from insights.timeline.polls import is_poll
from insights.timeline.timeline import Timeline

# Seconds. A command quicker than this is as cheap to run again as a saved copy of its output is to search.
_QUICK = 1
# A result with this share of its lines seen before was fetched for little.
_MOSTLY = 0.8
_FETCHING = (Action.READ, Action.SEARCH, Action.RUN, Action.FETCH, Action.CALL)
# So many re-reads of one file are a loop, however few lines each of them holds.
_MANY = 6
# Characters. Fewer re-reads that bring back less than this are not worth a word.
_GLANCE = 1_000
_SEARCHED = lazy(rf"\| ?(?:{'|'.join(sorted(GREPS))}) ")
_LINE_NUMBER = lazy(r"^ {0,8}\d{1,9}(?:[\t→|]|: )", re.MULTILINE)


class Thresholds(Struct, frozen=True):
    min_variants: Annotated[int, Meta(ge=2, description="Different cuts of one output")] = 3
    max_between: Annotated[int, Meta(ge=0, description="Other calls between two variants")] = 30


class Facts(Struct, frozen=True):
    source: str  # the file, or the call without its limits and filters
    action: Action
    is_file: bool
    in_shell: bool
    fetches: int
    first: str
    last: str
    seconds: float  # spent on the fetches that were not needed


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    least = thresholds.min_variants
    apart = partial(far_apart, timeline, thresholds.max_between)
    for group in alike(timeline.stretches, partial(_source, timeline), least):
        for fetches in split([i for i in group if not is_poll(timeline, i)], apart):
            if _variants(timeline, fetches) < least:
                continue
            is_file = timeline.acts[fetches[0]].lines
            if is_file and _overlaps(timeline, fetches) < least - 1:
                continue
            cited, wasted = (_reread if is_file else _rerun)(timeline, fetches)
            if len(wasted) >= least - 1 and _variants(timeline, cited) >= least:
                yield _finding(timeline, cited, wasted)


def _source(timeline: Timeline, index: int) -> str | tuple[str, ...] | None:
    step, act = timeline.steps[index], timeline.acts[index]
    if step.outcome is Outcome.ERROR or step.result is None or act.action not in _FETCHING:
        return None
    if is_garbled(act):
        return None
    return act.paths if act.lines else act.base


def _variants(timeline: Timeline, steps: list[int]) -> int:
    return min(len({timeline.acts[i].signature for i in steps}), turns(timeline, steps))


def _size(timeline: Timeline, index: int) -> int:
    return len(timeline.steps[index].result or "")


def _is_quick_search(timeline: Timeline, index: int) -> bool:
    act, seconds = timeline.acts[index], timeline.steps[index].seconds
    is_quick = act.action is not Action.RUN or (seconds is not None and seconds < _QUICK)
    return is_quick and bool(_SEARCHED.search(act.command))


def _rerun(timeline: Timeline, fetches: list[int]) -> tuple[list[int], list[int]]:
    """Choose the steps to cite and those to charge, of the variants of one command."""
    if sum(_is_quick_search(timeline, i) for i in fetches) > 1:
        # Only those that show the same lines are one fetch. The others ask different questions.
        texts = {i: lines_of(timeline.answer(i)) for i in fetches}
        shown = Counter(line for lines in texts.values() for line in lines)
        shared = [i for i, lines in texts.items() if 2 * sum(shown[line] > 1 for line in lines) > len(lines)]
        repeated = {line for i in shared for line in texts[i]}
        fetches = [i for i, lines in texts.items() if not repeated.isdisjoint(lines)]
    largest = max(reversed(fetches), key=partial(_size, timeline), default=None)
    return fetches, [i for i in fetches if i != largest]


def _numbers(timeline: Timeline, index: int) -> range:
    """Give the numbers of the lines that a read showed."""
    first, last = timeline.acts[index].lines or (1, None)
    end = first + (timeline.steps[index].result or "").count("\n")
    return range(first, min(end, last or end) + 1)


def _overlaps(timeline: Timeline, reads: list[int]) -> int:
    """Count the reads that start where an earlier one did, or mostly lie within earlier ones."""
    starts: set[int] = set()
    shown: set[int] = set()
    count = 0
    for numbers in (_numbers(timeline, i) for i in reads):
        count += numbers.start in starts or len(shown.intersection(numbers)) >= _MOSTLY * len(numbers)
        starts.add(numbers.start)
        shown.update(numbers)
    return count


def _reread(timeline: Timeline, reads: list[int]) -> tuple[list[int], list[int]]:
    """Choose the steps to cite and those to charge, of the reads of one file.

    The range asked for says which lines these are, and the text says that they really were shown before.
    """
    first_shown: dict[int, int] = {}  # line number: step
    text_shown: set[str] = set()
    widest: dict[int, tuple[int, int]] = {}  # first line: (last line, step)
    cited: set[int] = set()
    wasted: set[int] = set()
    numbered = False
    for i in reads:
        numbers, result = _numbers(timeline, i), timeline.steps[i].result or ""
        first = numbers.start
        text = lines_of(_LINE_NUMBER.sub("", result))
        if not numbered and _LINE_NUMBER.match(result):
            numbered = True
            if timeline.acts[i].command:  # it asked for the numbers, and they are new
                first_shown, widest = {}, {}
        earlier = [first_shown[number] for number in numbers if number in first_shown]
        if len(earlier) >= _MOSTLY * len(numbers) and len(text & text_shown) > len(text) / 2:
            cited.update(earlier, [i])
            wasted.add(i)
            continue
        if first in widest and widest[first][0] < numbers.stop and not text.isdisjoint(text_shown):
            cited.update((widest[first][1], i))
            wasted.add(widest[first][1])
        widest[first] = numbers.stop, i
        text_shown |= text
        for number in numbers:
            first_shown.setdefault(number, i)
    return (sorted(cited), sorted(wasted)) if _is_more_than_a_glance(timeline, cited, wasted) else ([], [])


def _is_more_than_a_glance(timeline: Timeline, cited: set[int], wasted: set[int]) -> bool:
    """Whether the re-reads are more than a second look at a few lines, as is sound before an edit."""
    again, once = (sum(_size(timeline, i) for i in steps) for steps in (wasted, cited - wasted))
    only_limit_differs = len({timeline.acts[i].base for i in cited}) == 1
    return only_limit_differs or len(wasted) >= _MANY or again >= max(_MOSTLY * once, _GLANCE)


def _finding(timeline: Timeline, cited: list[int], wasted: list[int]) -> Finding[Facts]:
    act = timeline.acts[cited[0]]
    facts = Facts(
        source=act.paths[0] if act.lines else _uncut(timeline, cited[0]),
        action=act.action,
        is_file=bool(act.lines),
        in_shell=bool(act.command),
        fetches=len(cited),
        first=label(timeline, cited[0]),
        last=label(timeline, cited[-1]),
        seconds=sum(timeline.steps[i].seconds or 0 for i in wasted),
    )
    return Finding(
        subject=masked(facts.source),
        steps=tuple(cited),
        detail=f"{plural(len(cited), 'fetch', 'fetches')}, of which {len(wasted):,} were not needed",
        facts=facts,
        claim=Claim(steps=tuple(wasted)),
    )


def _uncut(timeline: Timeline, index: int) -> str:
    act = timeline.acts[index]
    if act.command:
        return clip(uncut(act.command), EXCERPT)
    return act.shape if act.action is Action.CALL else label(timeline, index)
