"""`wheelspin delete`"""

import sys
from collections.abc import Callable

import click

from insights.cli.group import Failure
from insights.text.escaping import printable
from insights.upkeep.startup import open_store

_YES = click.option("--yes", "-y", is_flag=True, help="Do not ask.")


@click.group("delete")
def command() -> None:
    """Delete for good. Sync, push and import do not bring it back."""


@command.command()
@click.argument("id")
@_YES
def run(id: str, yes: bool) -> None:
    """Delete a run and its subagents. ID is its number in /runs/ID/, or the agent's own id for it."""
    open_store()
    from insights.accounts.access import LOCAL
    from insights.queries.runs import deletable_runs_named
    from insights.upkeep.erase import erase_run

    found = deletable_runs_named(id, LOCAL)
    if not found:
        raise Failure(f"there is no run {id!r}")
    if len(found) > 1:
        raise Failure(f"several runs have that id; choose among {', '.join(str(each.id) for each in found)}")
    _erase(f"the run {found[0].id}", yes, lambda: erase_run(found[0]))


@command.command()
@click.argument("name")
@_YES
def project(name: str, yes: bool) -> None:
    """Delete a project, and turn its runs away from now on."""
    open_store()
    from ingest.store.projects import Ambiguous, one_named
    from insights.upkeep.erase import erase_project

    try:
        found = one_named(name)
    except Ambiguous as error:
        raise Failure(printable(str(error))) from None
    if found is None:
        raise Failure(f"there is no project named {name!r}")
    _erase(f"the project {found.name!r}", yes, lambda: erase_project(found))


@command.command()
@click.argument("name")
@_YES
def person(name: str, yes: bool) -> None:
    """Delete all that a person has sent. Their account stays."""
    open_store()
    from django.contrib.auth.models import User

    from insights.upkeep.erase import erase_person

    found = User.objects.filter(username__iexact=name).first()
    if found is None:
        raise Failure(f"there is no account named {name!r}")
    _erase(f"all that {name!r} has sent", yes, lambda: erase_person(found))


def _erase(what: str, yes: bool, erase: Callable[[], int]) -> None:
    from insights import pipeline
    from insights.text.phrases import plural
    from insights.upkeep.tidy import empty_journal

    if not yes and not sys.stdin.isatty():
        raise Failure(f"give --yes to delete {what} for good")
    if yes or click.confirm(f"Delete {what} for good?"):
        runs = erase()
        pipeline.settle()
        empty_journal()
        click.echo(f"Deleted {plural(runs, 'run')}.")
