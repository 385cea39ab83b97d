"""`wheelspin guard`"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from insights.cli.commands.guard_replay import replay
from insights.cli.installing import AGENT, DRY_RUN, REPOSITORY, YES, change, given_or_found, this_program
from insights.cli.options import dollars
from insights.live.guard import hook as live_hook
from insights.live.guard.cold_start import DEFAULT_USD, ON_COLD_START, WARN
from insights.live.guard.protocol import AGENTS, CODEX, NUDGE, ON_TRIP
from insights.live.install import hooks
from insights.live.install.places import hooks_file

TRIP = click.option(
    "--on-trip",
    type=click.Choice(ON_TRIP),
    default=NUDGE,
    show_default=True,
    help="What follows the first nudge if the loop goes on: more nudges, a blocked call, or a stop.",
)
COLD_START = click.option(
    "--on-cold-start",
    type=click.Choice(ON_COLD_START),
    default=WARN,
    show_default=True,
    help="What to do, once, about a prompt to a large context whose cache has expired.",
)
COLD_START_ABOVE = click.option(
    "--cold-start-above",
    type=dollars,
    default=DEFAULT_USD,
    show_default=True,
    metavar="USD",
    help="Say nothing of a cold start that costs no more than this.",
)


@click.group("guard", commands=[replay])
def command() -> None:
    """Stop an agent's loop while it runs, and warn before a cold start."""


@command.command()
@AGENT
@REPOSITORY
@TRIP
@COLD_START
@COLD_START_ABOVE
@YES
@DRY_RUN
def install(
    agents: Sequence[str],
    repository: Path | None,
    on_trip: str,
    on_cold_start: str,
    cold_start_above: float,
    yes: bool,
    dry_run: bool,
) -> None:
    """Add the hook to an agent's settings, after showing the diff."""
    agents, options = given_or_found(agents), _hook_options(on_trip, on_cold_start, cold_start_above)
    add = partial(hooks.add, repository=repository, program=this_program(), options=options)
    if written := change(agents, add, yes, dry_run):
        click.echo("The guard starts with the agent's next session.")
    if hooks_file(CODEX, repository) in written:
        click.echo("Codex skips a new hook until you trust it: run /hooks there.")


@command.command()
@AGENT
@REPOSITORY
@YES
@DRY_RUN
def uninstall(agents: Sequence[str], repository: Path | None, yes: bool, dry_run: bool) -> None:
    """Take the hook out again. Other hooks stay."""
    change(agents or AGENTS, partial(hooks.remove, repository=repository), yes, dry_run)


@command.command()
@click.option("--agent", type=click.Choice(AGENTS), required=True)
@TRIP
@COLD_START
@COLD_START_ABOVE
@click.option("--home", metavar="FOLDER", help="The data folder, if it is not the usual one.")
def hook(agent: str, on_trip: str, on_cold_start: str, cold_start_above: float, home: str | None) -> None:
    """What an agent runs: reads one event from standard input. It always exits with 0."""
    options = _hook_options(on_trip, on_cold_start, cold_start_above)
    live_hook.run(["--agent", agent, *options, "--home", home or ""])


def _hook_options(on_trip: str, on_cold_start: str, cold_start_above: float) -> list[str]:
    """List the hook's options, without a cold start's defaults: Codex distrusts a command that changed."""
    options = ["--on-trip", on_trip]
    if on_cold_start != WARN:
        options += ["--on-cold-start", on_cold_start]
    if cold_start_above != DEFAULT_USD:
        options += ["--cold-start-above", str(cold_start_above).removesuffix(".0")]
    return options
