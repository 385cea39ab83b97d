"""A whole run in one picture: its steps and findings, over context size and cost by call."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ingest.trace import Kind, Outcome
from insights.queries.transcript import StepRow, call_sizes
from insights.text import amounts
from insights.web.templatetags.wheelspin import counted
from insights.web.transcript.sections import Transcript

COLUMNS = 160  # a longer run has several steps in each
TICKS = 5
_OVERLAP = 0.0002  # or rounding leaves a hairline between columns
# In pixels, as the template draws them.
LANE_HEIGHT = 44
BAND_HEIGHT = 20
THINNEST_BAND = 2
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
    step: int
    bands: list[Band]
    cited: bool
    current: bool
    context: float
    cost: float
    hover: str


class Strip(NamedTuple):
    columns: list[StripColumn]
    width: float
    steps_each: int
    ticks: list[tuple[float, int]]
    top_context: str  # the label of the axis, or "" where the source has nothing to draw
    top_cost: str

    @property
    def floor(self) -> int:
        """Where the template's last lane with something to draw ends."""
        return 166 if self.top_cost else 98 if self.top_context else 30


def strip_of(transcript: Transcript, current: int | None) -> Strip | None:
    rows = transcript.rows
    if not rows:
        return None
    each = math.ceil(len(rows) / COLUMNS)
    groups = [rows[start : start + each] for start in range(0, len(rows), each)]
    contexts, costs = _by_column(transcript, each)
    top_context, top_cost = max(contexts.values(), default=0), max(costs.values(), default=0)
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for finding in transcript.findings:
        for step in finding.steps:
            found[step // each].setdefault(finding.insight.kind, step)

    width = 100 / len(groups)
    columns = []
    context = 0.0
    for number, group in enumerate(groups):
        context = contexts.get(number, context)  # it stays as it is between calls
        first, last, roles = group[0].number, group[-1].number, Counter(map(_role, group))
        hover = [
            f"Step {first:,}" if first == last else f"Steps {first:,}–{last:,}",
            ", ".join(counted(count, _ROLES[role]) for role, count in roles.items()),
            f"context {amounts.tokens(context)} tokens" if context else "",
            _dollars(costs[number]) if number in costs else "",
            *found[number],
        ]
        columns.append(
            StripColumn(
                x=round(number * width, 4),
                step=min(found[number].values(), default=first),
                bands=_bands(roles),
                cited=bool(found[number]),
                current=current is not None and first <= current <= last,
                context=_height(context, top_context),
                cost=_height(costs.get(number, 0), top_cost),
                hover="\n".join(filter(None, hover)),
            )
        )
    ticks = [(round((step / each + 0.5) * width, 3), step) for step in _round_steps(len(rows))]
    labels = _label(top_context, amounts.tokens), _label(top_cost, _dollars)
    return Strip(columns, round(width + _OVERLAP, 4), each, ticks, *labels)


def _by_column(transcript: Transcript, each: int) -> tuple[dict[int, float], dict[int, float]]:
    """Find each column's largest context and total cost. A call that issued no step joins the one before."""
    issued = {row.call: row.number for row in reversed(transcript.rows)}
    contexts: dict[int, float] = {}
    costs: dict[int, float] = {}
    step = 0
    for number, context, cost, inherited in call_sizes(transcript.run, transcript.viewer):
        step = issued.get(number, step)
        column = step // each
        if context:
            contexts[column] = max(contexts.get(column, 0), context)
        if cost and not inherited:
            costs[column] = costs.get(column, 0) + cost
    return contexts, costs


def _role(row: StepRow) -> str:
    if row.inherited or row.outcome == Outcome.ERROR:
        return "copied" if row.inherited else "failed"
    return Kind.REPLY.value if row.kind == Kind.THOUGHT else row.kind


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


def _height(value: float, top: float) -> float:
    return max(round(LANE_HEIGHT * value / top, 1), 1) if value else 0


def _label(top: float, worded: Callable[[float], str]) -> str:
    return worded(top) if top else ""


def _dollars(cost: float) -> str:
    """Write a cost with more decimals, since one call often costs less than a cent."""
    return f"${cost:.4f}" if cost < 0.1 else amounts.money(cost)
