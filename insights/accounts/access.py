"""What each route needs, and what each viewer may do. `insights.accounts.middleware` enforces it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag, auto
from functools import wraps
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponseBase

from ingest.models import Import, Run

View = Callable[..., HttpResponseBase]
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


class Need(Flag):
    """`Need.READ | Need.SEND` on a route lets in whoever has either."""

    PUBLIC = auto()
    SEND = auto()  # upload, push, OTLP and the guard
    READ = auto()
    TRIAGE = auto()  # set an insight's status and owner
    ACCOUNT = auto()  # one's own password, tokens and data; no token has it
    ADMIN = auto()


@dataclass(frozen=True)
class Rule:
    read: Need
    write: Need

    def need(self, method: str | None) -> Need:
        return self.read if method in SAFE_METHODS else self.write


@dataclass(frozen=True)
class Viewer:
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

    def may_open(self, run: Run) -> bool:
        if self.sees_people:
            return True
        return self.sees_unowned if run.person_id is None else run.person_id == self.person

    def transcripts(self, runs: QuerySet[Run]) -> QuerySet[Run]:
        return runs if self.sees_people else runs.filter(self._own())

    def imports(self, imports: QuerySet[Import]) -> QuerySet[Import]:
        return imports if self.sees_people else imports.filter(self._own())

    def _own(self) -> Q:
        # `person=None` would match the rows of no person, where an empty list matches none.
        own = Q(person__in=[self.person] if self.person else [])
        return own | Q(person=None) if self.sees_unowned else own


STRANGER = Viewer()
LOCAL = Viewer(may=~Need(0), sees_people=True, sees_unowned=True, accounts=False)


def needs(read: Need, *, write: Need | None = None) -> Callable[[View], View]:
    """Give a view its access rule. A view with none is refused to everybody."""

    def decorate(view: View) -> View:
        @wraps(view)
        def ruled(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            return view(request, *args, **kwargs)

        # DRF exempts its views from the CSRF check, which a session's cookie needs there too.
        vars(ruled).update(rule=Rule(read, write or read), csrf_exempt=False)
        return ruled

    return decorate


def rule_of(view: View) -> Rule | None:
    return getattr(view, "rule", None)


def viewer_of(request: HttpRequest) -> Viewer:
    return getattr(request, "viewer", STRANGER)


def context(request: HttpRequest) -> dict[str, Viewer]:
    return {"viewer": viewer_of(request)}
