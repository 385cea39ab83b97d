"""An upload from arrival to its last file. It waits in Django's storage, and is deleted once it is read."""

import shutil
import uuid
import zipfile
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import IO

from django.core import files as django_files
from django.core.files.storage import default_storage

from ingest import intake, jobs
from ingest.files import record, skipped
from ingest.limits import MB
from ingest.models import Import, Job
from ingest.models.imports import Status
from ingest.redact import redact_text
from ingest.store import Stored, writing
from ingest.walk import File, opened

UNPACK, READ = "unpack", "read"
# An archive is split into shares of this size, so that several workers can read it.
SHARE_BYTES = 16 * MB
SHARE_FILES = 200
_LOOSE_FILES = "uploads"  # the project of a lone file's runs, if they name none


def receive(content: IO[bytes], name: str, person: int | None) -> Import:
    """When this returns, the upload is safe, and a worker will take it from there."""
    stored = default_storage.save(uuid.uuid4().hex, django_files.File(content))
    with writing():
        arrival = Import.objects.create(source=Import.Source.UPLOAD, name=redact_text(name), person_id=person)
        jobs.enqueue(UNPACK, arrival=arrival, stored=stored, shares=0)
    return arrival


def split(job: Job, arrival: Import, scratch: Path) -> None:
    """Unpack an upload into shares, each with a job to read it."""
    Import.objects.filter(id=arrival.id).update(status=Status.RUNNING)
    upload = File(_fetch(job, scratch), arrival.name, _LOOSE_FILES)
    members = opened(upload, scratch)
    expected = 0
    for number in count():
        if not (files := _fill(scratch / "share", members)):
            break
        expected += len(files)
        if number < job.arguments["shares"]:
            continue  # an earlier attempt got this far
        name = f"{job.arguments['stored']}-{number}"
        default_storage.delete(name)
        with (scratch / "share").open("rb") as share:
            stored = default_storage.save(name, django_files.File(share))
        with writing():
            jobs.enqueue(READ, arrival=arrival, stored=stored, files=files, done=0)
            jobs.note_progress(job, shares=number + 1)
            Import.objects.filter(id=arrival.id).update(files_expected=expected)


def read(job: Job, arrival: Import, scratch: Path, on_change: Callable[[Stored], None]) -> None:
    """Read one share into the store."""
    with zipfile.ZipFile(_fetch(job, scratch)) as share:
        for number, (name, folder, problem) in enumerate(job.arguments["files"]):
            if number >= job.arguments["done"]:
                path = Path(share.extract(str(number), scratch))
                account = intake.read(
                    File(path, name, folder, problem=problem), arrival.person_id, False, on_change
                )
                path.unlink()
                with writing():
                    record(arrival, [account])
                    jobs.note_progress(job, done=number + 1)


def pass_over(job: Job, arrival: Import) -> bool:
    """Give up on the file at which a job keeps failing. True if the job can go on with the next."""
    if job.kind != READ or job.arguments["done"] >= len(job.arguments["files"]):
        return False
    name = job.arguments["files"][job.arguments["done"]][0]
    with writing():
        record(arrival, [skipped(name, f"failed {jobs.ATTEMPTS} times: {job.error or 'its worker died'}")])
        jobs.note_progress(job, done=job.arguments["done"] + 1)
    return True


def discard(job: Job) -> None:
    if job.kind in (UNPACK, READ):
        default_storage.delete(job.arguments["stored"])


def _fetch(job: Job, scratch: Path) -> Path:
    with default_storage.open(job.arguments["stored"]) as source, (scratch / "upload").open("wb") as copy:
        shutil.copyfileobj(source, copy, MB)
    return scratch / "upload"


def _fill(path: Path, members: Iterator[File]) -> list[tuple[str, str, str | None]]:
    """Move the next members into a share. Gives the name, folder and problem of each."""
    files: list[tuple[str, str, str | None]] = []
    size = 0
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as share:
        for member in members:
            if member.problem:
                share.writestr(str(len(files)), b"")
            else:
                share.write(member.path, str(len(files)))
                member.path.unlink()
            files.append((redact_text(member.name), redact_text(member.folder), member.problem))
            size += member.size
            if size >= SHARE_BYTES or len(files) == SHARE_FILES:
                break
    return files
