"""`wheelspin digest`"""

from datetime import datetime
from typing import TYPE_CHECKING

import click

from insights.site.cli import Failure
from insights.site.options import PROJECT, SINCE
from insights.site.startup import open_store

if TYPE_CHECKING:
    from insights.fixes.digest import Digest


@click.command("digest")
@SINCE
@PROJECT
def command(since: datetime | None, project: str | None) -> None:
    """Print the open insights in Markdown, for an agent to act on."""
    digest = gather(since, project)
    from insights.fixes.digest import as_markdown

    click.echo(as_markdown(digest), nl=False)


def gather(since: datetime | None, project: str | None) -> "Digest":
    open_store()
    from insights import analysis
    from insights.fixes.digest import digest_of
    from insights.reporting.filters import Filter

    if project and not Filter(project=project).runs().exists():
        raise Failure(f"there is no project named {project!r}")
    analysis.settle()
    return digest_of(Filter(since.date() if since else None, project=project))
