"""A whole run in one picture: its steps and findings, over what filled its context, and cost by call."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from ingest.trace import Kind, Outcome
from insights.ledger.segments import Source
from insights.queries.run_costs import RunCosts
from insights.reports.spend_words import SOURCES
from insights.text import amounts
from insights.web.templatetags.wheelspin import counted
from insights.web.transcript.costs import dollars
from insights.web.transcript.layers import Layers, Stack, layers_of
from insights.web.transcript.sections import Transcript

COLUMNS = 160  # a longer run has several steps, or model calls, in each
TICKS = 5
_MOST_LINES = 20
_LAST_TICK = 99  # percent; a label further right would stick out
_OVERLAP = 0.0002  # or rounding leaves a hairline between columns
# In pixels, as the template draws them.
COST_HEIGHT = 36
BAND_HEIGHT = 20
THINNEST_BAND = 2
_SORT_OF_STEP = attrgetter("kind", "outcome", "inherited")
# From the top of a column down.
_ROLES = {
    "compaction": "compaction",
    "prompt": "prompt",
    "reply": "reply,replies",
    "tool": "tool call",
    "failed": "failed call",
    "copied": "copied step",
}


class Band(NamedTuple):
    role: str
    top: float
    height: float


class StripColumn(NamedTuple):
    """One column of the strip, measured across in percent and up in pixels."""

    x: float
    step: int | None
    bands: list[Band]
    cited: bool
    current: bool
    compaction: str  # the edge at which the context falls: "0", "100%", or "" with no compaction
    cost: float
    hover: str


class Strip(NamedTuple):
    columns: list[StripColumn]
    width: float
    unit: str  # what runs across: steps or, where there are none, model calls
    each: int  # of those, in a column
    ticks: list[tuple[float, int]]
    context: Layers | None
    copied: list[tuple[float, float]]  # where each stretch of copied history begins, and its width
    top_cost: str  # the label of the axis, or "" where the source has nothing to draw
    compacted: int  # columns that hold a compaction

    @property
    def floor(self) -> int:
        """Where the template's last lane with something to draw ends."""
        return 30 + (190 if self.context else 0) + (64 if self.top_cost else 0)

    @property
    def compaction_end(self) -> int:
        """Where the line of a compaction ends. Many long ones would hide the context."""
        return 220 if self.compacted <= _MOST_LINES else 65


@dataclass
class _Calls:
    """The model calls of one column."""

    stack: Stack = field(default_factory=dict)  # of the one with the largest context
    usd: float = 0
    copied: bool = False


