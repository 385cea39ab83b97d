"""A run as replay needs it: what each model call sent and paid. It holds no text."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from itertools import pairwise
from operator import attrgetter
from statistics import fmean

from msgspec import Struct

from ingest.trace import ModelCall
from ingest.trace.rates import Rates
from insights.ledger.amounts import BilledCall
from insights.ledger.caching import SAME_PROMPT
from insights.ledger.segments import Layout, Source

VERSION = 4  # raise it when the same run gives another bill, or a bill is stored otherwise
MCP = "mcp"  # stands for the tools of every MCP server
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
# For this many calls after its start or a compaction, a real run grows faster than it does later.
SETTLING_CALLS = 20
_READING = 2000  # tokens. A call that brings in more has read something


class Line(Struct, array_like=True, gc=False):
    """A model call."""

    at: float  # 0 if the run has no times
    step: int  # the first that it issued, or else that of the call before
    model: str
    rates: Rates  # `FREE` if it has no price
    input: int
    read: int
    write_5m: int
    write_1h: int
    output: int
    usd: float  # what its tokens cost
    counted: bool  # it is not copied from another run
    tier: str | None = None
    aside: bool = False  # it is no part of the conversation. The fields below are for those that are
    kept: int = 0  # tokens that the call before it sent too
    compacted: bool = False  # it is the first after a compaction
    pause: float = 0  # seconds since the context's cache was last used

    @property
    def context(self) -> int:
        return self.input + self.read + self.write_5m + self.write_1h


class Result(Struct, array_like=True, gc=False):
    """A tool's result, with the indexes of the first and last line that sent it."""

    tokens: int
    tool: str
    first: int
    last: int
    is_file: bool = False
    step: int | None = None


class Compaction(Struct, array_like=True, gc=False):
    """A compaction that really happened."""

    line: int  # the first after it
    before: int  # the size of the context
    left: int  # what it left above the prefix
    summary: int  # the part of that which the model wrote
    cached: float  # the part of the prefix that was still read from the cache
    # What the calls after it did beyond the run's usual rate. By chance, either can be below 0.
    reread: float  # tokens that they brought in
    rereads: float  # how many of them read something


class Bill(Struct, array_like=True):
    agent: str
    subagent: bool
    prefix: int
    peak: int  # the conversation's largest context
    lines: list[Line]
    results: list[Result]  # the largest first
    compactions: list[Compaction]
    images: list[Result] = []  # apart from the other results, since no limit on output cuts one


def bill_of(
    layout: Layout,
    agent: str,
    subagent: bool,
    calls: Sequence[ModelCall],
    billed: Sequence[BilledCall],
    inherited: Set[int] = frozenset(),
    start: float | None = None,
) -> Bill:
    """Make a run's bill. `billed` has the `inherited` calls too, and `start` dates calls with no time."""
    lines = list(_lines(layout, calls, billed, inherited, start))
    first = layout.sends[0].call if layout.sends else 0
    prefix = sum(s.tokens for s in layout.context if s.first == first and s.origin.source is Source.PREFIX)
    peak = max((send.tokens for send in layout.sends), default=0)
    compactions = list(_compactions(layout, lines, prefix))
    results, images = _results(layout)
    return Bill(agent, subagent, prefix, peak, lines, results, compactions, images)


def _lines(
    layout: Layout,
    calls: Sequence[ModelCall],
    billed: Sequence[BilledCall],
    inherited: Set[int],
    start: float | None,
) -> Iterator[Line]:
    sends = {send.call: send for send in layout.sends}
    steps = {each.first: each.step for each in reversed(layout.apart) if each.step is not None}
    latest, used, step = None, None, 0
    for index, (call, paid) in enumerate(zip(calls, billed, strict=True)):
        tokens, rates = paid.tokens, paid.prices
        if steps.get(index, 0) > step:
            step = steps[index]
        line = Line(
            call.at or start or 0,
            step,
            call.model or "",
            rates,
            tokens.input,
            tokens.cache_read,
            tokens.cache_write_5m,
            tokens.cache_write_1h,
            tokens.output,
            rates.cost(tokens),
            index not in inherited,
            call.tier,
        )
        if send := sends.get(index):
            line.compacted = send.afresh and latest is not None
            line.kept = min(send.kept, line.context)
            line.pause = call.at - used if call.at and used else 0
            latest, used = line, call.at
        else:
            line.aside = True
            cached = tokens.cache_read + tokens.cache_write
            if latest and line.model == latest.model and cached >= SAME_PROMPT * latest.context:
                used = call.at or used
        yield line


def _results(layout: Layout) -> tuple[list[Result], list[Result]]:
    """List the results that are text, and those that are images, each with the largest first."""
    texts: dict[int | None, Result] = {}
    images: dict[int | None, Result] = {}
    source = Source.RESULT
    for each in layout.context:  # of a result that was cut, the part that stayed longest comes first
        origin = each.origin
        if origin.source is source:
            results = images if origin.files and origin.files[0].lower().endswith(_IMAGES) else texts
            if each.step in results:
                results[each.step].tokens += each.tokens
            else:
                is_file = bool(origin.files) or origin.part.lower().startswith("read")
                tool = MCP if origin.server else origin.part
                results[each.step] = Result(each.tokens, tool, each.first, each.last, is_file, each.step)
    size = attrgetter("tokens")
    return sorted(texts.values(), key=size, reverse=True), sorted(images.values(), key=size, reverse=True)


def _compactions(layout: Layout, lines: list[Line], prefix: int) -> Iterator[Compaction]:
    # The tokens that were new to each call, after the run's first call and after each compaction.
    stretches: list[list[int]] = [[]]
    starts = []
    for before, send in pairwise(layout.sends):
        if send.afresh:
            starts.append((send.call, before.tokens))
            stretches.append([])
        else:
            stretches[-1].append(send.tokens - send.kept)
    if not starts:
        return
    usual = [tokens for each in stretches for tokens in each[SETTLING_CALLS:]] or stretches[0] or [0]
    growth, reading = fmean(usual), fmean(tokens > _READING for tokens in usual)
    summaries = Counter[int]()
    for segment in layout.context:
        if segment.origin.source is Source.SUMMARY:
            summaries[segment.first] += segment.tokens
    for (start, size), stretch in zip(starts, stretches[1:], strict=True):
        line, settling = lines[start], stretch[:SETTLING_CALLS]
        yield Compaction(
            start,
            size,
            left=max(line.context - prefix, 0),
            summary=summaries[start],
            cached=min(line.read / prefix, 1) if prefix else 0,
            reread=sum(tokens - growth for tokens in settling),
            rereads=sum((tokens > _READING) - reading for tokens in settling),
        )
