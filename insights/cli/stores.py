"""Where `fix` and `plan` find insights: in this machine's store, or on a team's server."""

import os
from collections.abc import Iterator, Set
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import django

from insights.upkeep.startup import open_store

if TYPE_CHECKING:
    from insights.fixes import Fix
    from insights.models import Status
    from insights.queries.plans import WholePlan


class Fixable(NamedTuple):
    """What a repository needs to know of an insight."""

    id: str
    title: str
    status: str
    fix: "Fix"
    agents: Set[str]
    former_ids: Set[str]


class Store(Protocol):
    def project_at(self, root: Path, asked: str | None) -> str:
        """Give a name that means the one project to fix in this repository."""

    def plan(self, project: str | None) -> "WholePlan": ...

    def open_ids(self, project: str) -> list[str]:
        """List a project's open insights, the largest saving first."""

    def find(self, insight_id: str) -> Fixable | None: ...

    def set_status(self, insight_id: str, status: "Status") -> None: ...


@contextmanager
def store_at(address: str | None) -> Iterator[Store]:
    """Connect to the server at this address or, if there is none, open this machine's store."""
    if address is None:
        open_store()
        from insights.cli.local_store import LocalStore

        yield LocalStore()
        return
    django.setup()  # for the models' types. No database is opened
    from insights.cli.team_store import connected

    with connected(address, os.environ.get("WHEELSPIN_TOKEN", "").strip()) as store:
        yield store
