"""Knowing a form that is sent again, by a reload or a double click.

What came of the first sending is noted in the table of sessions, which is cleared of what has expired and is
in no backup. It is not in the sender's own session, of which two requests at once would each save a copy.
"""

from datetime import timedelta

from django.contrib.sessions.models import Session
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

CSRF_FIELD = "csrfmiddlewaretoken"


def fingerprint(request: HttpRequest, sender: str) -> str:
    """Hash a form's address and fields with something that only its sender has."""
    fields = sorted(field for field in request.POST.lists() if field[0] != CSRF_FIELD)
    return _hash("form", ascii([sender, request.get_full_path(), fields]))


def note(form: str, outcome: dict[str, str], keep: timedelta) -> None:
    """Note what came of the form with this fingerprint."""
    Session.objects.save(_key(form), outcome, timezone.now() + keep)


def recall(form: str) -> dict[str, str] | None:
    noted = Session.objects.filter(session_key=_key(form), expire_date__gt=timezone.now()).first()
    return noted.get_decoded() if noted else None


def _key(form: str) -> str:
    """Hash a fingerprint again, so that the table holds none and a cookie can name no note."""
    return _hash("note", form)[:40]


def _hash(purpose: str, text: str) -> str:
    return salted_hmac(f"repeats.{purpose}", text, algorithm="sha256").hexdigest()
