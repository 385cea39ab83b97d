"""Folder sync: keep the store up with agents' logs. Each folder has one standing import."""

import logging
import time
from collections.abc import Iterator, Sequence

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import close_old_connections, connection
from django.utils import timezone

from ingest.imports.files import forget_outdated
from ingest.imports.following import Follower
from ingest.imports.local import import_files
from ingest.imports.running import running
from ingest.jobs.collector import shrinking_after_large_work
from ingest.models import Import
from ingest.models.imports import Status
from ingest.redact import redact_text
from ingest.sources.folders import Folder
from ingest.sources.following import likely_to_grow
from ingest.sources.walk import File
from ingest.sources.watch import follow
from ingest.store import Stored, writing
from ingest.store.database import batches
from ingest.store.owners import handed_folders, owner_of
from ingest.trace.limits import MB
from insights import pipeline
from insights.disk.restores import restored_from_now
from insights.models import Redaction

log = logging.getLogger(__name__)

# A backlog is read in shares that grow: the first fills the page soon, and later ones keep all cores busy.
FIRST_SHARE_BYTES = 8 * MB
LARGEST_SHARE_BYTES = 256 * MB
_FILES_ONE_BY_ONE = 20  # more changes than these at once are a backlog
_AFTER_A_FAULT_SECONDS = 2
_LOOK_AGAIN_SECONDS = 0.5


def sync(folders: Sequence[Folder]) -> None:
    follower, is_restored = Follower(pipeline.follow_up), restored_from_now()
    while True:
        try:
            pipeline.settle_soon()  # for what was read just before a fault
            while not Redaction.is_hidden():  # that job must see the old text before a log replaces it
                time.sleep(_LOOK_AGAIN_SECONDS)
            for turn, changes in enumerate(follow(folders, settings.DATA_FOLDER, follower.logs, is_restored)):
                close_old_connections()
                for folder, found in changes.items():
                    with shrinking_after_large_work():
                        take_in(folder, found, turn == 0, follower)
            is_restored = restored_from_now()
            follower.logs.forget()  # the backup may lack any of their steps
        except (DatabaseError, OSError) as error:
            log.warning("Folder sync is held up, and will go on: %s", " ".join(str(error).split()))
            connection.close()
            time.sleep(_AFTER_A_FAULT_SECONDS)


def take_in(folder: Folder, found: Sequence[File], starting: bool, follower: Follower | None = None) -> None:
    """Read what is new among these files. The `follower` remembers the logs that grow.

    A change is read in this process, which is quick, and so is a log that is likely to grow when `starting`.
    If that kills it, the file is still unread. After a start that did not end well, all files are read
    apart, where a death can be put down to one.
    """
    arrival, follower = _standing_import(folder), follower or Follower(pipeline.follow_up)
    standing, has_ended_well = Import.objects.filter(id=arrival.id), arrival.status == Status.DONE
    others = [file for file in found if not (file in follower.logs and follower.take(arrival, file))]
    new = _unread(arrival, others)
    likely = likely_to_grow(others) if starting and has_ended_well else []
    if not (new or likely) and has_ended_well and arrival.finished_at:
        if len(others) < len(found):
            standing.update(finished_at=timezone.now())
        return
    is_backlog = starting or len(new) > _FILES_ONE_BY_ONE
    with running(arrival, shown=is_backlog):
        if is_backlog:
            standing.update(files_expected=len(found) if starting else arrival.files.count() + len(new))
            taken = [file for file in likely if follower.take(arrival, file, is_stored=file not in new)]
            for share in _shares([file for file in new if file not in taken]):
                import_files(arrival, share, pipeline.analyse, apart=True)
                pipeline.refresh()
                pipeline.settle_soon()
        elif whole := [file for file in new if not follower.take(arrival, file)]:
            for file in whole:
                import_files(arrival, [file], _follow_up)
            pipeline.assemble_soon()  # for the runs that came in pieces
            pipeline.settle_in_turn()
        count = arrival.files.count()
        standing.update(status=Status.DONE, error="", files_expected=count, finished_at=timezone.now())


def _follow_up(stored: Stored) -> None:
    pipeline.follow_up(stored.row)


def _standing_import(folder: Folder) -> Import:
    fields = {"source": Import.Source.WATCH, "name": redact_text(str(folder.root))}
    standing = Import.objects.filter(**fields)
    if arrival := standing.first():
        return arrival
    with writing():
        person = owner_of([folder.root], handed_folders())
        return standing.first() or Import.objects.create(status=Status.DONE, person_id=person, **fields)


def _unread(arrival: Import, found: Sequence[File]) -> list[File]:
    forget_outdated(found)
    read = {
        stamp
        for stamps in batches([file.stamp for file in found if file.stamp])
        for stamp in arrival.files.filter(stamp__in=stamps).values_list("stamp", flat=True)
    }
    return [file for file in found if file.stamp not in read]


def _shares(files: Sequence[File]) -> Iterator[list[File]]:
    share: list[File] = []
    size, limit = 0, FIRST_SHARE_BYTES
    for file in files:
        share.append(file)
        size += file.size
        if size >= limit:
            yield share
            share, size, limit = [], 0, min(4 * limit, LARGEST_SHARE_BYTES)
    if share:
        yield share
