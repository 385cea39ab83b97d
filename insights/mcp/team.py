"""Pass the API's requests on to a team server."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

import httpx

from ingest.formats.shared.values import mapping, parsed
from ingest.sources.certificates import distrust
from ingest.sources.push.server import Server
from insights.mcp.api import PATIENCE_SECONDS, Api, Reply, Unanswered
from insights.mcp.quoting import one_line

_TIMEOUT = httpx.Timeout(PATIENCE_SECONDS, connect=5)
_TOLD_TOKENS = 200  # of what the network or the server says
_SET_TOKEN = "Set WHEELSPIN_TOKEN to a token that may read, and start the agent or command again."


@contextmanager
def api_at(address: str, token: str) -> Iterator[Api]:
    """Connect as `push` does. Raises `PushFailed` if the address or the token cannot be one."""
    with closing(Server(address, token, patient=False, on_wait=lambda _: None)) as server:
        yield Api(partial(send, server))


def send(server: Server, path: str, query: str) -> Reply:
    """Ask once: an agent is waiting, and can ask again."""
    try:
        response = server.client.get(f"{server.address}{path}?{query}", timeout=_TIMEOUT)
    except httpx.RequestError as error:
        cause = one_line(str(error) or type(error).__name__, _TOLD_TOKENS)
        problem = distrust(error) or f"could not be reached ({cause}). Try again later"
        raise Unanswered(f"The server {server.address} {problem}.") from None
    reply = Reply(response.status_code, mapping(parsed(response.text)))
    if fault := _fault(response, reply):
        raise Unanswered(f"The server {server.address} {fault}")
    return reply


def _fault(response: httpx.Response, reply: Reply) -> str | None:
    """Say what is wrong with the server or the token, unless the reply is about the question."""
    status, detail = reply.status, one_line(str(reply.body.get("detail", "")), _TOLD_TOKENS)
    if response.has_redirect_location:
        place = one_line(response.headers["Location"].partition("/api/v1/")[0], _TOLD_TOKENS)
        return f"has moved to {place}: give its address as --server."
    if reply.body and status in (200, 400):
        return None
    if not detail:
        return f"is down or is no Wheelspin: something else answered, with status {status}."
    if status == 401:
        has_token = "Authorization" in response.request.headers
        return f"{'takes this token for unknown or revoked' if has_token else 'wants a token'}. {_SET_TOKEN}"
    # A figure or a record can be refused with the same status. These words are in every release.
    if status == 403 and "token's scope" in detail:
        return f"does not let this token read. {_SET_TOKEN}"
    if status == 404 and "no such route" in detail:
        return "lacks what this needs: it runs an older Wheelspin, or --server has a wrong path."
    return None if status in (403, 404) else f"answered {status}: {detail}"
