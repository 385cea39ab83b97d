"""Housekeeping: retention, and what old imports and killed workers leave behind."""

import logging
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.core.files.storage import default_storage
from django.db.models import Exists, OuterRef
from django.utils import timezone

from ingest.jobs.queue import UNFINISHED
from ingest.models import Import, ImportedFile, Job
from ingest.models.imports import Status
from ingest.store import writing
from ingest.store.database import empty_journal
from ingest.store.search.entries import drop_removed_words
from insights.upkeep import scratch
from insights.upkeep.retention import expire

log = logging.getLogger(__name__)

HISTORY = timedelta(days=30)  # of imports and failed jobs: long enough to ask what went wrong
UPLOAD_GRACE = timedelta(hours=1)  # an upload is stored a moment before the job that names it


def tidy() -> None:
    if settings.RETENTION_DAYS and (runs := expire(timezone.now() - timedelta(days=settings.RETENTION_DAYS))):
        log.info("Dropped the text of %s runs older than %s days", runs, settings.RETENTION_DAYS)
    _forget_old_imports()
    _delete_orphaned_uploads()
    scratch.clear_abandoned()
    SessionStore.clear_expired()
    drop_removed_words()
    empty_journal()


def _forget_old_imports() -> None:
    """Delete the accounts of old imports.

    The latest account of each file stays: by it sync knows the file, and reports a skipped one.
    """
    before = timezone.now() - HISTORY
    old = Import.objects.filter(finished_at__lt=before).exclude(status__in=UNFINISHED)
    with writing():
        ImportedFile.objects.filter(arrival__in=old, latest=False).delete()
        old.filter(~Exists(ImportedFile.objects.filter(arrival=OuterRef("id")))).delete()
        Job.objects.filter(status=Status.FAILED, created_at__lt=before).delete()


def _delete_orphaned_uploads() -> None:
    before = timezone.now() - UPLOAD_GRACE
    wanted = {job.arguments.get("stored") for job in Job.objects.filter(status__in=UNFINISHED)}
    with suppress(FileNotFoundError):  # nothing was ever uploaded, or a worker has just deleted one
        for name in default_storage.listdir("")[1]:
            if name not in wanted and default_storage.get_modified_time(name) < before:
                default_storage.delete(name)
