"""`wheelspin what-if`"""

from typing import TYPE_CHECKING

import click

from insights.cli.group import Failure
from insights.cli.options import JSON, filter_options
from insights.cli.output import say, say_json

if TYPE_CHECKING:
    from insights.queries.filters import Filter


@click.command("what-if")
@click.option("--compact-at", metavar="TOKENS", help="Compact a context that grows past this size.")
@click.option("--cache-ttl", metavar="5m|1h", help="Use the prompt cache of this lifetime.")
@click.option("--trim-prefix", metavar="TOKENS", help="Send this much less of instructions and tools.")
@click.option("--output-limit", metavar="TOKENS", help="Cut each tool's result to this size.")
@click.option("--model", metavar="NAME", help="Price main conversations as this model.")
@click.option("--subagent-model", metavar="NAME", help="Price subagents as this model.")
@JSON
@filter_options("since", "until", "project", "agent")
def command(chosen: "Filter", as_json: bool, **typed: str | None) -> None:
    """Replay stored runs with other settings, and show what that would have saved."""
    from insights.accounts.access import LOCAL
    from insights.cli import terminal
    from insights.cli.savings import show_what_if
    from insights.queries.undated import count_left_out
    from insights.queries.what_if import ChangesForm, what_if
    from insights.text.days import left_out_notes

    form = ChangesForm(typed)
    if not form.is_bound:
        raise Failure("give at least one change to replay, such as --compact-at 150k")
    if not form.is_valid():
        raise Failure(
            " ".join(f"--{name.replace('_', '-')}: {whys[0]}" for name, whys in form.errors.items())
        )
    terminal.settle()
    answer = what_if(form.changes(), chosen, LOCAL)
    if as_json:
        say_json(answer)
        return
    show_what_if(answer, chosen)
    if not answer["spend_usd"]:  # so it showed no assumptions, among which this is
        for note in left_out_notes(count_left_out(chosen, LOCAL)):
            say(note)
