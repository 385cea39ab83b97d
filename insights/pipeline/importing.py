"""Import paths of this machine, and analyse what they hold."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from django.db import Error as DatabaseError

from ingest.imports.local import Progress, import_files
from ingest.imports.status import conclude
from ingest.models import Import
from ingest.models.imports import Status
from ingest.redact import redact_text
from ingest.sources.walk import walk
from insights import pipeline


def import_paths(paths: Sequence[Path], progress: Progress = lambda *_: None) -> Import:
    name = redact_text(", ".join(map(str, paths))[:1000])
    arrival = Import.objects.create(source=Import.Source.COMMAND, name=name, status=Status.RUNNING)
    try:
        import_files(arrival, [file for path in paths for file in walk(path)], pipeline.analyse, progress)
        progress("Analysing", 0, 0)
        pipeline.settle()
    except BaseException:
        with suppress(DatabaseError):
            conclude(arrival, "interrupted: import it again to read the rest")
        raise
    conclude(arrival)
    return arrival
