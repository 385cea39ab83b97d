"""Lay a flame graph out: the whole on top, and under each tile its parts, as wide as they are dear."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from insights.queries.spend import Sums
from insights.queries.spend_places import summed
from insights.reports.spend_figures import Scale, figure, short_figure
from insights.reports.spend_words import Term
from insights.text.phrases import plural
from insights.web.spend.lines import Line, Parts

ROW_HEIGHT = 46
_DEEPEST = 3
# It is drawn for three widths of screen, each with the narrowest tile that still has room for a label.
NARROWEST = {"wide": 0.04, "medium": 0.075, "narrow": 0.125}
_ROOMY = 1.6  # times the narrowest: a tile with room for a whole figure
_THINNEST = 0.002  # under a pixel or two


class Tile(NamedTuple):
    line: Line
    x: float  # this and the width are percentages
    width: float
    y: int
    figure: str
    share: str
    label_figure: str  # as much of the figure as it has room for
    is_folded: bool = False

    @property
    def name(self) -> str:
        return self.line.term.label + (f", under {self.line.tool} only" if self.line.tool else "")


class Drawing(NamedTuple):
    screen: str
    height: int
    tiles: list[Tile]  # each is followed by its parts, which is the order of the Tab key


class _Branch(NamedTuple):
    line: Line
    parts: Parts | None
    branches: list["_Branch"]  # those of its parts that any drawing shows
    slivers: Sums  # the others


def flame(whole: Line, parts: Parts) -> list[Drawing]:
    scale = Scale(whole.sums)
    root = _grow(whole, parts, scale, 0)
    tiles = {screen: list(_tiles(root, scale, least, 0, 0)) for screen, least in NARROWEST.items()}
    return [
        Drawing(screen, max(tile.y for tile in each) + ROW_HEIGHT, each) for screen, each in tiles.items()
    ]


def _grow(line: Line, parts: Parts | None, scale: Scale, depth: int) -> _Branch:
    if parts is None:
        return _Branch(line, None, [], Sums())
    widths = (scale.part(Sums(*sums)) for sums in parts.sums)
    wide = len(list(takewhile(lambda width: width >= min(NARROWEST.values()), widths)))
    branches = [
        _grow(each, each.inside() if each.inside and depth + 1 < _DEEPEST else None, scale, depth + 1)
        for each in (parts.word(slice(wide)) if wide else [])
    ]
    return _Branch(line, parts, branches, summed(parts.sums[wide:]))


def _tiles(branch: _Branch, scale: Scale, least: float, x: float, depth: int) -> Iterator[Tile]:
    line, parts = branch.line, branch.parts
    yield _tile(line, scale, least, x, depth)
    if parts is None:
        return
    shown = [each for each in branch.branches if scale.part(each.line.sums) >= least]
    for each in shown:
        yield from _tiles(each, scale, least, x, depth + 1)
        x += scale.part(each.line.sums)
    slivers = [branch.slivers, *parts.sums[len(shown) : len(branch.branches)]]
    if scale.part(sums := summed(slivers)) >= _THINNEST:
        folded = _folded(line, parts, sums, len(shown))
        yield _tile(folded, scale, least, x, depth + 1)._replace(is_folded=True)
        x += scale.part(sums)
    if parts.rest and scale.part(parts.rest.sums) >= _THINNEST:
        yield _tile(parts.rest, scale, least, x, depth + 1)._replace(is_folded=True)


def _folded(parent: Line, parts: Parts, sums: Sums, shown: int) -> Line:
    """Word the slivers under a tile. They lead to its table."""
    count = len(parts.sums) - shown
    name = plural(count, "other" if shown else parts.heading.lower())
    term = Term(name, "Too narrow to draw. The table lists them")
    return Line(term, sums, f"{parent.url}#figures", parent.source, brief=f"+{count}")


def _tile(line: Line, scale: Scale, least: float, x: float, depth: int) -> Tile:
    width = 100 * scale.part(line.sums)
    return Tile(
        line,
        round(100 * x, 2),
        round(width, 2),
        depth * ROW_HEIGHT,
        figure(line.sums),
        scale.share(line.sums),
        (figure if width >= 100 * _ROOMY * least else short_figure)(line.sums),
    )
