"""Import paths of this machine, and analyse what they hold."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from django.db import Error as DatabaseError

from ingest.imports.local import Progress, import_files
from ingest.imports.running import interrupt, running
from ingest.imports.status import conclude
from ingest.jobs.processes import Children
from ingest.models import Import
from ingest.redact import redact_text
from ingest.sources.walk import walk
from ingest.store.owners import handed_folders, owner_of
from insights import pipeline
from insights.pipeline import rollups


def import_paths(paths: Sequence[Path], progress: Progress = lambda *_: None) -> Import:
    name = redact_text(", ".join(map(str, paths)))[:1000]
    arrival = Import(
        source=Import.Source.COMMAND,
        name=name,
        folders=[redact_text(str(path.resolve())) for path in paths if path.is_dir()],
        person_id=owner_of(paths, handed_folders()),
    )
    with running(arrival):
        try:
            pipeline.hide_secrets()
            found = [file for path in paths for file in walk(path)]
            with Children() as children:
                import_files(arrival, found, pipeline.analyse, progress, children=children)
                progress("Analysing", 0, 0)
                helpers = children if children.have_started else None
                pipeline.settle(children=helpers, put_off=rollups.left_to_the_server)
            conclude(arrival)
        except BaseException:
            with suppress(DatabaseError):
                interrupt(arrival)
            raise
    return arrival