def strip_of(transcript: Transcript, current: int | None) -> Strip | None:
    rows, costs = transcript.rows, transcript.costs
    if not (count := len(rows) or (len(costs.contexts) + len(transcript.later_calls) if costs else 0)):
        return None
    unit, each = "step" if rows else "model call", math.ceil(count / COLUMNS)
    starts = range(0, count, each)
    calls = _by_column(transcript, costs, each, len(starts)) if costs else [_Calls() for _ in starts]
    top_cost, context = max(column.usd for column in calls), layers_of([column.stack for column in calls])
    if not (rows or top_cost or context):
        return None
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for finding in transcript.findings:
        for step in finding.steps:
            found[step // each].setdefault(finding.insight.kind, step)

    width = 100 / len(starts)
    columns = []
    for number, (first, made) in enumerate(zip(starts, calls, strict=True)):
        sorts = Counter(map(_SORT_OF_STEP, rows[first : first + each]))
        last, roles = min(first + each, count) - 1, _roles(sorts)
        hover = [
            f"{unit} {first:,}".capitalize() if first == last else f"{unit}s {first:,}–{last:,}".capitalize(),
            ", ".join(counted(times, _ROLES[role]) for role, times in roles.items()),
            *found[number],
            *_sizes(made.stack),
            f"Cost of its calls: {dollars(made.usd)}" if made.usd else "",
        ]
        columns.append(
            StripColumn(
                x=round(number * width, 4),
                step=min(found[number].values(), default=first) if rows else None,
                bands=_bands(roles),
                cited=bool(found[number]),
                current=current is not None and first <= current <= last,
                compaction=_edge(calls, number) if Kind.COMPACTION in (kind for kind, *_ in sorts) else "",
                cost=max(round(COST_HEIGHT * made.usd / top_cost, 1), 1) if made.usd else 0,
                hover="\n".join(filter(None, hover)),
            )
        )
    ticks = [(round((step / each + 0.5) * width, 3), step) for step in _round_steps(count)]
    ticks = [tick for tick in ticks if tick[0] < _LAST_TICK]
    copied = _stretches((column.copied for column in calls), width)
    label = dollars(top_cost) if top_cost else ""
    compacted = sum(bool(column.compaction) for column in columns)
    return Strip(columns, round(width + _OVERLAP, 4), unit, each, ticks, context, copied, label, compacted)


def _by_column(transcript: Transcript, costs: RunCosts, each: int, columns: int) -> list[_Calls]:
    """Put each model call in the column of its first step. One that issued none joins the call before."""
    rows, later = transcript.rows, [(0, call.usd or 0) for call in transcript.later_calls]
    issued = {row.call: row.number for row in reversed(rows)}
    calls = [_Calls() for _ in range(columns)]
    largest: dict[int, int] = {}
    place = 0
    for call, (context, usd) in enumerate([*zip(costs.contexts, costs.call_usd, strict=True), *later]):
        place = issued.get(call, place) if rows else call
        column = place // each
        calls[column].usd += usd
        if context and (column not in largest or context >= costs.contexts[largest[column]]):
            largest[column] = call
    sent = None
    for column, made in enumerate(calls):
        # The context stays as it is between calls.
        if (sent := largest.get(column, sent)) is not None and (not rows or costs.covers(column * each)):
            made.stack = costs.stack(sent)
        made.copied = rows[column * each].inherited if rows else column * each in costs.copied_calls
    return calls


def _edge(calls: list[_Calls], column: int) -> str:
    has_fallen = column and sum(calls[column].stack.values()) < sum(calls[column - 1].stack.values())
    return "0" if has_fallen else "100%"


def _sizes(stack: Stack) -> list[str]:
    """Word a context from the top down, as it is drawn."""
    layers = [
        f"  {SOURCES[source].label}: {amounts.tokens(stack[source])}"
        for source in map(Source, reversed(SOURCES))
        if source in stack
    ]
    return [f"Context: {amounts.tokens(sum(stack.values()))} tokens", *layers] if stack else []


def _stretches(marked: Iterable[bool], width: float) -> list[tuple[float, float]]:
    stretches, done = [], 0
    for is_marked, same in groupby(marked):
        count = len(list(same))
        if is_marked:
            stretches.append((round(done * width, 4), round(count * width, 4)))
        done += count
    return stretches


def _roles(sorts: Counter[tuple[str, str, bool]]) -> Counter[str]:
    roles: Counter[str] = Counter()
    for (kind, outcome, is_copied), count in sorts.items():
        if is_copied or outcome == Outcome.ERROR:
            roles["copied" if is_copied else "failed"] += count
        else:
            roles[Kind.REPLY.value if kind == Kind.THOUGHT else kind] += count
    return roles


def _bands(roles: Counter[str]) -> list[Band]:
    """Give each role its share of the height, and keep a rare one visible."""
    spare = BAND_HEIGHT - THINNEST_BAND * len(roles)
    bands, top = [], 0.0
    for role in sorted(roles, key=list(_ROLES).index):
        height = THINNEST_BAND + spare * roles[role] / roles.total()
        bands.append(Band(role, round(top, 1), round(height, 1)))
        top += height
    return bands


def _round_steps(count: int) -> range:
    power = 10 ** max(math.floor(math.log10(count / TICKS)), 0)
    return range(0, count, next(power * times for times in (1, 2, 5, 10) if power * times * TICKS >= count))
