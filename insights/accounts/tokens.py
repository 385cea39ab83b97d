"""Secrets that scripts sign in with."""

import hashlib
import logging
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from insights.models import Token

log = logging.getLogger(__name__)

PREFIX = "wsp_"  # so that redaction and secret scanners know one when they see it
SECRET_BYTES = 24  # too many to guess
USE_NOTED_EVERY = timedelta(hours=1)  # so that reading does not queue behind an import's writes


def new_secret() -> str:
    return secrets.token_hex(SECRET_BYTES)


def hash_secret(secret: str) -> str:
    """Hash a token's secret. A fast hash is enough, since 192 random bits cannot be guessed."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create(person: User, scope: str, label: str, secret: str = "") -> str:
    """Make a token, and give its secret, which is not kept."""
    secret = PREFIX + (secret or new_secret())
    token = Token.objects.create(person=person, scope=scope, label=label, secret_hash=hash_secret(secret))
    log.info("Made %s token %d for %s", scope, token.id, person)
    return secret


def revoke(token: Token) -> None:
    log.info("Revoked token %d of %s", token.id, token.person)
    token.delete()


def find(secret: str) -> Token | None:
    match = Token.objects.filter(secret_hash=hash_secret(secret), person__is_active=True)
    token, now = match.select_related("person").first(), timezone.now()
    if token and (token.used_at is None or token.used_at < now - USE_NOTED_EVERY):
        Token.objects.filter(id=token.id).update(used_at=now)
    return token
