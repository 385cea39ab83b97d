"""`wheelspin notify`"""

import click

from insights.cli.group import Failure
from insights.upkeep.startup import open_store


@click.command("notify")
@click.option("--dry-run", is_flag=True, help="Print it, and send nothing.")
def command(dry_run: bool) -> None:
    """Send last week's digest now, to try the webhook and e-mail."""
    open_store()
    from insights.notices import channels, due, messages

    message = messages.digest(due.last_week())
    if dry_run:
        click.echo(f"{message.subject}\n\n{channels.as_text(message)}")
        return
    if not channels.configured():
        raise Failure("set WHEELSPIN_NOTIFY_WEBHOOK or WHEELSPIN_NOTIFY_EMAILS")
    problems = []
    for channel in channels.configured():
        try:
            channels.send(channel, message)
            click.echo(f"Sent by {channel}.")
        except channels.Undelivered as error:
            problems.append(str(error))
    if problems:
        raise Failure(", and ".join(problems))
