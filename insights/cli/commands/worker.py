"""`wheelspin worker`"""

import click

from insights.cli.group import Failure
from insights.upkeep.startup import open_store


@click.command("worker")
def command() -> None:
    """Run a Celery worker for a team's server. Start as many as there are cores to spare."""
    open_store()
    from django.conf import settings

    from insights.worker import loop

    if not settings.REDIS_URL:
        raise Failure("set WHEELSPIN_REDIS_URL; without Redis, `wheelspin serve` runs its own worker")
    click.echo("The worker is waiting for jobs (Ctrl-C stops it)", err=True)
    loop.work()
