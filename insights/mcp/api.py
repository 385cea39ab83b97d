"""The REST API as the tools read it, wherever it runs."""

from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import urlencode

from ingest.redact import redact_text
from insights.mcp.quoting import one_line

PATIENCE_SECONDS = 30  # longer than a server holds an export back, and shorter than agents wait for a tool
_REASON_TOKENS = 300


class Unanswered(Exception):
    """A tool has no answer. The message tells the agent why, and what to do."""


class Missing(Unanswered):
    """There is no such record, or the asker may not see it."""


class Reply(NamedTuple):
    status: int
    body: dict[str, Any]


class Api(NamedTuple):
    send: Callable[[str, str], Reply]  # takes a path and a query string

    def get(self, route: str, **parameters: str | int) -> Any:
        """Ask a route under `/api/v1/`. Empty parameters are left out, and the others are redacted."""
        query = urlencode({name: redact_text(str(value)) for name, value in parameters.items() if value})
        status, body = self.send(f"/api/v1/{route}", query)
        if status == 200:
            return body
        reason = one_line(_reason(body), _REASON_TOKENS)
        raise (Missing if status == 404 else Unanswered)(reason)


def _reason(body: dict[str, Any]) -> str:
    if "detail" in body:
        return str(body["detail"])
    return " ".join(f"Wrong argument `{name}`: {' '.join(whys)}" for name, whys in body.items())
