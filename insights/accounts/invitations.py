"""Links that work once, and then not after their time."""

import logging
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from insights.accounts.tokens import hash_secret, new_secret
from insights.models import Invitation

log = logging.getLogger(__name__)

INVITATION_DAYS = 7
RESET_DAYS = 1  # it opens an account that already holds transcripts


def invite(by: User | None = None, label: str = "", admin: bool = False, secret: str = "") -> str:
    """Make a link by which one new person joins, and give its path."""
    log.info("%s made an invitation for %s", by, "an admin" if admin else "a member")
    return _link(Invitation(invited_by=by, label=label, admin=admin), INVITATION_DAYS, secret)


def reset(person: User, by: User | None = None, secret: str = "") -> str:
    """Make a link by which this person chooses a password, in place of any earlier one. Give its path."""
    Invitation.objects.filter(person=person).delete()
    log.info("%s made a password link for %s", by, person)
    return _link(Invitation(invited_by=by, person=person), RESET_DAYS, secret)


def _link(invitation: Invitation, days: int, secret: str) -> str:
    secret = secret or new_secret()
    invitation.secret_hash, invitation.expires_at = hash_secret(secret), timezone.now() + timedelta(days=days)
    invitation.save()
    return f"{reverse('join')}?key={secret}"  # Django logs a request's path, and never its query


def pending() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now()).select_related("person")


def find(secret: str) -> Invitation | None:
    return pending().filter(secret_hash=hash_secret(secret)).first()


def spend(invitation: Invitation) -> bool:
    """Use a link up. Of two who use it together, only one gets true."""
    deleted, _ = Invitation.objects.filter(id=invitation.id).delete()
    return bool(deleted)
