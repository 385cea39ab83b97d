"""Fetch a price list from a web address or a file, within limits of size and time."""

import asyncio
from pathlib import Path

import httpx

from ingest.trace.limits import MB
from ingest.trace.pricing.published import NoPriceList

MOST_BYTES = 20 * MB  # over ten times the published list
MOST_SECONDS = 120  # for the whole exchange, which an answer that trickles in cannot stretch


def published_address() -> str:
    from genai_prices.update_prices import DEFAULT_UPDATE_URL

    return DEFAULT_UPDATE_URL


def fetch(source: str) -> bytes:
    """Give what is at an address or in a file. Raises `NoPriceList`, which never quotes a login."""
    try:
        data = (
            asyncio.run(asyncio.wait_for(_download(source), MOST_SECONDS))
            if "://" in source
            else _read(source)
        )
    except TimeoutError:
        raise NoPriceList(f"it did not arrive within {MOST_SECONDS:g} s") from None
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError, OverflowError, ExceptionGroup):
        raise NoPriceList("that is not an http or https address") from None
    except httpx.HTTPError as error:
        raise NoPriceList(f"the download failed: {str(error) or type(error).__name__}") from None
    except OSError as error:
        raise NoPriceList(f"it cannot be read: {error.strerror}") from None
    if len(data) > MOST_BYTES:
        raise NoPriceList(f"it is over {MOST_BYTES // MB} MB")
    return data


def _read(path: str) -> bytes:
    with Path(path).open("rb") as file:
        return file.read(MOST_BYTES + 1)


async def _download(address: str) -> bytes:
    body = bytearray()
    async with (
        httpx.AsyncClient(timeout=None, follow_redirects=True) as client,
        client.stream("GET", address) as response,
    ):
        if not response.is_success:
            raise NoPriceList(f"the server answered {response.status_code}")
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MOST_BYTES:
                break
    return bytes(body)
