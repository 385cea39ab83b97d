"""`wheelspin import`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from insights.site.cli import Failure
from insights.site.options import PATHS
from insights.site.startup import open_store

if TYPE_CHECKING:
    from ingest.models import Import


@click.command("import")
@PATHS
def command(paths: Sequence[Path]) -> None:
    """Store and analyse files, folders and archives."""
    open_store()
    from insights.site import terminal

    arrival = import_with_progress(paths)
    terminal.show_import(arrival)
    if arrival.error:
        raise Failure(arrival.error)


def import_with_progress(paths: Sequence[Path]) -> "Import":
    from insights.importing import import_paths
    from insights.site import terminal

    with terminal.progress() as report:
        return import_paths(paths, report)
