"""Ask the price list for all the rates that a model has on one day."""

from pathlib import Path

from msgspec.structs import astuple

from ingest.trace import ModelCall, Tokens
from ingest.trace.pricing import LIST_PRICES, Prices, cost_of
from ingest.trace.pricing.published import with_bundled
from insights.live.logs.context import Usage
from insights.live.logs.prices import DAY, DOWNLOADED, Row

_HALF_HOUR = 1800  # off-peak prices begin and end on one


def rates_on(day: int, like: Usage, prices: Prices) -> tuple[bool, list[Row]]:
    """Tell whether the price of calls like this one is assumed, and list its rates. It may have none."""
    provider = like.provider or None
    listing = prices.listed.find(like.model, provider)
    sizes = sorted({0, *(step + 1 for step in listing.steps())}) if listing else [0]
    rows: list[Row] = []
    for second in range(0, DAY, _HALF_HOUR):
        call = ModelCall(
            "", like.model, day * DAY + second, None, provider, tier=like.tier or None, searches=1
        )
        now = []
        for size in sizes:
            call.tokens = Tokens(size)
            if (cost := cost_of(call, prices)).rates:
                now.append((second, size, list(astuple(cost.rates)), cost.fees))
        if [row[1:] for row in now] != [row[1:] for row in rows[-len(sizes) :]]:
            rows += now
    return cost.assumed, rows


def lists_in(home: str) -> Prices:
    """Give the prices that `scan` uses: the installed list, and a refreshed one's copy in the data folder."""
    try:
        bundled_then, _, data = Path(home, DOWNLOADED).read_bytes().partition(b"\n")
    except OSError:
        return LIST_PRICES
    return Prices(listed=with_bundled(data, bundled_then.decode("ascii", "replace")))
