"""Find very large results and piles of middling ones, and count the model calls that carried them."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from ingest.actions import Action
from insights.detectors.base import Finding
from insights.detectors.heavy_output.saved import origins
from insights.detectors.heavy_output.sources import (
    MATERIAL_ALLOWANCE,
    SAVED,
    Sort,
    allowance,
    cap_of,
    is_diff,
    is_image,
    limit_on,
    name_of,
    sort_of,
)
from insights.ledger.claim import Claim
from insights.ledger.segments import Segment, Source
from insights.ledger.sizing import layout_of
from insights.text.phrases import clip, code
from insights.text.quoting import impersonal, separated
from insights.timeline.timeline import Timeline

# What no limit cuts.
IMAGES = "images"
PILES = "piles"

# Their size is not the caller's to choose.
_UNASKED = (Action.DELEGATE, Action.PLAN, Action.ASK, Action.UNKNOWN)
_PILING = (Action.RUN, Action.CALL, Action.FETCH)
_MIDDLING = 500  # tokens. A smaller result is as short as one can ask for
_FIRST_SEND = 12  # times the price of a later one, from the cache. It is paid wherever a result is read


class Thresholds(Struct, frozen=True):
    # Just under the size at which agents cut a command's output.
    min_tokens: Annotated[int, Meta(ge=1, description="Tokens that make a result very large")] = 7_000
    min_calls: Annotated[int, Meta(ge=1, description="Later model calls that must carry it")] = 10
    reasonable_tokens: Annotated[int, Meta(ge=0, description="Tokens of it that are not charged")] = 2_500
    min_carried: Annotated[int, Meta(ge=1, description="Its other tokens, times the later calls")] = 200_000
    habit_runs: Annotated[int, Meta(ge=2, description="Runs that make reading a source file a habit")] = 5
    pile_results: Annotated[int, Meta(ge=2, description="Smaller results that make a pile")] = 10
    pile_tokens: Annotated[int, Meta(ge=1, description="Tokens that a pile must hold")] = 25_000
    pile_carried: Annotated[
        int, Meta(ge=1, description="Its tokens, times the further calls that carry them")
    ] = 500_000


class Facts(Struct, frozen=True):
    action: Action
    name: str  # the file, the command's shape or the tool. Empty for a file whose name is not known
    call: str
    shell: bool
    agent: str
    tokens: int
    excess_tokens: int  # that need not have been carried: times `calls`, the tokens that a fix would save
    calls: int  # the later model calls that carried it; for a pile, on average
    group: str = ""  # the limit that would cut it, `IMAGES` or `PILES`. Empty for a tool that stands alone
    results: int = 1
    known_sort: Sort | None = None  # findings of runs whose text has expired may have none
    cap: str = ""  # the argument with which the call asked for a long result
    asked_tokens: int = 0  # its value
    at: float = 0

    @property
    def sort(self) -> Sort:
        plain = {Action.READ: Sort.FILE, Action.SEARCH: Sort.SEARCH, Action.POLL: Sort.BACKGROUND}
        return self.known_sort or plain.get(self.action, Sort.COMMAND if self.shell else Sort.TOOL)

    @property
    def carried(self) -> int:
        return self.excess_tokens * self.calls


class Signal(Struct, array_like=True):
    found: list[Finding[Facts]]
    sources: list[Finding[Facts]]  # whole reads of large source files, which count only as a habit


class _Result(NamedTuple):
    step: int
    tokens: int
    calls: int
    span: Segment


def extract(timeline: Timeline, thresholds: Thresholds) -> Signal | None:
    signal = Signal([], [])
    piles: dict[tuple[str, str, int], list[_Result]] = defaultdict(list)
    large = []
    for result in _results(timeline, min(_MIDDLING, thresholds.min_tokens)):
        step, act = timeline.steps[result.step], timeline.acts[result.step]
        is_large = result.tokens >= thresholds.min_tokens
        if is_image(step, result.tokens):
            if is_large and (found := _large(timeline, result, thresholds, IMAGES)):
                signal.found.append(found)
            else:
                piles[IMAGES, "", result.span.last].append(result)
        elif is_large:
            large.append(result)
        elif act.action in _PILING and not is_diff(act):
            piles[PILES, name_of(step, act), result.span.last].append(result)
    for result in large:
        limit = limit_on(timeline.run.agent, result.span.origin, timeline.acts[result.step])
        if found := _large(timeline, result, thresholds, limit):
            signal.found.append(found)
        elif found := _whole_source(timeline, result, thresholds, limit):
            signal.sources.append(found)
    for (group, _, _), results in piles.items():  # results that leave together are in one context
        if found := _pile(timeline, sorted(results), thresholds, group):
            signal.found.append(found)
    return signal if signal.found or signal.sources else None


def compare(signals: Mapping[int, Signal], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    """Report what each run shows by itself, and the source files that run after run reads whole."""
    runs = Counter(
        name
        for signal in signals.values()
        for name in {each.facts.name for each in signal.found + signal.sources}
    )
    for run, signal in signals.items():
        habits = [each for each in signal.sources if runs[each.facts.name] >= thresholds.habit_runs]
        for found in signal.found + habits:
            yield run, found


def _results(timeline: Timeline, least_tokens: int) -> Iterator[_Result]:
    layout = layout_of(timeline)
    # Of a result that was cut, the part that stayed longest comes first.
    spans = {each.step: each for each in reversed(layout.context) if each.origin.source is Source.RESULT}
    calls = [send.call for send in layout.sends]
    for i, tokens in layout.result_tokens().items():
        act = timeline.acts[i]
        is_unasked = act.action in _UNASKED or (act.action is Action.EDIT and not act.command)
        if tokens >= least_tokens and i not in timeline.inherited and not is_unasked:
            carriers = bisect_right(calls, spans[i].last) - bisect_left(calls, spans[i].first)
            yield _Result(i, tokens, carriers, spans[i])


def _large(timeline: Timeline, result: _Result, thresholds: Thresholds, group: str) -> Finding[Facts] | None:
    """Report a result that is too large by itself. A saved one is put down to the call that gave it."""
    act = timeline.acts[result.step]
    if result.tokens < thresholds.min_tokens * allowance(timeline, act):
        return None
    origin = origins(timeline).get(result.step) if act.action is Action.READ and group != IMAGES else None
    return _carried(timeline, result, thresholds, group, thresholds.reasonable_tokens, origin)


def _whole_source(
    timeline: Timeline, result: _Result, thresholds: Thresholds, group: str
) -> Finding[Facts] | None:
    """Report the whole read of a large file that the run works on, and so needs a good part of."""
    step, act = timeline.steps[result.step], timeline.acts[result.step]
    is_whole = act.action is Action.READ and act.lines in (None, (1, None)) and name_of(step, act)
    if not is_whole or result.tokens < thresholds.min_tokens * MATERIAL_ALLOWANCE:
        return None
    needed = max(thresholds.min_tokens, thresholds.reasonable_tokens)
    return _carried(timeline, result, thresholds, group, needed)


def _carried(
    timeline: Timeline,
    result: _Result,
    thresholds: Thresholds,
    group: str,
    needed: int,
    origin: int | None = None,
) -> Finding[Facts] | None:
    i, tokens, calls, _ = result
    excess = tokens - needed
    if calls < thresholds.min_calls or excess * calls < thresholds.min_carried:
        return None
    facts = _facts(timeline, i if origin is None else origin, group, tokens, excess, calls)
    if origin is not None:
        facts = replace(facts, known_sort=Sort.SAVED_DIFF if is_diff(timeline.acts[origin]) else Sort.SAVED)
    detail = f"{source(facts, 60)} gave about {tokens:,} tokens, which {calls:,} calls carried"
    return Finding(_subject(facts), (i,), detail, facts, Claim(carry=((i, excess),)))


def _pile(
    timeline: Timeline, results: Sequence[_Result], thresholds: Thresholds, group: str
) -> Finding[Facts] | None:
    tokens, stale = sum(each.tokens for each in results), _stale(results, thresholds)
    if (
        len(results) < thresholds.pile_results
        or tokens < thresholds.pile_tokens
        or sum(stale) < thresholds.pile_carried
    ):
        return None
    # Where most of it has one cure, that part is the finding.
    echoes = [each for each in results if _sort(timeline, each) is Sort.ECHO]
    if len(echoes) > 1 and sum(_stale(echoes, thresholds)) > sum(stale) / 2:
        results, tokens = echoes, sum(each.tokens for each in echoes)
        stale = [each.tokens * each.calls for each in echoes]  # none of it is needed, even when it is fresh
        carry = tuple((each.step, each.tokens) for each in echoes)
    else:
        carry = tuple(
            (each.step, carried // (each.calls + _FIRST_SEND))
            for each, carried in zip(results, stale, strict=True)
            if carried
        )
    calls = round(sum(each.tokens * each.calls for each in results) / tokens)
    ways = {each.step: (timeline.steps[each.step].tool, _sort(timeline, each)) for each in results}
    counts = Counter(ways.values())
    typical = max(results, key=lambda each: (counts[ways[each.step]], each.tokens))
    facts = _facts(timeline, typical.step, group, tokens, sum(stale) // max(calls, 1), calls, len(results))
    detail = f"{pile(facts)} held about {tokens:,} tokens, and each was sent {calls:,} times on average"
    return Finding(_subject(facts), tuple(each.step for each in results), detail, facts, Claim(carry=carry))


def _stale(results: Sequence[_Result], thresholds: Thresholds) -> list[int]:
    """Give the tokens of each result, times the calls that carried it when it was no longer fresh."""
    return [each.tokens * max(each.calls - thresholds.min_calls, 0) for each in results]


def _sort(timeline: Timeline, result: _Result) -> Sort:
    return sort_of(timeline.steps[result.step], timeline.acts[result.step])


def _facts(
    timeline: Timeline, i: int, group: str, tokens: int, excess: int, calls: int, results: int = 1
) -> Facts:
    step, act = timeline.steps[i], timeline.acts[i]
    # Each image that is read has a name of its own, so the tool stands for them all.
    name = step.tool if group == IMAGES and act.action is Action.READ else name_of(step, act)
    call = clip(separated(act.command[:2000]) or act.target, 200)
    agent = timeline.run.agent
    facts = Facts(act.action, name, call, bool(act.command), agent, tokens, excess, calls, group, results)
    cap, asked = cap_of(step)
    return replace(facts, known_sort=sort_of(step, act), cap=cap, asked_tokens=asked, at=step.at or 0)


def _subject(facts: Facts) -> str:
    if facts.group in (IMAGES, PILES):
        return f"({facts.group})"
    return f"({facts.group} of {facts.agent})" if facts.group else facts.name


def source(facts: Facts, width: int) -> str:
    """Name what gave the result, at the start of a sentence."""
    if facts.sort in SAVED:
        call = impersonal(facts.call) if facts.shell else facts.name
        return f"Reading back the saved output of {code(call, width)}"
    return code(impersonal(facts.call), width) if facts.name else "A file whose name is not known"


def pile(facts: Facts) -> str:
    what = "results of"
    if facts.group == IMAGES:
        what = "images from"
    elif facts.sort is Sort.ECHO:
        what = "echoes of what was posted with"
    return f"{facts.results:,} {what} {code(facts.name, 60)}"
