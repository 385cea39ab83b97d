"""Store what is new in a log that is being followed, on this machine or by `push --watch`."""

import logging
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import zstandard
from django.db import InterfaceError, OperationalError
from msgspec.structs import replace

from ingest.formats import pushed
from ingest.formats.shared.trace_file import TraceFile
from ingest.imports import files, intake
from ingest.imports.saving import Saving
from ingest.models import Import, ImportedFile
from ingest.models import Run as RunRow
from ingest.redact import redact_text
from ingest.sources.following import LARGE_BYTES, Following
from ingest.sources.following.followed_log import FollowedLog
from ingest.sources.following.growth import Growth
from ingest.sources.walk import File
from ingest.store import Origin
from ingest.store.extending import Extended, Extender
from ingest.store.owners import handed_folders, owner_of
from ingest.trace import Run
from ingest.trace.limits import MB, Unreadable

log = logging.getLogger(__name__)

PUSHED_BYTES = 4 * MB  # unpacked. More would keep a request waiting, and is left to a worker


class Follower:
    """Keeps the store up with this machine's growing logs. `on_change` gets each run that changed."""

    def __init__(self, on_change: Callable[[RunRow], None]) -> None:
        self.logs = Following()
        self._extender, self._on_change = Extender(), on_change

    def take(self, arrival: Import, file: File, is_stored: bool = False) -> bool:
        """Store and account for what is new in a log. Gives False, having done nothing, for another file.

        One that `is_stored` as it now is, is only made ready for its next change.
        """
        if is_stored and not self.logs.read_on(file):
            return False
        with self.logs.reading(file) as followed:
            if followed is None:
                return False
            person = owner_of([file.path], handed_folders()) or arrival.person_id
            saving = Saving(lambda stored: self._on_change(stored.row))
            account = intake.account_for(file, saving, partial(self._save, followed, person))
            if not followed.is_checked:  # so that it is read again, should this process end before the check
                account.stamp = ""
            if followed.was_unchanged and account.result == ImportedFile.Result.KNOWN:
                files.stamp_members(arrival, [file.name], account.stamp)
            else:
                files.record(arrival, [account])
        if account.reason:  # the reader may be ahead of the store
            self.logs.drop(file.path)
        return True

    def _save(self, followed: FollowedLog, person: int | None, account: ImportedFile, saving: Saving) -> None:
        account.format, file = followed.source.name, followed.file
        saving.notes += followed.notes
        origin = Origin(redact_text(file.name), redact_text(file.folder.lower()), person, local=True)
        for number, growth in enumerate(followed.growths):
            # The first run is always looked up, lest the account name a file whose runs were deleted.
            if not (growth.has_news or number == 0):
                saving.count(growth.run, has_changed=False)
            elif extended := not growth.is_new and self._extend(growth, origin):
                saving.count(growth.run, extended.has_changed)
            else:
                refused = len(saving.refused)
                saving.save([(growth.whole(), origin._replace(reading=growth.reading))])
                self.logs.note_whole(file.path, growth.size)
                if len(saving.refused) > refused:
                    followed.forget(growth)
                elif growth.is_new and growth.size > LARGE_BYTES:
                    self._extend(growth._replace(steps=[], calls=[]), origin)  # which reads its outline ahead

    def _extend(self, growth: Growth, origin: Origin) -> Extended | None:
        reading = replace(growth.reading, size=len(growth.run.steps) + len(growth.run.calls))
        return _extend(self._extender, growth.news(), origin._replace(reading=reading), self._on_change)


def take_pushed(
    packed: bytes, person: int | None, extender: Extender, on_change: Callable[[RunRow], None]
) -> bool:
    """Add what `push --watch` sent to the stored runs, here and now. Gives False if a worker must read it."""
    try:
        if not 0 < zstandard.frame_content_size(packed) <= PUSHED_BYTES:
            return False
        lines = zstandard.ZstdDecompressor().decompress(packed, allow_extra_data=False)
        with tempfile.TemporaryDirectory(prefix="wheelspin-") as scratch:
            (path := Path(scratch, "pushed")).write_bytes(lines)
            trace_file, file = TraceFile(path), File(path, path.name, "")
            items = list(intake.with_origins(pushed.SOURCE, trace_file, file, person, local=False))
    except (zstandard.ZstdError, Unreadable, OSError):
        return False
    if not (items and pushed.SOURCE.recognises(trace_file)) or trace_file.notes:
        return False
    for run, origin in items:
        if not (isinstance(run, Run) and (extended := _extend(extender, run, origin, on_change))):
            return False
        if not extended.has_changed:  # the attempt that stored it may have failed before it was followed up
            on_change(extended.row)
    return True


def _extend(
    extender: Extender, news: Run, origin: Origin, on_change: Callable[[RunRow], None]
) -> Extended | None:
    extended = None
    try:
        if (extended := extender.extend(news, origin)) and extended.has_changed:
            on_change(extended.row)
    except (OperationalError, InterfaceError):
        raise
    except Exception:  # saving it whole will say what is wrong; if it is stored, its analysis stays due
        log.debug("Could not add to a run, or follow that up", exc_info=True)
    return extended
