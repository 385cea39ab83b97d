"""`wheelspin restore`"""

from typing import IO

import click

from insights.site.cli import Failure
from insights.site.startup import open_store


@click.command("restore")
@click.argument("file", type=click.File("rb"))
@click.option("--force", is_flag=True, help="Replace a store that already holds runs or accounts.")
def command(file: IO[bytes], force: bool) -> None:
    """Fill the store from a backup, or with - from standard input. Stop the server and workers first."""
    open_store()
    from ingest.models import Run
    from insights.care.backup import Unrestorable, holds_data, restore
    from insights.wording import plural

    if holds_data() and not force:
        raise Failure("this store already holds runs or accounts; give --force to replace them all")
    try:
        restore(file)
    except Unrestorable as error:
        raise Failure(f"nothing was restored: {error}") from None
    click.echo(f"Restored {plural(Run.objects.count(), 'run')}.")
