"""`wheelspin token`"""

import logging

import click

from insights.cli.commands.user import active_person
from insights.cli.group import Failure
from insights.upkeep.startup import open_store


@click.group("token")
def command() -> None:
    """Manage the tokens that `push` and scripts sign in with."""
    logging.disable(logging.INFO)  # the server's record of a change would only repeat the command


@command.command()
@click.argument("name")
@click.option(
    "--scope",
    required=True,
    type=click.Choice(["send-read", "send", "read", "triage"]),
    help="Send runs and read (best for `push`); only send; only read; or read and triage insights.",
)
@click.option("--label", default="command line", help="What it is for.")
def create(name: str, scope: str, label: str) -> None:
    """Print a new token that acts as NAME. It cannot be shown again."""
    person = active_person(name)
    from insights.accounts import tokens
    from insights.accounts.forms import TokenForm

    form = TokenForm({"scope": scope, "label": label})
    if not form.is_valid():
        raise Failure(f"--label: {form.errors['label'][0]}")
    click.echo(tokens.create(person, **form.cleaned_data))


@command.command("list")
def list_() -> None:
    """List each token's id, person, scope, last use and label."""
    open_store()
    from insights.models import Token
    from insights.text.escaping import on_one_line

    for token in Token.objects.select_related("person").order_by("id"):
        used = f"{token.used_at:%Y-%m-%d}" if token.used_at else "unused"
        click.echo(f"{token.id}\t{token.person}\t{token.scope}\t{used}\t{on_one_line(token.label)}")


@command.command()
@click.argument("number", metavar="ID", type=int)
def revoke(number: int) -> None:
    """Revoke the token with this id."""
    open_store()
    from insights.accounts import tokens
    from insights.models import Token

    if not (token := Token.objects.filter(id=number).first()):
        raise Failure(f"there is no token {number}: see `wheelspin token list`")
    tokens.revoke(token)
