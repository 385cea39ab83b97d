"""`wheelspin notify`"""

import click

from insights.cli.group import Failure
from insights.upkeep.startup import open_store


@click.command("notify")
@click.option("--dry-run", is_flag=True, help="Print it, and send nothing.")
def command(dry_run: bool) -> None:
    """Send last week's digest now, to try the webhook and e-mail."""
    open_store()
    from django.conf import settings

    from insights import pipeline
    from insights.notices import channels, due, messages
    from insights.notices.refusals import Undelivered

    pipeline.finish_redacting()
    message = messages.digest(due.last_week())
    if dry_run:
        click.echo(f"{message.subject}\n\n{channels.as_text(message)}")
        return
    if not channels.configured():
        raise Failure("set WHEELSPIN_NOTIFY_WEBHOOK or WHEELSPIN_NOTIFY_EMAILS")
    problems = []
    for channel in channels.configured():
        try:
            channels.send(channel, message, settings.NOTIFY_EMAILS)
            click.echo(f"Sent by {channel}.")
        except Undelivered as error:
            if reached := channels.reached(channel, settings.NOTIFY_EMAILS, error):
                click.echo(f"Sent by {channel} to {reached} only.")
            problems.append(str(error))
    if problems:
        raise Failure("; ".join(problems))
