"""Import paths of this machine, and analyse what they hold."""

import multiprocessing
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from django.db import Error as DatabaseError

from ingest.imports.local import Progress, import_files
from ingest.imports.running import interrupt, running
from ingest.imports.status import conclude
from ingest.models import Import
from ingest.redact import redact_text
from ingest.sources.walk import walk
from ingest.store.owners import handed_folders, owner_of
from insights import pipeline

_MANY_FILES = 50


def import_paths(paths: Sequence[Path], progress: Progress = lambda *_: None) -> Import:
    name = redact_text(", ".join(map(str, paths)))[:1000]
    arrival = Import(
        source=Import.Source.COMMAND,
        name=name,
        folders=[redact_text(str(path.resolve())) for path in paths if path.is_dir()],
        person_id=owner_of(paths, handed_folders()),
    )
    is_large = False

    def meanwhile(doing: str, done: int, expected: int) -> None:
        nonlocal is_large
        progress(doing, done, expected)
        if expected - done >= _MANY_FILES and multiprocessing.active_children():
            is_large = True
            # Comparing runs needs it, and this process only waits for the readers.
            import_module("insights.detectors.repeated_ask.signatures")

    with running(arrival):
        try:
            pipeline.hide_secrets()
            found = [file for path in paths for file in walk(path)]
            import_files(arrival, found, pipeline.analyse, meanwhile)
            progress("Analysing", 0, 0)
            pipeline.settle(in_parallel=is_large)
            conclude(arrival)
        except BaseException:
            with suppress(DatabaseError):
                interrupt(arrival)
            raise
    return arrival
