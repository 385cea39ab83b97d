"""The team server, as `push` talks to it."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import httpx

from ingest.formats.pushed.records import AT_ONCE_HEADER, UPLOAD_NAME, VERSION, VERSION_HEADER
from ingest.formats.shared.refusals import Refusal
from ingest.formats.shared.values import dig, mapping, mappings, parsed, string
from ingest.sources.certificates import distrust, trusted
from ingest.sources.retry import LONGEST_ASKED_SECONDS, TryAgain, asked_wait, retrying

ATTEMPTS = 5  # which take 15 seconds
_LONGEST_PAUSE_SECONDS = 60
_TIMEOUT = httpx.Timeout(300, connect=10)
_POLL_SECONDS = 0.3
_FETCH_SECONDS = 10  # for the guard's knowledge, without which a push is still done
_PASSING = (408, 429, 500, 502, 503, 504)
_REFUSALS = {
    401: "the server wants a valid token: set WHEELSPIN_TOKEN to one that may send",
    403: "the server does not let this token send",
    404: "there is no Wheelspin at this address",
    413: "the server, or a proxy before it, takes no upload of this size",
}


class PushFailed(Exception):
    """The message says why, in one line. What the server had accepted is not sent again."""


class TooLarge(PushFailed):
    """A smaller upload may still be taken."""


class TokenRefused(PushFailed):
    """The token is unknown, or may not send."""


class Fetched(NamedTuple):
    status: int
    body: bytes = b""
    tag: str = ""  # the answer's ETag


class Verdict(NamedTuple):
    """What became of the runs of an upload."""

    refused: dict[str, Refusal]  # by their marks
    failure: str = ""  # why any of the others may be missing too
    is_servers_fault: bool = False  # and not that of a run


class Server:
    """One that is `patient` waits out any outage. `on_wait` is told why it waits."""

    def __init__(self, address: str, token: str, patient: bool, on_wait: Callable[[str], None]) -> None:
        try:
            url = httpx.URL(address.strip())
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host:
            raise PushFailed("--server must be an address that starts with https:// or http://")
        if not (token.isascii() and token.isprintable()):
            raise PushFailed("WHEELSPIN_TOKEN is not a token: copy it again")
        self.address = str(url.copy_with(userinfo=b"", query=None, fragment=None)).rstrip("/")
        self.patient, self.on_wait = patient, on_wait
        self.client = httpx.Client(
            base_url=f"{self.address}/api/v1/imports/",
            headers={VERSION_HEADER: str(VERSION)} | ({"Authorization": f"Bearer {token}"} if token else {}),
            timeout=_TIMEOUT,
            verify=trusted(),
        )

    def send(self, packed: bytes, at_once: bool = False) -> int | None:
        """Upload, and give the id of the import once the server has it safe.

        Gives None if it was stored `at_once`, which a server may do for a small addition to runs that it has.
        """
        response = self._deliver(packed, at_once)
        if at_once and response.status_code == 204:
            return None
        arrival = dig(parsed(response.text), "id")
        if response.status_code != 202 or not isinstance(arrival, int):
            raise self._refused(response)
        return arrival

    def check(self) -> None:
        """Raise `PushFailed` unless the server would take an upload."""
        response = self._deliver(None)
        # Release 0.1.0 answers that the file is missing, once it has accepted the token.
        lacks_file = (
            response.status_code == 400 and "file" in response.text and mapping(parsed(response.text))
        )
        if response.status_code != 204 and not lacks_file:
            raise self._refused(response)

    def knowledge(self, tag: str, most_bytes: int) -> Fetched:
        """Ask once for the guard's knowledge, unless it still has this tag.

        Raises `PushFailed` unless the server gives it, says that it is unchanged or absent, or refuses it.
        """
        url, until = f"{self.address}/api/v1/guard/knowledge/", time.monotonic() + _FETCH_SECONDS
        # A compressed answer could be of any size once it is unpacked.
        headers = {"Accept-Encoding": "identity"} | ({"If-None-Match": tag} if tag else {})
        body = bytearray()
        try:
            with self.client.stream("GET", url, headers=headers, timeout=_FETCH_SECONDS) as response:
                if response.status_code in (304, 401, 403, 404):
                    return Fetched(response.status_code)
                if response.status_code != 200:
                    raise PushFailed(f"{self.address} answered {response.status_code}")
                for chunk in response.iter_raw():
                    body += chunk
                    if len(body) > most_bytes:
                        raise PushFailed(f"the answer has over {most_bytes:,} bytes")
                    if time.monotonic() > until:
                        raise PushFailed(f"the answer took over {_FETCH_SECONDS} seconds")
        except httpx.RequestError as error:
            raise PushFailed(self._unreachable(error)) from None
        return Fetched(200, bytes(body), response.headers.get("ETag", ""))

    def _unreachable(self, error: httpx.RequestError) -> str:
        return f"could not reach {self.address} ({str(error) or type(error).__name__})"

    def _refused(self, response: httpx.Response) -> PushFailed:
        failure = {401: TokenRefused, 403: TokenRefused, 413: TooLarge}.get(response.status_code, PushFailed)
        return failure(f"{_refusal(response)} ({response.status_code} from {self.address})")

    def _deliver(self, packed: bytes | None, at_once: bool = False) -> httpx.Response:
        try:
            return retrying(
                lambda: self._post(packed, at_once),
                attempts=None if self.patient else ATTEMPTS,
                longest=_LONGEST_PAUSE_SECONDS,
                sleep=time.sleep,
                on_wait=self.on_wait,
            )
        except TryAgain as problem:
            raise _outage(str(problem)) from None

    def _post(self, packed: bytes | None, at_once: bool) -> httpx.Response:
        files = {"file": (UPLOAD_NAME, packed)} if packed else None
        try:
            response = self.client.post("", files=files, headers={AT_ONCE_HEADER: "1"} if at_once else None)
        except httpx.RequestError as error:
            if problem := distrust(error):  # which passes only if it is a hotel's network
                raise (TryAgain if self.patient else PushFailed)(f"{self.address} {problem}") from None
            raise TryAgain(self._unreachable(error)) from None
        if response.status_code not in _PASSING:
            return response
        problem = f"{self.address} answered {response.status_code}"
        asked = asked_wait(response.headers.get("Retry-After", ""))
        if asked and asked > LONGEST_ASKED_SECONDS and not self.patient:
            raise _outage(problem)
        raise TryAgain(problem, asked and min(asked, LONGEST_ASKED_SECONDS))

    def verdict(self, arrival: int, marks: set[str], until: float) -> Verdict | None:
        """Ask how an upload of these runs went, if the server can say by this time on the monotonic clock."""
        while True:
            try:
                response = self.client.get(f"{arrival}/")
            except httpx.RequestError:
                return None
            if response.status_code in (401, 403):
                raise self._refused(response)
            if response.status_code == 404:
                return Verdict({}, "the server has lost the upload")
            state = mapping(parsed(response.text))
            if state.get("status") in ("done", "failed"):
                return _verdict(state, marks)
            if state.get("status") not in ("queued", "running") or time.monotonic() > until:
                return None
            time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        self.client.close()


def _verdict(state: dict[str, Any], marks: set[str]) -> Verdict:
    refused = {
        mark: Refusal(run=mark, reason=string(each.get("reason")) or "", deleted=bool(each.get("deleted")))
        for each in mappings(state.get("refused"))
        if (mark := string(each.get("run")))
    }
    failed = {mark for mark, each in refused.items() if not each["deleted"]}
    if failed and failed <= marks:
        return Verdict(refused)
    if dig(state, "files", "skipped"):
        return Verdict(refused, "the server could not read it, and its Imports page says why")
    if state["status"] == "failed":
        return Verdict(refused, string(state.get("error")) or "it gave no reason", is_servers_fault=True)
    return Verdict(refused)


def _outage(problem: str) -> PushFailed:
    return PushFailed(f"{problem}: push again later to send the rest")


def _refusal(response: httpx.Response) -> str:
    if response.has_redirect_location:
        return f"the server has moved to {response.headers['Location']}: give its address as --server"
    told = string(dig(parsed(response.text), "detail"))
    return _REFUSALS.get(response.status_code) or told or "the answer is not that of a Wheelspin server"
