"""What a store knows of access that was taken away, so that restoring an older backup does not give it back.

A revoked token or a used link leaves no row. But their ids count up, so one that the store once issued and no
longer has was revoked. All this holds only between a store and its own backups, which share an account.
"""

from collections.abc import Callable, Set
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, TypeVar

from django.contrib.auth.hashers import is_password_usable
from django.contrib.auth.models import User
from django.db import DatabaseError, connection
from django.db.models import Max

from ingest.models import ErasedRun, Run
from ingest.store.database import batches, execute
from insights.accounts import invitations, people
from insights.models import Clearance, Invitation, Token

T = TypeVar("T")
Identity = tuple[str, datetime]  # a name and when it joined, since two teams may each have an ada
_SECRETS = (Token, Invitation)
_LOSSES = {
    "admin": "is no longer an admin",
    "sees_people": "no longer reads others' transcripts",
    "active": "is deactivated",
}


class _Account(NamedTuple):
    id: int
    admin: bool
    active: bool
    password: str
    last_login: datetime | None


@dataclass
class Known:
    """A store's accounts and secrets. A part is None where a damaged store could not be read."""

    accounts: dict[Identity, _Account] | None
    cleared: set[int] | None
    tokens: set[str] | None  # their hashes, as for the next
    links: set[str] | None
    issued: dict[str, int] | None
    erased: Set[tuple[str, int | None]] | None


@dataclass
class Outcome:
    """What became of access in a restore."""

    kept: list[str] = field(default_factory=list)  # each revocation that was kept, in words
    doubt: str = ""  # why there may have been others
    gone: list[str] = field(default_factory=list)  # the accounts that the backup lacks
    undeleted: list[int] = field(default_factory=list)  # the runs that had been deleted, and are back


def issued() -> dict[str, int]:
    """Give the highest id that a token, and a link, has ever had, by table."""
    sql = (
        "SELECT seq FROM sqlite_sequence WHERE name = %s"
        if connection.vendor == "sqlite"
        else "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id')::regclass)"
    )
    tables = (model._meta.db_table for model in _SECRETS)
    return {table: max((last or 0 for (last,) in execute(sql, table)), default=0) for table in tables}


def read(damaged: bool = False) -> Known:
    """Read what the store knows. Of a `damaged` one, each part is read whole or not at all."""

    def part(query: Callable[[], T]) -> T | None:
        try:
            return query()
        except (DatabaseError, ValueError, TypeError):
            if not damaged:
                raise
            return None

    columns = ("username", "date_joined", "id", "is_superuser", "is_active", "password", "last_login")
    return Known(
        accounts=part(lambda: {row[:2]: _Account(*row[2:]) for row in User.objects.values_list(*columns)}),
        cleared=part(lambda: set(Clearance.objects.values_list("person", flat=True))),
        tokens=part(lambda: set(Token.objects.values_list("secret_hash", flat=True))),
        links=part(lambda: set(invitations.pending().values_list("secret_hash", flat=True))),
        issued=part(issued),
        erased=part(lambda: set(ErasedRun.objects.values_list("key", "person"))),
    )


def keep(known: Known, issued_in_backup: dict[str, int]) -> Outcome:
    """Take from a store that was just restored what had been revoked before. Call it while `writing`."""
    accounts = known.accounts or {}
    restored = {(each.username, each.date_joined): each for each in people.everyone()}
    shared = {person: accounts[identity] for identity, person in restored.items() if identity in accounts}
    outcome = Outcome(
        doubt=_doubt(known, restored.keys()),
        gone=sorted(name for name, _ in accounts.keys() - restored.keys()),
        undeleted=_undeleted(known, {account.id: person.id for person, account in shared.items()}),
    )
    _go_on_counting(issued_in_backup, (shared and known.issued) or {})
    if shared:
        for person, account in shared.items():
            outcome.kept += _keep_account(person, account, known.cleared)
        outcome.kept += _keep_secrets(known)
    return outcome


def _doubt(known: Known, restored: Set[Identity]) -> str:
    if known.accounts is None:
        return "its accounts could not be read"
    lacking = sorted(name for name, _ in restored - known.accounts.keys())
    if len(lacking) == len(restored):
        return "it had none of these accounts" if known.accounts else "it had no accounts"
    reasons = []
    if None in (known.cleared, known.tokens, known.links):
        reasons.append("some of it could not be read")
    if lacking:  # as when a still older backup was restored first
        reasons.append(f"it had no account for {', '.join(lacking)}")
    return " and ".join(reasons)


def _keep_account(person: User, account: _Account, cleared: set[int] | None) -> list[str]:
    """Leave a person only the rights that both the backup and the store gave, and their later password."""
    had = people.rights_of(person)
    has = people.Rights(account.admin, cleared is None or account.id in cleared, account.active)
    kept = [
        f"{person} {loss}" for right, loss in _LOSSES.items() if getattr(had, right) > getattr(has, right)
    ]
    person.is_superuser, person.is_active = had.admin and has.admin, had.active and has.active
    if not has.sees_people:
        Clearance.objects.filter(person=person).delete()
    # A backup can also be the later one, as on a standby.
    is_later = person.last_login and (not account.last_login or person.last_login > account.last_login)
    if not is_later:
        person.last_login = account.last_login
        if account.password != person.password and is_password_usable(account.password):
            kept.append(f"{person} keeps the later password")
            person.password = account.password
    person.save()
    return kept


def _keep_secrets(known: Known) -> list[str]:
    def is_gone(row: Token | Invitation, hashes: set[str] | None) -> bool:
        was_issued = known.issued is None or row.id <= known.issued[row._meta.db_table]
        return hashes is not None and was_issued and row.secret_hash not in hashes

    kept = []
    for token in Token.objects.select_related("person").order_by("id"):
        if is_gone(token, known.tokens) or not token.person.is_active:
            kept.append(f"{token.person}'s {token.scope} token “{token.label}” is revoked")
            token.delete()
    for link in invitations.pending().order_by("id"):
        maker = link.invited_by
        is_void = (link.person and not link.person.is_active) or (
            maker and not (maker.is_active and maker.is_superuser)
        )
        if is_void or is_gone(link, known.links):
            kept.append(f"the {describe(link)} is used or withdrawn")
            link.delete()
    return kept


def describe(link: Invitation) -> str:
    if link.person:
        return f"password link for {link.person}"
    return f"invitation for {'an admin' if link.admin else 'a member'}{link.label and f' “{link.label}”'}"


def _go_on_counting(*highest: dict[str, int]) -> None:
    """Have new tokens and links take ids above these, and above those that are there."""
    for model in _SECRETS:
        table = model._meta.db_table
        last = max(
            model.objects.aggregate(last=Max("id"))["last"] or 0, *(each.get(table, 0) for each in highest)
        )
        if connection.vendor == "sqlite":
            execute("DELETE FROM sqlite_sequence WHERE name = %s", table)
            execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", table, last)
        elif last:
            execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", table, last)


def _undeleted(known: Known, same_people: dict[int, int]) -> list[int]:
    """Find the restored runs that the store had deleted. They stay: a backup is the one way to undo that."""
    owners: dict[int | None, int | None] = {None: None}
    owners.update(same_people.items())
    erased = {(key, owners[person]) for key, person in known.erased or () if person in owners}
    return sorted(
        run
        for keys in batches(list({key for key, _ in erased}))
        for run, key, person in Run.objects.filter(key__in=keys).values_list("id", "key", "person")
        if (key, person) in erased
    )
