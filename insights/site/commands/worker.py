"""`wheelspin worker`"""

import click

from insights.site.cli import Failure
from insights.site.startup import open_store


@click.command("worker")
def command() -> None:
    """Run a Celery worker for a team's server. Start as many as there are cores to spare."""
    open_store()
    from django.conf import settings

    from insights.site import worker

    if not settings.REDIS_URL:
        raise Failure("set WHEELSPIN_REDIS_URL; without Redis, `wheelspin serve` runs its own worker")
    worker.work()
