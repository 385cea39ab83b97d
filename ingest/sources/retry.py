"""How long a server asks its client to wait."""

import time
from email.utils import parsedate_to_datetime

from ingest.formats.shared.values import number


def asked_wait(retry_after: str) -> float | None:
    """The seconds in a Retry-After header, which may also be a date."""
    if (seconds := number(retry_after)) is not None:
        return seconds
    try:
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
