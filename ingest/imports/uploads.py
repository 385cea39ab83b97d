"""An upload from arrival to its last file. It waits in Django's storage, and is deleted once it is read."""

import json
import shutil
import tempfile
import uuid
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import IO

from django.core import files as django_files
from django.core.files.storage import default_storage

from ingest.imports import intake
from ingest.imports.files import forget_broken, record, skipped
from ingest.jobs import queue
from ingest.models import Import, Job
from ingest.models.imports import Status
from ingest.redact import redact_text
from ingest.sources.unpack.tree import placed
from ingest.sources.walk import File, opened
from ingest.store import Stored, writing
from ingest.trace.limits import GB, MB

UNPACK, READ = "unpack", "read"
# An archive is split into shares of this size, so that several workers can read it.
SHARE_BYTES = 16 * MB
SHARE_FILES = 200
COMPANY_BYTES = GB  # files that need their neighbours stay in one share, up to this size
SMALL_BYTES = MB // 4  # as it was sent. Even compressed, that takes about a second to read
_INDEX = "index"  # in a share: the name, folder, problem and damage of each file
_LOOSE_FILES = "uploads"  # the project of a lone file's runs, if they name none


def receive(content: IO[bytes], name: str, person: int | None, is_share: bool = False) -> Import:
    """When this returns, the upload is safe, and a worker will take it from there."""
    stored = default_storage.save(uuid.uuid4().hex, django_files.File(content))
    with writing():
        arrival = Import.objects.create(source=Import.Source.UPLOAD, name=redact_text(name), person_id=person)
        queue.enqueue(UNPACK, arrival=arrival, stored=stored, shares=0, is_share=is_share)
    return arrival


def receive_together(sent: Sequence[tuple[str, IO[bytes]]], person: int | None) -> Import:
    """Take many named files as one import. They are stored as one share, to be split like an archive."""
    index, seen = [], Counter[str]()
    with tempfile.TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w") as share:
            for number, (name, content) in enumerate(sent):
                with share.open(str(number), "w", force_zip64=True) as member:
                    shutil.copyfileobj(content, member, MB)
                # Browsers do not tell folders, and a name has only one account.
                seen[name] += 1
                unique = name if seen[name] == 1 else f"{seen[name]}/{name}"
                index.append((redact_text(unique), _LOOSE_FILES, None))
            share.writestr(_INDEX, json.dumps(index))
        return receive(packed, f"{len(sent):,} files", person, is_share=True)


def split(job: Job, arrival: Import, scratch: Path) -> None:
    """Unpack an upload into shares, each with a job to read it."""
    Import.objects.filter(id=arrival.id).update(status=Status.RUNNING)
    upload = _fetch(job, scratch)
    is_share = job.arguments.get("is_share")
    sent = _extract(upload, arrival, scratch) if is_share else [File(upload, arrival.name, _LOOSE_FILES)]
    if not job.arguments["shares"]:
        forget_broken(arrival, (file.name for file in sent))
    members = (member for file in sent for member in opened(file, scratch))
    expected = 0
    for number in count():
        if not (filled := _fill(scratch / "share", members)):
            break
        expected += filled
        if number < job.arguments["shares"]:
            continue  # an earlier attempt got this far
        name = f"{job.arguments['stored']}-{number}"
        default_storage.delete(name)
        with (scratch / "share").open("rb") as share:
            stored = default_storage.save(name, django_files.File(share))
        with writing():
            queue.enqueue(READ, arrival=arrival, stored=stored, done=0, reading=None)
            queue.note_progress(job, shares=number + 1)
            Import.objects.filter(id=arrival.id).update(files_expected=expected)


def read(job: Job, arrival: Import, scratch: Path, on_change: Callable[[Stored], None]) -> None:
    """Read one share into the store."""
    files, done = _extract(_fetch(job, scratch), arrival, scratch), job.arguments["done"]
    names = [*(file.name for file in files), None]
    if names[done] != job.arguments["reading"]:
        queue.note_progress(job, reading=names[done])
    for number, file in enumerate(files[done:], done + 1):
        account = intake.read(file, arrival.person_id, False, on_change)
        with writing():
            record(arrival, [account])
            queue.note_progress(job, done=number, reading=names[number])


def pass_over(job: Job, arrival: Import) -> bool:
    """Give up on the file at which a job keeps failing. True if the job can go on with the next."""
    if (name := job.arguments.get("reading")) is None:
        return False
    with writing():
        record(arrival, [skipped(name, f"failed {queue.ATTEMPTS} times: {job.error or 'its worker died'}")])
        queue.note_progress(job, done=job.arguments["done"] + 1, reading=None)
    return True


def is_small(job: Job) -> bool:
    """Tell whether a job has little to unpack or read."""
    try:
        return default_storage.size(job.arguments["stored"]) <= SMALL_BYTES
    except OSError:  # another worker has just done it
        return False


def discard(job: Job) -> None:
    if job.kind in (UNPACK, READ):
        default_storage.delete(job.arguments["stored"])


def _fetch(job: Job, scratch: Path) -> Path:
    with default_storage.open(job.arguments["stored"]) as source, (scratch / "upload").open("wb") as copy:
        shutil.copyfileobj(source, copy, MB)
    return scratch / "upload"


def _fill(path: Path, members: Iterator[File]) -> int:
    """Move the next members into a share. Gives how many."""
    files: list[tuple[str, str, str | None, str | None]] = []
    size = 0
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as share:
        for member in members:
            if member.problem:
                share.writestr(str(len(files)), b"")
            else:
                share.write(member.path, str(len(files)))
            member.discard()
            files.append(
                (redact_text(member.name), redact_text(member.folder), member.problem, member.damage)
            )
            size += member.size
            is_full = size >= SHARE_BYTES or len(files) >= SHARE_FILES
            if size >= COMPANY_BYTES or (is_full and not member.in_company):
                break
        share.writestr(_INDEX, json.dumps(files))
    return len(files)


def _extract(path: Path, arrival: Import, scratch: Path) -> list[File]:
    files = []
    with zipfile.ZipFile(path) as share:
        # What release 0.1.0 left waiting tells no damage.
        for number, (name, folder, problem, *damage) in enumerate(json.loads(share.read(_INDEX))):
            member = Path(share.extract(str(number), scratch))
            if not problem and (inside := name.removeprefix(arrival.name).lstrip("/")):
                member = placed(member, inside, scratch / "files")
            size = member.stat().st_size
            files.append(
                File(member, name, folder, size=size, problem=problem, damage=next(iter(damage), None))
            )
    return files
