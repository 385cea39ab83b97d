"""The prices that a store holds: users' own, and a downloaded list."""

from functools import lru_cache

import xxhash

from ingest.models import DownloadedList
from ingest.store.database import execute, pack, unpack
from ingest.trace.pricing import Prices, published
from ingest.trace.pricing.price_list import BUNDLED, PriceList
from ingest.trace.rates import MILLION, Rates


def load_prices() -> Prices:
    """Load all that calls are priced by. It asks the store each time, so a running process sees changes."""
    own = own_prices()
    while download := download_in_use():
        try:
            return Prices(own, _list_with(*download))
        except DownloadedList.DoesNotExist:
            continue  # another process has just replaced it
    return Prices(own, BUNDLED)


def own_prices() -> dict[str, Rates]:
    rows = execute(f"SELECT model, {', '.join(Rates.__struct_fields__)} FROM ingest_price")
    return {model: Rates(*(price / MILLION for price in prices)) for model, *prices in rows}


def download_in_use() -> tuple[str, str] | None:
    """Give the downloaded list's digest, and the version of genai-prices that was installed then."""
    return next(iter(execute("SELECT digest, bundled_version FROM ingest_downloadedlist")), None)


@lru_cache(maxsize=1)
def _list_with(digest: str, bundled_then: str) -> PriceList:
    packed = DownloadedList.objects.values_list("data", flat=True).get(digest=digest)
    return published.with_bundled(unpack(packed, bytes), bundled_then)


def keep_download(data: bytes | None, bundled_then: str = "") -> bool:
    """Replace the download, or with None drop it. Tells if that is a change. Call it while `writing`."""
    before = download_in_use()
    DownloadedList.objects.all().delete()
    if data is not None:
        DownloadedList.objects.create(
            digest=xxhash.xxh3_128_hexdigest(data),
            bundled_version=bundled_then or published.bundled_version(),
            data=pack(data),
        )
    return download_in_use() != before
