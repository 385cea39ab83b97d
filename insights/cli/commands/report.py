"""`wheelspin report`"""

from typing import TYPE_CHECKING

import click

from insights.cli.group import Failure
from insights.cli.options import JSON, filter_options
from insights.cli.output import say_json

if TYPE_CHECKING:
    from insights.queries.filters import Filter


@click.command("report")
@JSON
@click.option("--format", type=click.Choice(["md", "csv", "html"]), help="Print the team's report as a file.")
@filter_options("since", "until", "project", "agent")
def command(chosen: "Filter", as_json: bool, format: str | None) -> None:
    """Report on the store. With no period, it covers all time."""
    if as_json and format:
        raise Failure("give --json or --format, and not both")
    from insights.accounts.access import LOCAL
    from insights.cli import terminal
    from insights.queries.report import build

    terminal.settle()
    if format:
        from insights.reports.formats import render

        click.echo(render(format, chosen, LOCAL).encode(), nl=False)
    elif as_json:
        say_json(build(chosen, LOCAL))
    else:
        from insights.queries.change.explanation import explain
        from insights.queries.prices import prices_used

        terminal.show_report(build(chosen, LOCAL), prices_used(chosen, LOCAL), explain(chosen, LOCAL))
