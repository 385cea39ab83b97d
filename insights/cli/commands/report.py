"""`wheelspin report`"""

from datetime import datetime
from typing import TYPE_CHECKING

import click

from insights.cli.group import Failure
from insights.cli.options import DAY, JSON, PROJECT, SINCE
from insights.cli.output import say_json
from insights.upkeep.startup import open_store

if TYPE_CHECKING:
    from insights.queries.report import Report


@click.command("report")
@JSON
@click.option("--format", type=click.Choice(["md", "csv", "html"]), help="Print the team's report as a file.")
@SINCE
@click.option("--until", type=DAY, metavar="YYYY-MM-DD", help="The last day to cover.")
@PROJECT
@click.option("--agent", help="Cover only this agent, such as claude-code.")
def command(
    as_json: bool,
    format: str | None,
    since: datetime | None,
    until: datetime | None,
    project: str | None,
    agent: str | None,
) -> None:
    """Report on the store. With no period, it covers all time."""
    if since and until and since.date() > until.date():
        raise Failure("--since is after --until")
    if as_json and format:
        raise Failure("give --json or --format, and not both")
    open_store()
    from ingest.models import Project, Run
    from insights import pipeline
    from insights.queries.filters import Filter
    from insights.queries.report import build

    if project and not Project.objects.filter(name__iexact=project).exists():
        raise Failure(f"there is no project named {project!r}")
    if agent and not Run.objects.filter(agent=agent).exists():
        raise Failure(f"there are no runs of an agent named {agent!r}")
    pipeline.settle()
    chosen = Filter(since.date() if since else None, until.date() if until else None, project, agent)
    if format:
        from insights.reports.formats import render

        click.echo(render(format, chosen, None).encode(), nl=False)
    else:
        show(build(chosen), as_json)


def show(report: "Report", as_json: bool) -> None:
    if as_json:
        say_json(report)
    else:
        from insights.cli import terminal

        terminal.show_report(report)
