"""Ask the price list for all the rates that a model has on one day."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import astuple

from ingest.trace import ModelCall, Tokens
from ingest.trace.pricing import LIST_PRICES, Prices, cost_of
from ingest.trace.pricing.published import with_bundled
from ingest.trace.rates import Rates
from insights.live.guard.state import write
from insights.live.logs.context import Usage
from insights.live.logs.prices import DAY, DOWNLOADED, OWN, Row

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
    """Give the installed list, with the data folder's copies of a refreshed list and of one's own prices."""
    own = {}
    with suppress(OSError, ValueError):
        own = msgspec.json.decode(Path(home, OWN).read_bytes(), type=dict[str, Rates])
    download = download_in(Path(home))
    return Prices(own, with_bundled(*download) if download else LIST_PRICES.listed)


def download_in(home: Path) -> tuple[bytes, str] | None:
    """Read the copy of a refreshed list: its data, and the version of genai-prices installed then."""
    try:
        bundled_then, _, data = (home / DOWNLOADED).read_bytes().partition(b"\n")
    except OSError:
        return None
    return data, bundled_then.decode("ascii", "replace")


def keep_own(home: Path, own: Mapping[str, Rates]) -> None:
    """Write the copy of one's own prices. An unchanged one is left, so that no log is read again for it."""
    path, data = home / OWN, msgspec.json.encode(own, order="deterministic")
    if not own:
        path.unlink(missing_ok=True)
    elif not path.exists() or path.read_bytes() != data:
        write(str(path.parent), path.name, data)
