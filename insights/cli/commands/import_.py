"""`wheelspin import`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from insights.cli.group import Failure
from insights.cli.options import PATHS
from insights.upkeep.startup import open_store

if TYPE_CHECKING:
    from ingest.models import Import


@click.command("import")
@PATHS
def command(paths: Sequence[Path]) -> None:
    """Store and analyse files, folders and archives."""
    open_store()
    from insights.cli import terminal

    arrival = import_with_progress(paths)
    terminal.show_import(arrival)
    if arrival.error:
        raise Failure(arrival.error)


def import_with_progress(paths: Sequence[Path]) -> "Import":
    from insights.cli import terminal
    from insights.pipeline.importing import import_paths

    with terminal.progress() as report:
        return import_paths(paths, report)
