"""Fetch observations from a Langfuse project, through either generation of its public API."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import count
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from ingest.formats.langfuse import reader as langfuse
from ingest.formats.shared.lenient_json import decode
from ingest.formats.shared.values import dig, mappings, number, string
from ingest.sources.retry import LONGEST_ASKED_SECONDS, TryAgain, asked_wait, retrying
from ingest.trace import Piece, limits

if TYPE_CHECKING:
    import httpx

# Langfuse filters on start time, but has an observation only some minutes after it ended.
OVERLAP_SECONDS = 30 * 60
# A trace that is still growing is fetched again from its start, unless it has been growing for this long.
LONGEST_TRACE_SECONDS = 24 * 3600
# Rows carry whole prompts, and Langfuse Cloud caps a response at 5 MB.
_PAGE_ROWS = 50
# The default leaves out content and usage.
_FIELDS = "core,basic,time,io,model,usage,trace_context"
# Enough to halve a page down to one row, and then to try that twice.
_ATTEMPTS = 8
_TIMEOUT_SECONDS = 60
# Limits are counted by the minute, so that is the wait when none is named.
_USUAL_WAIT_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 5
_TOO_LARGE = (413, 422)


class PullFailed(Exception):
    """The message says why, in one line. Pages yielded before it are good, and the cursor has not moved."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _wait(retry_after: str) -> float:
    seconds = asked_wait(retry_after)
    if seconds is None:
        return _USUAL_WAIT_SECONDS
    if seconds > LONGEST_ASKED_SECONDS:
        raise PullFailed(f"Langfuse's rate limit is used up: try again in {seconds / 60:.0f} minutes")
    return seconds


class Pull:
    """One pull of all that started from `since` until now, in epoch seconds.

    Store each of `pages()`, then keep `cursor` as the next pull's `since`. Pulls overlap, so pieces repeat.
    """

    def __init__(
        self,
        host: str,
        public_key: str,
        secret_key: str,
        since: float = 0,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.cursor = since
        self.notes: Counter[str] = Counter()
        self._host = host.strip() if "://" in host else f"https://{host.strip()}"
        self._keys = (public_key.strip(), secret_key.strip())
        self._sleep = sleep

    def pages(self) -> Iterator[list[Piece]]:
        """Fetch the observations, a page of pieces at a time. Raises `PullFailed`."""
        import httpx

        until = time.time()
        starts: dict[str, float] = {}
        growing = set()
        base = self._host.rstrip("/").removesuffix("/api/public") + "/api/public/"
        try:
            with httpx.Client(base_url=base, auth=self._keys, timeout=_TIMEOUT_SECONDS) as client:
                for record in self._records(client, _iso(self.cursor), _iso(until)):
                    page = list(langfuse.pieces(record, self.notes))
                    for piece in page:
                        start = piece.data.get("start", until)
                        starts[piece.source_id] = min(start, starts.get(piece.source_id, start))
                        if piece.data.get("end", start) > until - OVERLAP_SECONDS:
                            growing.add(piece.source_id)
                    if page:
                        yield page
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError):
            raise PullFailed("the Langfuse host must be an address like https://cloud.langfuse.com") from None
        except httpx.HTTPError as error:
            raise PullFailed(f"cannot reach Langfuse: {error or type(error).__name__}") from None
        earliest = max(min([until, *(starts[trace] for trace in growing)]), until - LONGEST_TRACE_SECONDS)
        self.cursor = max(self.cursor, earliest - OVERLAP_SECONDS)

    def _records(self, client: "httpx.Client", since: str, until: str) -> Iterator[Any]:
        query: dict[str, Any] = {"fields": _FIELDS, "fromStartTime": since, "toStartTime": until}
        query["limit"] = _PAGE_ROWS
        cursors: set[str] = set()
        while True:
            try:
                page = self._get(client, "v2/observations", query, "data", shrink=True)
            except PullFailed as failure:
                if failure.status != 404 or cursors:
                    raise
                yield from self._old_records(client, since, until)
                return
            yield page
            if not (cursor := string(dig(page, "meta", "cursor"))):
                return
            if cursor in cursors:
                raise PullFailed("Langfuse keeps sending the same page")
            cursors.add(cursor)
            query["cursor"] = cursor

    def _old_records(self, client: "httpx.Client", since: str, until: str) -> Iterator[Any]:
        """A v3 server lists traces, and gives the observations of one at a time."""
        query = {
            "fromTimestamp": since,
            "toTimestamp": until,
            "orderBy": "timestamp.asc",
            "limit": _PAGE_ROWS,
        }
        for page_number in count(1):
            page = self._get(client, "traces", query | {"page": page_number}, "data")
            for trace_id in filter(None, (string(row.get("id")) for row in mappings(page["data"]))):
                try:
                    yield self._get(client, f"traces/{quote(trace_id, safe='')}", {}, "observations")
                except PullFailed as failure:
                    if failure.status not in (404, *_TOO_LARGE):
                        raise
                    why = "were deleted" if failure.status == 404 else "are too large for Langfuse to send"
                    self.notes[f"traces that {why}"] += 1
            if page_number >= (number(dig(page, "meta", "totalPages")) or 0):
                return

    def _get(
        self, client: "httpx.Client", path: str, query: dict[str, Any], rows: str, shrink: bool = False
    ) -> dict[str, Any]:
        """Fetch a reply that has a list under `rows`. With `shrink`, a failure halves the query's limit."""
        status = 0

        def ask() -> dict[str, Any]:
            nonlocal status
            with client.stream("GET", path, params=query) as response:
                if response.is_success:
                    return _reply(response, rows)
            status = response.status_code
            smaller = shrink and query["limit"] > 1 and (status >= 500 or status in (400, *_TOO_LARGE))
            if not (smaller or status == 429 or status >= 500):
                raise PullFailed(_explained(status), status)
            if smaller:
                query["limit"] //= 2
            if status == 429 or "Retry-After" in response.headers:
                raise TryAgain(_explained(status), _wait(response.headers.get("Retry-After", "")))
            raise TryAgain(_explained(status), None if status >= 500 else 0)

        try:
            return retrying(ask, attempts=_ATTEMPTS, longest=_LONGEST_PAUSE_SECONDS, sleep=self._sleep)
        except TryAgain as problem:
            raise PullFailed(str(problem), status) from None


def _reply(response: "httpx.Response", rows: str) -> dict[str, Any]:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limits.DOCUMENT_BYTES:
            raise PullFailed(f"Langfuse sent a reply of over {limits.DOCUMENT_BYTES // limits.MB} MB")
    try:
        reply = decode(body.decode(errors="replace"))
    except ValueError:
        reply = None
    if not isinstance(reply, dict) or not isinstance(reply.get(rows), list):
        raise PullFailed("the reply is not from Langfuse's API: check the host, and any login page before it")
    return reply


def _explained(status: int) -> str:
    if status in (401, 403):
        return "Langfuse refused the keys: check the public key, the secret key and the host's region"
    if status == 404:
        return "Langfuse's API is not at this host: give the address alone, like https://cloud.langfuse.com"
    if status == 429:
        return "Langfuse's rate limit is used up: try again later"
    if 300 <= status < 400:
        return "the Langfuse host redirects elsewhere: give its final address, with https://"
    return f"Langfuse answered with status {status}"
