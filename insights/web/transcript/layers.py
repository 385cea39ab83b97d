"""The geometry of a run's context over time: a layer for each source, one on another."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from insights.ledger.segments import Source
from insights.reports.charts import Label, grid_of
from insights.reports.spend_words import SOURCES
from insights.text import amounts

HEIGHT = 160  # in pixels, as the template draws it

Stack = Mapping[Source, float]


class Layer(NamedTuple):
    source: str
    outline: str  # a path in a box of 1 by 1, which the page stretches to any width


class Layers(NamedTuple):
    layers: list[Layer]  # each reaches down to the floor, and lies behind the next
    grid: list[Label]
    peak: str


def layers_of(stacks: Sequence[Stack]) -> Layers | None:
    """Draw a column for each stack. None if all are empty."""
    if not (peak := max((sum(stack.values()) for stack in stacks), default=0)):
        return None
    top, grid = grid_of(peak, amounts.tokens, HEIGHT)
    layers, heights = list[Layer](), [0.0] * len(stacks)
    for source in map(Source, SOURCES):
        if any(source in stack for stack in stacks):
            heights = [below + stack.get(source, 0) for below, stack in zip(heights, stacks, strict=True)]
            layers.insert(0, Layer(source, _outline([height / top for height in heights])))
    return Layers(layers, grid, amounts.tokens(peak))


def _outline(heights: list[float]) -> str:
    edges, done = [], 0
    for level, same in groupby(round(1 - height, 3) for height in heights):
        done += len(list(same))
        edges.append(f"V{level:g}H{round(done / len(heights), 4):g}")
    return f"M0 1{''.join(edges)}V1Z"
