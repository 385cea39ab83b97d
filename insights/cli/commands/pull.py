"""`wheelspin pull`"""

import os
import time
from datetime import UTC, datetime

import click

from insights.cli.group import Failure
from insights.text.days import DAY_FORMATS
from insights.upkeep.startup import open_store

_KEYS = ("LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY")


@click.group("pull")
def command() -> None:
    """Sync from a tracing service."""


@command.command()
@click.option(
    "--host",
    envvar=["LANGFUSE_BASE_URL", "LANGFUSE_HOST"],
    help="Its address. The default is LANGFUSE_BASE_URL or LANGFUSE_HOST.",
)
@click.option(
    "--since",
    type=click.DateTime(DAY_FORMATS),
    metavar="YYYY-MM-DD",
    help="Start here, and not where the last pull ended.",
)
@click.option("--project", default="langfuse", show_default=True, help="For traces that name no service.")
@click.option("--watch", is_flag=True, help="Pull again and again, until interrupted.")
@click.option(
    "--every",
    type=click.IntRange(1, 7 * 24 * 3600),
    default=300,
    show_default=True,
    metavar="SECONDS",
    help="The pause between pulls, with --watch.",
)
def langfuse(host: str | None, since: datetime | None, project: str, watch: bool, every: int) -> None:
    """Fetch and analyse the traces of a Langfuse project.

    Its keys come from LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY.
    """
    if not host or not host.strip():
        raise Failure("name the Langfuse server with --host or LANGFUSE_BASE_URL")
    if missing := [name for name in _KEYS if not os.environ.get(name, "").strip()]:
        raise Failure(f"set {' and '.join(missing)}")
    public_key, secret_key = (os.environ[name] for name in _KEYS)
    open_store()
    from ingest.sources.langfuse import PullFailed
    from insights.pipeline.pulling import pull_langfuse
    from insights.text.phrases import plural

    start = max(since.replace(tzinfo=since.tzinfo or UTC).timestamp(), 0) if since else None
    has_worked = False
    while True:
        try:
            changed, notes = pull_langfuse(host, public_key, secret_key, project, start)
        except PullFailed as failure:
            # A first failure is likely a wrong host or key, which waiting does not mend.
            if not has_worked:
                raise Failure(str(failure)) from None
            click.echo(f"Will try again: {failure}", err=True)
        else:
            has_worked, start = True, None
            click.echo(f"Pulled {plural(changed, 'new or changed trace')}.")
            for note, count in notes.items():
                click.echo(f"Passed over: {note} ({count:,})")
        if not watch:
            return
        time.sleep(every)
