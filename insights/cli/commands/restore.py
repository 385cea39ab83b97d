"""`wheelspin restore`"""

from typing import IO, TYPE_CHECKING

import click

from insights.cli.group import Failure
from insights.disk.restores import note_restore
from insights.upkeep.startup import open_store

if TYPE_CHECKING:
    from insights.upkeep.revocations import Outcome


@click.command("restore")
@click.argument("file", type=click.File("rb"))
@click.option(
    "--force", is_flag=True, help="Replace a store that holds runs or accounts, or set a damaged one aside."
)
def command(file: IO[bytes], force: bool) -> None:
    """Fill the store from a backup, or with - from standard input. Stop the server and workers first."""
    import django

    django.setup()
    from insights import pipeline
    from insights.accounts.access import LOCAL
    from insights.cli import restored
    from insights.queries.filters import Filter
    from insights.queries.runs import count_runs
    from insights.text.phrases import plural
    from insights.upkeep import damage, price_copy
    from insights.upkeep.backup import Unrestorable

    if (cause := damage.find()) and not force:
        raise Failure(damage.advice(cause))
    try:
        outcome = _beside_the_store(file, cause) if cause else _into_the_store(file, force)
    except Unrestorable as error:
        raise Failure(f"nothing was restored: {error}") from None
    note_restore()
    price_copy.save()
    pipeline.finish_redacting()
    pipeline.share_knowledge()
    click.echo(f"Restored {plural(count_runs(Filter(), LOCAL), 'run')}.")
    restored.show(outcome)


def _into_the_store(file: IO[bytes], force: bool) -> "Outcome":
    from insights.upkeep.backup import holds_data, restore

    open_store()
    if holds_data() and not force:
        raise Failure("this store already holds runs or accounts; give --force to replace them all")
    return restore(file)


def _beside_the_store(file: IO[bytes], cause: str) -> "Outcome":
    """Restore into a new file, which takes the place of the damaged one only once it is whole."""
    from insights.upkeep import damage, revocations
    from insights.upkeep.backup import restore

    with damage.salvaging():
        known = revocations.read(damaged=True)
    with damage.replacement() as aside:
        open_store()
        outcome = restore(file, known)
    click.echo(f"The store was damaged ({cause}), and is set aside as {aside}")
    return outcome
