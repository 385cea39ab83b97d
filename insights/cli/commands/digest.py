"""`wheelspin digest`"""

from datetime import datetime
from typing import TYPE_CHECKING

import click

from insights.cli.group import Failure
from insights.cli.options import PROJECT, SINCE
from insights.upkeep.startup import open_store

if TYPE_CHECKING:
    from insights.fixes.brief import Brief


@click.command("digest")
@SINCE
@PROJECT
def command(since: datetime | None, project: str | None) -> None:
    """Print the open insights in Markdown, for an agent to act on."""
    digest = gather(since, project)
    from insights.fixes.brief import as_markdown

    click.echo(as_markdown(digest), nl=False)


def gather(since: datetime | None, project: str | None) -> "Brief":
    open_store()
    from insights import pipeline
    from insights.fixes.brief import brief_of
    from insights.queries.filters import Filter

    if project and not Filter(project=project).runs().exists():
        raise Failure(f"there is no project named {project!r}")
    pipeline.settle()
    return brief_of(Filter(since.date() if since else None, project=project))
