"""People, and what each is trusted with."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from ingest.store import writing
from insights.accounts.sessions import sign_out
from insights.models import Clearance, Invitation

log = logging.getLogger(__name__)

FIRST_ADMIN = "Run `wheelspin user add NAME` to make the first admin."


class Rights(NamedTuple):
    admin: bool = False
    sees_people: bool = False
    active: bool = True


def accounts_exist() -> bool:
    """Say whether there is any account. Deactivated ones count, or deactivating all would open the server."""
    return User.objects.exists()


def everyone() -> QuerySet[User]:
    return User.objects.select_related("clearance").order_by("-is_active", "username")


def rights_of(person: User) -> Rights:
    return Rights(person.is_superuser, hasattr(person, "clearance"), person.is_active)


def change_rights(person: User, changes: Mapping[str, bool], by: str) -> Rights:
    """Change these rights, leave the others as they are at this moment, and give them all."""
    with writing():
        person = everyone().get(id=person.id)
        rights = rights_of(person)._replace(**changes)
        set_rights(person, rights, by)
    return rights


def set_rights(person: User, rights: Rights, by: str) -> None:
    """Change what a person may do. Raises `ValidationError` rather than leave the server with no admin."""
    in_charge = rights.admin and rights.active
    with writing():
        admins = User.objects.filter(is_superuser=True, is_active=True).values_list("id", flat=True)
        if not in_charge and list(admins) == [person.id]:
            raise ValidationError(f"{person} is the only admin. Make someone else an admin first.")
        # Also on coming back: 0.1.0 left the sessions of those whom it deactivated.
        if not (rights.active and person.is_active):
            sign_out(person)
        person.is_superuser, person.is_active = rights.admin, rights.active
        person.save(update_fields=["is_superuser", "is_active"])
        if rights.sees_people:
            Clearance.objects.get_or_create(person=person)
        else:
            Clearance.objects.filter(person=person).delete()
        if not in_charge:  # a link that they kept would let them back in
            Invitation.objects.filter(invited_by=person).delete()
        if not rights.active:
            person.tokens.all().delete()
            Invitation.objects.filter(person=person).delete()
    log.info("%s set the rights of %s: admin=%s sees_people=%s active=%s", by, person, *rights)
