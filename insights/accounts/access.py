"""What each route needs, and what each viewer may do. `insights.accounts.middleware` enforces it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag, auto
from functools import wraps
from typing import Any, TypeVar

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponseBase

from ingest.models import Import, Run

View = Callable[..., HttpResponseBase]
Rows = TypeVar("Rows", bound=QuerySet[Any, Any])
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


class Need(Flag):
    """A right that a route asks for. `Need.READ | Need.SEND` lets in whoever has either."""

    PUBLIC = auto()
    SEND = auto()  # upload, push, OTLP and the guard
    READ = auto()
    TRIAGE = auto()  # set an insight's status and owner
    ACCOUNT = auto()  # one's own password, tokens and data; no token has it
    ADMIN = auto()


@dataclass(frozen=True)
class AccessRule:
    read: Need
    write: Need

    def need(self, method: str | None) -> Need:
        return self.read if method in SAFE_METHODS else self.write


@dataclass(frozen=True)
class Viewer:
    """Whoever is asking, and what they may see and do. Every query takes one."""

    may: Need = Need.PUBLIC
    person: int | None = None
    name: str = ""
    sees_people: bool = False  # others' transcripts, and figures by person
    sees_unowned: bool = False  # runs and imports that were stored with no person
    accounts: bool = True
    token: int | None = None

    @property
    def is_admin(self) -> bool:
        return Need.ADMIN in self.may

    @property
    def may_read(self) -> bool:
        return Need.READ in self.may

    def may_open(self, run: Run) -> bool:
        """Say whether the viewer may read this run's transcript."""
        return self.may_read and self._sees(run.person_id)

    def may_delete(self, run: Run) -> bool:
        """Let an admin delete any run, and a person their own. No token may delete."""
        own = self.person is not None and run.person_id == self.person
        return Need.ACCOUNT in self.may and (self.is_admin or own)

    def may_follow(self, arrival: Import) -> bool:
        """Say whether the viewer may learn how this import went, as a send token may of its owner's."""
        return self._follows_imports and self._sees(arrival.person_id)

    def shared(self, rows: Rows) -> Rows:
        """Keep rows that the whole team may see, unless the viewer may not read at all."""
        return rows if self.may_read else rows.none()

    def transcripts(self, runs: QuerySet[Run]) -> QuerySet[Run]:
        """Keep the runs that the viewer may open."""
        return self.shared(runs).filter(self._seen(self.sees_unowned))

    def imports(self, imports: QuerySet[Import]) -> QuerySet[Import]:
        """Keep the imports that the viewer may follow."""
        return imports.filter(self._seen(self.sees_unowned)) if self._follows_imports else imports.none()

    def sent(self, rows: Rows) -> Rows:
        """Keep the rows whose `person` is the viewer, or all for one who sees people."""
        return self.shared(rows).filter(self._seen(unowned=False))

    @property
    def _follows_imports(self) -> bool:
        return self.may_read or Need.SEND in self.may

    def _sees(self, person: int | None) -> bool:
        if self.sees_people:
            return True
        return self.sees_unowned if person is None else person == self.person

    def _seen(self, unowned: bool) -> Q:
        if self.sees_people:
            return Q()
        # `person=None` would match the rows of no person, where an empty list matches none.
        own = Q(person__in=[self.person] if self.person else [])
        return own | Q(person=None) if unowned else own


STRANGER = Viewer()
# A command, or a browser on the machine of a server that has no accounts.
LOCAL = Viewer(may=~Need(0), sees_people=True, sees_unowned=True, accounts=False)
# Whoever reads a digest or an alert: the team's figures, and no transcript or person.
NOTICE_READER = Viewer(may=Need.PUBLIC | Need.READ)


def needs(read: Need, *, write: Need | None = None) -> Callable[[View], View]:
    """Give a view its access rule. A view with none is refused to everybody."""

    def decorate(view: View) -> View:
        @wraps(view)
        def ruled(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            return view(request, *args, **kwargs)

        # DRF exempts its views from the CSRF check, which a session's cookie needs there too.
        vars(ruled).update(rule=AccessRule(read, write or read), csrf_exempt=False)
        return ruled

    return decorate


def rule_of(view: View) -> AccessRule | None:
    return getattr(view, "rule", None)


def viewer_of(request: HttpRequest) -> Viewer:
    return getattr(request, "viewer", STRANGER)


def context(request: HttpRequest) -> dict[str, Viewer]:
    return {"viewer": viewer_of(request)}
