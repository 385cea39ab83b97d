"""Find very large results and piles of middling ones, and count the model calls that carried them."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from ingest.actions import Action
from insights.detectors.base import Finding
from insights.detectors.heavy_output.sources import allowance, is_diff, is_image, limit_on, name_of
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

    @property
    def carried(self) -> int:
        return self.excess_tokens * self.calls


class _Result(NamedTuple):
    step: int
    tokens: int
    calls: int
    span: Segment


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    piles: dict[tuple[str, str, int], list[_Result]] = defaultdict(list)
    for result in _results(timeline, min(_MIDDLING, thresholds.min_tokens)):
        step, act = timeline.steps[result.step], timeline.acts[result.step]
        is_large = result.tokens >= thresholds.min_tokens
        if is_image(step, result.tokens):
            if is_large and (found := _large(timeline, result, thresholds, IMAGES)):
                yield found
            else:
                piles[IMAGES, "", result.span.last].append(result)
        elif is_large:
            limit = limit_on(timeline.run.agent, result.span.origin, act)
            if found := _large(timeline, result, thresholds, limit):
                yield found
        elif act.action in _PILING and not is_diff(act):
            piles[PILES, name_of(step, act), result.span.last].append(result)
    for (group, _, _), results in piles.items():  # results that leave together are in one context
        if found := _pile(timeline, sorted(results), thresholds, group):
            yield found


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
    i, tokens, calls, _ = result
    excess = tokens - thresholds.reasonable_tokens
    if (
        calls < thresholds.min_calls
        or excess * calls < thresholds.min_carried
        or tokens < thresholds.min_tokens * allowance(timeline, timeline.acts[i])
    ):
        return None
    facts = _facts(timeline, i, group, tokens, excess, calls)
    detail = f"{source(facts, 60)} gave about {tokens:,} tokens, which {calls:,} calls carried"
    return Finding(_subject(facts), (i,), detail, facts, Claim(carry=((i, excess),)))


def _pile(
    timeline: Timeline, results: Sequence[_Result], thresholds: Thresholds, group: str
) -> Finding[Facts] | None:
    tokens = sum(each.tokens for each in results)
    # The tokens of each result, times the calls that carried it when it was no longer fresh.
    stale = [each.tokens * max(each.calls - thresholds.min_calls, 0) for each in results]
    if (
        len(results) < thresholds.pile_results
        or tokens < thresholds.pile_tokens
        or sum(stale) < thresholds.pile_carried
    ):
        return None
    carry = tuple(
        (each.step, carried // (each.calls + _FIRST_SEND))
        for each, carried in zip(results, stale, strict=True)
        if carried
    )
    calls = round(sum(each.tokens * each.calls for each in results) / tokens)
    tools = Counter(timeline.steps[each.step].tool for each in results)
    typical = max(results, key=lambda each: (tools[timeline.steps[each.step].tool], each.tokens))
    facts = _facts(timeline, typical.step, group, tokens, sum(stale) // calls, calls, len(results))
    detail = f"{pile(facts)} held about {tokens:,} tokens, and each was sent {calls:,} times on average"
    return Finding(_subject(facts), tuple(each.step for each in results), detail, facts, Claim(carry=carry))


def _facts(
    timeline: Timeline, i: int, group: str, tokens: int, excess: int, calls: int, results: int = 1
) -> Facts:
    step, act = timeline.steps[i], timeline.acts[i]
    # Each image that is read has a name of its own, so the tool stands for them all.
    name = step.tool if group == IMAGES and act.action is Action.READ else name_of(step, act)
    call = clip(separated(act.command[:2000]) or act.target, 200)
    agent = timeline.run.agent
    return Facts(act.action, name, call, bool(act.command), agent, tokens, excess, calls, group, results)


def _subject(facts: Facts) -> str:
    if facts.group in (IMAGES, PILES):
        return f"({facts.group})"
    return f"({facts.group} of {facts.agent})" if facts.group else facts.name


def source(facts: Facts, width: int) -> str:
    """Name what gave the result, at the start of a sentence."""
    return code(impersonal(facts.call), width) if facts.name else "A file whose name is not known"


def pile(facts: Facts) -> str:
    what = "images from" if facts.group == IMAGES else "results of"
    return f"{facts.results:,} {what} {code(facts.name, 60)}"
