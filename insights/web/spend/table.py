"""One page of the parts of a whole, as a table with bars."""

from typing import NamedTuple

from django.core.paginator import Page, Paginator

from insights.queries.spend import PlainSums, Sums
from insights.reports.spend_figures import Scale, figure
from insights.web.spend.lines import Line, Parts

PAGE = 25


class TableRow(NamedTuple):
    line: Line
    figure: str
    share: str
    bar: float | None  # a percentage of the longest


class Table(NamedTuple):
    heading: str
    page: "Page[PlainSums]"
    rows: list[TableRow]
    total: TableRow


def table(whole: Line, parts: Parts, number: str | None = None, size: int = PAGE) -> Table:
    """What is none of the parts comes last and has no bar, so that it does not dwarf them."""
    scale = Scale(whole.sums)
    page = Paginator(parts.sums, size).get_page(number)
    longest = scale.part(Sums(*parts.sums[0])) if parts.sums else 0

    def row(line: Line, has_bar: bool) -> TableRow:
        bar = round(100 * scale.part(line.sums) / longest, 2) if has_bar and longest else None
        return TableRow(line, figure(line.sums), scale.share(line.sums), bar)

    rows = [row(line, True) for line in parts.word(slice((page.number - 1) * size, page.number * size))]
    if parts.rest:
        rows.append(row(parts.rest, False))
    return Table(parts.heading, page, rows, row(whole, False))
