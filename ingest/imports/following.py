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
from ingest.sources.following import Following
from ingest.sources.following.followed_log import FollowedLog
from ingest.sources.walk import File
from ingest.store import Origin, Stored
from ingest.store.extending import Extended, Extender
from ingest.store.owners import handed_folders, owner_of
from ingest.trace import Run
from ingest.trace.limits import MB, Unreadable

log = logging.getLogger(__name__)

PUSHED_BYTES = 4 * MB  # unpacked. More would keep a request waiting, and is left to a worker


class Follower:
    """Keeps the store up with this machine's growing logs. `on_growth` gets each run that it adds to."""

    def __init__(self, on_growth: Callable[[RunRow], None]) -> None:
        self.logs = Following()
        self._extender, self._on_growth = Extender(), on_growth

    def take(self, arrival: Import, file: File, on_change: Callable[[Stored], None]) -> bool:
        """Store and account for what is new in a log. Gives False, having done nothing, for another file.

        `on_change` gets each changed run that had to be saved whole.
        """
        with self.logs.reading(file) as followed:
            if followed is None:
                return False
            person = owner_of([file.path], handed_folders()) or arrival.person_id
            account = intake.account_for(file, Saving(on_change), partial(self._save, followed, person))
            if followed.was_unchanged and account.result == ImportedFile.Result.KNOWN:
                files.stamp_members(arrival, [file.name], file.stamp)
                return True
            if not followed.is_checked:  # so that it is read again, should this process end before the check
                account.stamp = ""
            files.record(arrival, [account])
        return True

    def _save(self, followed: FollowedLog, person: int | None, account: ImportedFile, saving: Saving) -> None:
        account.format, file = followed.source.name, followed.file
        saving.notes += followed.notes
        origin = Origin(redact_text(file.name), redact_text(file.folder.lower()), person, local=True)
        for number, growth in enumerate(followed.growths):
            run, reading = growth.run, growth.reading
            # The first run is always looked up, lest the account name a file whose runs were deleted.
            if not (growth.has_news or number == 0):
                saving.count(run, has_changed=False)
                continue
            of_all = origin._replace(reading=replace(reading, size=len(run.steps) + len(run.calls)))
            if extended := not growth.is_new and _extend(
                self._extender, growth.news(), of_all, self._on_growth
            ):
                saving.count(run, extended.has_changed)
                continue
            refused = len(saving.refused)
            saving.save([(growth.whole(), origin._replace(reading=reading))])
            self.logs.note_whole(file.path, growth.size)
            if len(saving.refused) > refused:
                followed.forget(growth)


def take_pushed(
    packed: bytes, person: int | None, extender: Extender, on_growth: Callable[[RunRow], None]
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
    return all(isinstance(run, Run) and _extend(extender, run, origin, on_growth) for run, origin in items)


def _extend(
    extender: Extender, news: Run, origin: Origin, on_growth: Callable[[RunRow], None]
) -> Extended | None:
    extended = None
    try:
        if (extended := extender.extend(news, origin)) and extended.has_changed:
            on_growth(extended.row)
    except (OperationalError, InterfaceError):
        raise
    except Exception:  # saving it whole will say what is wrong; if it is stored, its analysis stays due
        log.debug("Could not add to a run, or follow that up", exc_info=True)
    return extended
