"""Each job's folder on this machine. It holds originals that are not yet redacted, so none may stay."""

import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from ingest.jobs.queue import UNFINISHED
from ingest.models import Job


@contextmanager
def folder_for(job: Job) -> Iterator[Path]:
    clear(job)  # what a killed attempt left behind
    folder = _root() / f"{job.id}-{time.time_ns()}"
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        _remove([folder])


def clear(job: Job) -> None:
    _remove(_root().glob(f"{job.id}-*"))


def clear_abandoned() -> None:
    folders = list(_root().glob("[0-9]*-*"))  # before the jobs, or a new job's would look abandoned
    in_use = set(map(str, Job.objects.filter(status__in=UNFINISHED).values_list("id", flat=True)))
    _remove(folder for folder in folders if folder.name.partition("-")[0] not in in_use)


def _root() -> Path:
    return Path(settings.DATA_FOLDER, "scratch")


def _remove(folders: Iterable[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
