"""`wheelspin restore`"""

from typing import IO

import click

from insights.cli.group import Failure
from insights.upkeep.startup import open_store


@click.command("restore")
@click.argument("file", type=click.File("rb"))
@click.option("--force", is_flag=True, help="Replace a store that already holds runs or accounts.")
def command(file: IO[bytes], force: bool) -> None:
    """Fill the store from a backup, or with - from standard input. Stop the server and workers first."""
    open_store()
    from insights.accounts.access import LOCAL
    from insights.queries.filters import Filter
    from insights.queries.runs import count_runs
    from insights.text.phrases import plural
    from insights.upkeep import price_copy
    from insights.upkeep.backup import Unrestorable, holds_data, restore

    if holds_data() and not force:
        raise Failure("this store already holds runs or accounts; give --force to replace them all")
    try:
        restore(file)
    except Unrestorable as error:
        raise Failure(f"nothing was restored: {error}") from None
    price_copy.save()
    click.echo(f"Restored {plural(count_runs(Filter(), LOCAL), 'run')}.")
