"""The words and the chart for what a replay or a plan saves, the same wherever they are shown."""

from typing import NamedTuple

from insights.queries.plans import SavingRange
from insights.queries.what_if import Curve
from insights.reports import charts
from insights.text.amounts import money, money_range, tokens

CURVE_TITLES = {
    "compact_at": "Saving by the size at which to compact",
    "output_limit": "Saving by the limit on output",
}
NO_PLAN = "No change that Wheelspin can install is sure to save enough to be worth your time."


class Verdict(NamedTuple):
    """A saving in words: "Would have saved", "$12.00 to $18.00", "2% to 3% of $600.00"."""

    verb: str
    dollars: str
    share: str

    def __str__(self) -> str:
        return f"{self.verb} {self.dollars}{self.share and f' ({self.share})'}"


def in_dollars(saving: SavingRange) -> str:
    return money_range(saving["low_usd"], saving["high_usd"])


def verdict_on(saving: SavingRange, spend: float | None) -> Verdict:
    low, high = saving["low_usd"], saving["high_usd"]
    if not (low or high):
        return Verdict("Would have saved", "nothing", f"of {money(spend)}" if spend else "")
    verb = "Would have saved"
    if high <= 0:
        verb, low, high = "Would have cost an extra", -high, -low
    shares = (f"{end / spend:.1%}".replace("-", "−") for end in (low, high)) if spend else ()
    share = " to ".join(dict.fromkeys(shares))
    return Verdict(verb, money_range(low, high), share and f"{share} of {money(spend)}")


def curve_chart(curve: Curve, asked: int) -> charts.Chart | None:
    points = curve["points"]
    return charts.ranges(
        f"{CURVE_TITLES[curve['change']]}, in tokens",
        [tokens(point["tokens"]).replace(".0", "") for point in points],
        [(point["saving"]["low_usd"], point["saving"]["high_usd"]) for point in points],
        lambda usd: money_range(usd, usd),
        {index: "Yours" for index, point in enumerate(points) if point["tokens"] == asked},
    )
