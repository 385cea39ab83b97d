"""What accounts need beyond Django's own users. Of a secret, only its hash is kept."""

from django.conf import settings
from django.db import models
from django.utils import timezone


class Clearance(models.Model):
    """Leave to read others' transcripts and see figures by person.

    Not one of Django's permissions, since every admin would hold that without anyone deciding so.
    """

    person = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="clearance")


class Token(models.Model):
    class Scope(models.TextChoices):
        SEND_READ = "send-read", "Send and read: push runs, and get what the team knows for your guard"
        SEND = "send", "Send: upload and push runs, and read nothing"
        READ = "read", "Read: see what you see, and change nothing"
        TRIAGE = "triage", "Triage: read, and set an insight's status and owner"

    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=100)
    scope = models.CharField(max_length=16, choices=Scope)
    secret_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(null=True)


class Invitation(models.Model):
    """A link that works once: to join or, where it names a person, to choose their password."""

    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    label = models.CharField(max_length=100, blank=True)  # whom it is meant for
    admin = models.BooleanField(default=False)
    invited_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    secret_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class PasswordTries(models.Model):
    """Recent tries at a password. In the database, so that every process counts the same ones."""

    key = models.CharField(max_length=64, unique=True)
    count = models.IntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)
