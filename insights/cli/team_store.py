"""A team's insights, fixes and plan, read through its server's API."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx
import msgspec

from ingest.sources.push.server import PushFailed, Server
from insights.cli.group import Failure
from insights.cli.stores import Fixable
from insights.fixes import Fix
from insights.mcp.api import Api, Missing, Unanswered
from insights.mcp.projects import project_in, project_named
from insights.mcp.team import send
from insights.models import UNRESOLVED, Status
from insights.queries.plans import WholePlan
from insights.text.escaping import printable

_MOST_LISTED = 1000  # the API's longest page, and far more than one command fixes


class TeamStore:
    def __init__(self, server: Server) -> None:
        self.server, self.api = server, Api(partial(send, server))

    def project_at(self, root: Path, asked: str | None) -> str:
        name = project_named(self.api, asked) if asked else project_in(self.api, root)
        if not name:
            raise Failure(f"{self.server.address} has no runs of this repository; give --project")
        if len(rows := self.api.get("spend/", project=name, by="project")["rows"]) > 1:
            names = ", ".join(row["key"] for row in rows)
            raise Failure(printable(f"{name!r} fits several projects; give --project with one of: {names}"))
        return name

    def plan(self, project: str | None) -> WholePlan:
        answer = self.api.get("plan/", project=project_named(self.api, project or ""))
        return msgspec.convert(answer, WholePlan)

    def open_ids(self, project: str) -> list[str]:
        status = ",".join(UNRESOLVED)
        page = self.api.get("insights/", project=project, status=status, sort="saving", limit=_MOST_LISTED)
        return [each["id"] for each in page["results"] if not each["experimental"]]

    def find(self, insight_id: str) -> Fixable | None:
        try:
            insight = self.api.get(_route(insight_id))
        except Missing:
            return None
        fix: dict[str, Any] = self.api.get(f"{_route(insight_id)}fix/")
        if "agents" not in fix:
            raise Failure(f"{self.server.address} runs an older Wheelspin; upgrade it first")
        return Fixable(
            insight["id"],
            insight["title"],
            insight["status"],
            msgspec.convert(fix, Fix),
            frozenset(fix["agents"]),
            frozenset(fix["former_ids"]),
        )

    def set_status(self, insight_id: str, status: Status) -> None:
        address, route = self.server.address, _route(insight_id)
        with suppress(httpx.RequestError):
            if self.server.client.patch(f"{address}/api/v1/{route}", json={"status": status}).is_success:
                return
        raise Failure(
            f"the files are done, but the server did not set {insight_id} to {status}. Run this again with a "
            f"token of the scope `triage`, or set it on {address}/{route}"
        )


def _route(insight_id: str) -> str:
    return f"insights/{quote(insight_id, safe='')}/"


@contextmanager
def connected(address: str, token: str) -> Iterator[TeamStore]:
    """Connect as `push` does. What the server refuses, or cannot answer, ends the command."""
    try:
        with closing(Server(address, token, patient=False, on_wait=lambda _: None)) as server:
            yield TeamStore(server)
    except (PushFailed, Unanswered) as error:
        raise Failure(str(error)) from None
    except msgspec.ValidationError as error:
        raise Failure(printable(f"the server's answer is not one that this release reads: {error}")) from None
