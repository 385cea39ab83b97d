"""Figures of spend as pages, the terminal and a CSV file write them."""

import csv
import io
from collections.abc import Iterable
from typing import NamedTuple

from insights.queries.spend import Spend, Sums
from insights.reports.formats import csv_cell
from insights.reports.spend_words import ESTIMATED, IN_TOKENS
from insights.text.amounts import amount, money, share, tokens
from insights.text.prices_used import PricesUsed

_COLUMNS = ("key", "usd", "tokens", "estimated_tokens")
# With fewer estimated tokens than this, one odd log would put a mark on every figure of a team's.
_NOTABLE_ESTIMATE = 0.01


class Scale(NamedTuple):
    """Measures the parts of a whole: in dollars or, where it has none, in tokens."""

    whole: Sums

    @property
    def in_tokens(self) -> bool:
        return not self.whole.usd

    def part(self, sums: Sums) -> float:
        return (sums.usd or 0) / self.whole.usd if self.whole.usd else sums.tokens / (self.whole.tokens or 1)

    def share(self, sums: Sums) -> str:
        """Write a share of the whole. What has no price has no share of dollars."""
        if sums.usd is None and not self.in_tokens:
            return ""
        return f"<{share(0.001)}" if 0 < self.part(sums) < 0.0005 else share(self.part(sums))

    def notes(self, shown: Iterable[Sums], prices: PricesUsed) -> list[str]:
        """Say what the unit is, and what the mark means if one of these figures has it."""
        notes = [IN_TOKENS if self.in_tokens else prices.sentence]
        if any(map(is_estimate, [self.whole, *shown])):
            notes.append(ESTIMATED)
        return notes


def is_estimate(sums: Sums) -> bool:
    return sums.estimated_tokens > _NOTABLE_ESTIMATE * sums.tokens


def figure(sums: Sums) -> str:
    """Write dollars, or tokens where there are none, with a mark on an estimate."""
    return ("~" if is_estimate(sums) else "") + amount(sums.usd, sums.tokens)


def short_figure(sums: Sums) -> str:
    """Write a figure in about five characters: with no cents from $10, and tokens with no unit."""
    if not sums.usd:
        written = tokens(sums.tokens)
    elif sums.usd < 9.995:
        written = money(sums.usd)
    else:
        written = f"${tokens(round(sums.usd))}"
    return ("~" if is_estimate(sums) else "") + written


def as_csv(spend: Spend) -> str:
    """Write the rows, which add up to the total. No key and no price are empty cells."""
    output = io.StringIO()
    table = csv.DictWriter(output, _COLUMNS, restval=0)
    table.writeheader()
    table.writerows({column: csv_cell(value) for column, value in row.items()} for row in spend["rows"])
    return output.getvalue()
