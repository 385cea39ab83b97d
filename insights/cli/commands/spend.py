"""`wheelspin spend`"""

from typing import TYPE_CHECKING

import click

from insights.cli.group import Failure
from insights.cli.options import JSON, filter_options
from insights.cli.output import say, say_json
from insights.text.days import left_out_notes, period_in_words

if TYPE_CHECKING:
    from insights.queries.filters import Filter

# As `queries.spend.Key`, which cannot be imported before the store is open.
KEYS = (
    *("source", "payment", "tool", "command", "file", "mcp-server", "skill", "subagent", "model", "branch"),
    *("pull-request", "project", "agent", "person", "day"),
)


@click.command("spend")
@click.option(
    "--by",
    type=click.Choice(KEYS, case_sensitive=False),
    default="source",
    metavar="KEY",
    help=f"Split by {', '.join(KEYS[:-1])} or {KEYS[-1]}. The default is source.",
)
@JSON
@click.option("--format", type=click.Choice(["csv"]), help="Print every row as a file.")
@filter_options("since", "until", "project", "agent")
def command(chosen: "Filter", by: str, as_json: bool, format: str | None) -> None:
    """Show where the money went. With no period, it covers all time."""
    if as_json and format:
        raise Failure("give --json or --format, and not both")
    from insights.accounts.access import LOCAL
    from insights.cli import terminal
    from insights.cli.bars import show_spend
    from insights.queries.figures import spend_and_gaps
    from insights.queries.prices import prices_used
    from insights.queries.spend import Key, spend
    from insights.reports.spend_figures import as_csv

    terminal.settle()
    split = spend(Key(by), chosen, LOCAL)
    if as_json:
        say_json(split)
        return
    for note in left_out_notes(split.get("undated_runs", 0)):
        say(note, err=bool(format))
    if format:
        click.echo(as_csv(split).encode(), nl=False)
    else:
        scope = filter(None, [period_in_words(chosen.since, chosen.until), chosen.project, chosen.agent])
        show_spend(split, spend_and_gaps(chosen, LOCAL)[1], prices_used(chosen, LOCAL), ", ".join(scope))
