"""`wheelspin digest`"""

from typing import TYPE_CHECKING

import click

from insights.cli.group import Failure
from insights.cli.options import filter_options
from insights.cli.output import say

if TYPE_CHECKING:
    from insights.fixes.brief import Brief
    from insights.queries.filters import Filter


@click.command("digest")
@filter_options("since", "project")
def command(chosen: "Filter") -> None:
    """Print the open insights in Markdown, for an agent to act on."""
    from insights.fixes.brief import as_markdown

    click.echo(as_markdown(gather(chosen)), nl=False)


def gather(chosen: "Filter") -> "Brief":
    """Finish any analysis that is due, and make the brief."""
    from insights.accounts.access import LOCAL
    from insights.cli import terminal
    from insights.fixes.brief import brief_of
    from insights.queries.runs import any_runs
    from insights.queries.undated import count_left_out
    from insights.text.days import left_out_notes

    if chosen.project and not any_runs(chosen.all_time(), LOCAL):
        raise Failure(f"there is no project named {chosen.project!r}")
    terminal.settle()
    for note in left_out_notes(count_left_out(chosen, LOCAL)):
        say(note, err=True)
    return brief_of(chosen, LOCAL)
