"""`wheelspin delete`"""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from insights.cli.group import Failure
from insights.text.escaping import printable
from insights.upkeep.startup import open_store

if TYPE_CHECKING:
    from django.db.models import QuerySet

    from ingest.models import Run

_YES = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
_FORKS = click.option(
    "--forks", is_flag=True, help="Delete the forks too. They keep what they copied otherwise."
)


@click.group("delete")
def command() -> None:
    """Delete for good. Sync, push and import do not bring it back."""


@command.command()
@click.argument("id")
@_YES
@_FORKS
def run(id: str, yes: bool, forks: bool) -> None:
    """Delete a run and its subagents. ID is its number in /runs/ID/, or the agent's own id for it."""
    open_store()
    from ingest.models import Run
    from insights.accounts.access import LOCAL
    from insights.queries.runs import deletable_runs_named
    from insights.upkeep.erase import erase_run

    found = deletable_runs_named(id, LOCAL)
    if not found:
        raise Failure(f"there is no run {id!r}")
    if len(found) > 1:
        raise Failure(f"several runs have that id; choose among {', '.join(str(each.id) for each in found)}")
    _erase(
        f"the run {found[0].id}", Run.objects.filter(id=found[0].id), yes, forks, lambda: erase_run(found[0])
    )


@command.command()
@click.argument("name")
@_YES
@_FORKS
def project(name: str, yes: bool, forks: bool) -> None:
    """Delete a project, and turn its runs away from now on."""
    open_store()
    from ingest.store.projects import Ambiguous, one_named
    from insights.upkeep.erase import erase_project, own_runs

    try:
        found = one_named(name)
    except Ambiguous as error:
        raise Failure(printable(str(error))) from None
    if found is None:
        raise Failure(f"there is no project named {name!r}")
    _erase(f"the project {found.name!r}", own_runs(found), yes, forks, lambda: erase_project(found))


@command.command()
@click.argument("name")
@_YES
@_FORKS
def person(name: str, yes: bool, forks: bool) -> None:
    """Delete all that a person has sent. Their account stays."""
    open_store()
    from django.contrib.auth.models import User

    from insights.upkeep.erase import erase_person

    found = User.objects.filter(username__iexact=name).first()
    if found is None:
        raise Failure(f"there is no account named {name!r}")
    _erase(f"all that {name!r} has sent", found.runs.all(), yes, forks, lambda: erase_person(found))


def _erase(what: str, runs: "QuerySet[Run]", yes: bool, forks: bool, erase: Callable[[], int]) -> None:
    from ingest.store.database import empty_journal
    from ingest.store.search.entries import drop_removed_words
    from insights import pipeline
    from insights.accounts.access import LOCAL
    from insights.text.phrases import clip, plural
    from insights.upkeep.forks import FORKS, copies_of, erase_copies

    copies = copies_of(runs, LOCAL)
    asks = not yes and sys.stdin.isatty()
    for group in copies:
        click.echo(group.sentence(going=forks), err=not asks)
        for each in group.named:
            click.echo(printable(f"  {each.id}  {each.source_id}  {clip(str(each))}"), err=not asks)
        if group.unnamed:
            click.echo(f"  {group.unnamed}", err=not asks)
    if not yes and not asks:
        raise Failure(f"give --yes to delete {what} for good")
    offers = {each.group: each.offer for each in copies if each.offer}
    chosen = {FORKS} & offers.keys() if forks else set()
    if asks and not click.confirm(f"Delete {what}{', and its forks,' if chosen else ''} for good?"):
        return
    if asks:
        chosen |= {group for group in offers if group not in chosen and click.confirm(f"{offers[group]}?")}
    elif FORKS in offers.keys() - chosen:
        click.echo("Forks are kept without --forks. Each can be deleted by its number.", err=True)
    count = erase_copies(copies, chosen) + erase()
    pipeline.settle()
    drop_removed_words()
    empty_journal()
    click.echo(f"Deleted {plural(count, 'run')}.")
