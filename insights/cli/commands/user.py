"""`wheelspin user`"""

import logging
import sys
from typing import TYPE_CHECKING

import click

from insights.cli.group import Failure
from insights.upkeep.startup import open_store

if TYPE_CHECKING:
    from django.contrib.auth.models import User

ADMIN = "May invite people, set their rights and change the settings."
SEES_PEOPLE = "May read others' transcripts and see figures by person."
_BY = "The command line"
_MANY_RUNS = 50  # from which child processes analyse them sooner


@click.group("user")
def command() -> None:
    """Manage accounts. The first one turns login on."""
    logging.disable(logging.INFO)  # the server's record of a change would only repeat the command


@command.command()
@click.argument("name")
@click.option("--admin", is_flag=True, help=f"{ADMIN} The first account always is one.")
@click.option("--sees-people", is_flag=True, help=SEES_PEOPLE)
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input; print no link.")
@click.option(
    "--hand-over/--no-hand-over",
    default=None,
    help="Give them the runs that belong to nobody. At a terminal, the first account is asked.",
)
def add(name: str, admin: bool, sees_people: bool, password_stdin: bool, hand_over: bool | None) -> None:
    """Make an account, and print a link by which its owner chooses a password."""
    open_store()
    from django.contrib.auth.forms import AdminUserCreationForm

    from insights.accounts import invitations, people
    from insights.text.phrases import plural
    from insights.upkeep.handover import count_unowned

    password = sys.stdin.readline().removeprefix("\ufeff").rstrip("\r\n") if password_stdin else ""
    if password_stdin and not password:
        raise Failure("standard input held no password")
    usable = "true" if password else "false"
    form = AdminUserCreationForm(
        {"username": name, "password1": password, "password2": password, "usable_password": usable}
    )
    if not form.is_valid():
        raise Failure(" ".join(str(error) for errors in form.errors.values() for error in errors))
    first = not people.accounts_exist()
    person = form.save()
    people.set_rights(person, people.Rights(admin or first, sees_people), _BY)
    click.echo(f"Added {person} as {'an admin' if person.is_superuser else 'a member'}.", err=True)
    if first:
        click.echo("Pages now need a login, and scripts a token (`wheelspin token create`).", err=True)
    if not password:
        _show_link(invitations.reset(person), invitations.RESET_DAYS)
    if (first or hand_over) and (runs := count_unowned()):
        asks = hand_over is None and sys.stdin.isatty() and sys.stderr.isatty()
        if not ((hand_over or asks) and _hand_over(person, asks)):
            click.echo(
                f"The runs stored so far belong to no person ({plural(runs, 'run')}). Admins can open them. "
                f"If they are {person}'s, run `wheelspin user hand-over {person}`, so that pushing the same "
                "logs does not store them twice.",
                err=True,
            )


@command.command("hand-over")
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def hand_over_(name: str, yes: bool) -> None:
    """Give NAME the runs that belong to nobody, such as those from before the first account."""
    person = active_person(name)
    from insights import pipeline
    from insights.text.phrases import plural
    from insights.upkeep.handover import count_unowned

    if not (runs := count_unowned()):
        pipeline.settle()  # an earlier hand-over may have been interrupted while it merged
        click.echo("Every run belongs to a person.", err=True)
    elif not yes and not sys.stdin.isatty():
        raise Failure(f"give --yes to hand {plural(runs, 'run')} to {person} for good")
    else:
        _hand_over(person, asks=not yes)


def _hand_over(person: "User", asks: bool) -> bool:
    """Say what handing over means, and do it unless the answer is no."""
    from ingest.jobs.processes import Children
    from insights import pipeline
    from insights.cli.output import say
    from insights.text.phrases import plural
    from insights.upkeep import handover

    offer = handover.offer_to(person)
    say(f"Runs that belong to nobody: {offer.runs:,}.", err=True)
    for line in (*offer.effects(), *(f"  {folder}" for folder in offer.folders)):
        say(line, err=True)
    if asks and not click.confirm(f"Hand {plural(offer.runs, 'run')} to {person} for good?", err=True):
        return False
    done = handover.hand_over(person, _BY)
    say(f"Handed {plural(done.runs, 'run')} to {person}.", err=True)
    if done.doubled:
        say("Merging the doubled ones. If this is interrupted, a server or this command goes on.", err=True)
    with Children() as children:
        pipeline.settle(children=children if done.doubled > _MANY_RUNS else None)
    return True


@command.command()
@click.option("--admin", is_flag=True, help=ADMIN)
def invite(admin: bool) -> None:
    """Print a link by which one new person joins."""
    open_store()
    from insights.accounts import invitations, people

    if not people.accounts_exist():
        raise Failure(f"there is no account yet. {people.FIRST_ADMIN}")
    _show_link(invitations.invite(admin=admin), invitations.INVITATION_DAYS)


@command.command()
@click.argument("name")
def reset(name: str) -> None:
    """Print a link by which NAME chooses a new password."""
    person = active_person(name)
    from insights.accounts import invitations

    _show_link(invitations.reset(person), invitations.RESET_DAYS)


@command.command("set")
@click.argument("name")
@click.option("--admin/--no-admin", default=None, help=ADMIN)
@click.option("--sees-people/--no-sees-people", default=None, help=SEES_PEOPLE)
@click.option(
    "--active/--inactive", default=None, help="An inactive person is signed out and loses all tokens."
)
def set_(name: str, **asked: bool | None) -> None:
    """Change what NAME may do."""
    changes = {right: value for right, value in asked.items() if value is not None}
    if not changes:
        raise Failure("name something to change, such as --admin or --inactive")
    person = _person(name)
    from django.core.exceptions import ValidationError

    from insights.accounts import people

    try:
        people.change_rights(person, changes, _BY)
    except ValidationError as error:
        raise Failure(error.messages[0]) from None


@command.command("list")
def list_() -> None:
    """List the accounts."""
    open_store()
    from insights.accounts import people

    for person in people.everyone():
        rights = people.rights_of(person)
        marks = []
        if rights.sees_people:
            marks.append("sees-people")
        if not rights.active:
            marks.append("inactive")
        click.echo("\t".join([person.username, "admin" if rights.admin else "member", *marks]))


def _person(name: str) -> "User":
    open_store()
    from insights.accounts import people

    if person := people.everyone().filter(username=name).first():
        return person
    raise Failure(f"there is no account named {name!r}: see `wheelspin user list` or `wheelspin user add`")


def active_person(name: str) -> "User":
    person = _person(name)
    if not person.is_active:
        raise Failure(f"{name} is deactivated: run `wheelspin user set {name} --active` first")
    return person


def _show_link(path: str, days: int) -> None:
    from django.conf import settings

    from insights.text.phrases import plural

    hint = "" if settings.URL else " If the server is at another address, put that in its place."
    click.echo(f"This link works once, within {plural(days, 'day')}.{hint}", err=True)
    click.echo(f"{settings.URL or 'http://127.0.0.1:8765'}{path}")
