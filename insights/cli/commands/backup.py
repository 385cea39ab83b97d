"""`wheelspin backup`"""

import sys
from pathlib import Path

import click

from insights.cli.group import Failure
from insights.disk.staging import staged
from insights.upkeep.startup import open_store


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def command(file: Path, force: bool) -> None:
    """Write the whole store to FILE, or with - to standard output. A server may be running."""
    piped = str(file) == "-"
    if piped and sys.stdout.isatty():
        raise Failure("a backup is not text: redirect it, or name a file")
    if not piped and file.exists() and not force:
        raise Failure(f"{file} exists; give --force to replace it")
    if not file.parent.is_dir():
        raise Failure(f"there is no folder {file.parent}")
    open_store()
    from insights import pipeline
    from insights.upkeep.backup import back_up

    pipeline.finish_redacting()
    if piped:
        back_up(sys.stdout.buffer)
        return
    with staged(file, back_up) as draft:
        draft.replace(file)
    click.echo(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).")
