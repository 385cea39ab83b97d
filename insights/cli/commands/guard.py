"""`wheelspin guard`"""

import difflib
import os
import shutil
import sys
import sysconfig
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from insights.cli.commands.guard_replay import replay
from insights.cli.group import Failure
from insights.disk.home import data_folder
from insights.live.guard import hook as live_hook
from insights.live.guard.install import hook_command, plan, settings_path
from insights.live.guard.protocol import AGENTS, CODEX, NUDGE, ON_TRIP

AGENT = click.option(
    "--agent",
    "agents",
    type=click.Choice(AGENTS),
    multiple=True,
    help="Repeat it for several. By default, each agent that has a folder in your home.",
)
REPOSITORY = click.option(
    "--dir",
    "repository",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Change this repository's settings instead of your own.",
)
YES = click.option("--yes", "-y", is_flag=True, help="Do not ask. Without a terminal, nothing is asked.")
DRY_RUN = click.option("--dry-run", is_flag=True, help="Show the diff, and change nothing.")
TRIP = click.option(
    "--on-trip",
    type=click.Choice(ON_TRIP),
    default=NUDGE,
    show_default=True,
    help="What follows the first nudge if the loop goes on: more nudges, a blocked call, or a stop.",
)


@click.group("guard", commands=[replay])
def command() -> None:
    """Stop an agent's loop while it runs."""


@command.command()
@AGENT
@REPOSITORY
@TRIP
@YES
@DRY_RUN
def install(agents: Sequence[str], repository: Path | None, on_trip: str, yes: bool, dry_run: bool) -> None:
    """Add the hook to an agent's settings, after showing the diff."""
    agents = agents or [agent for agent in AGENTS if settings_path(agent, None).parent.is_dir()]
    if not agents:
        raise Failure(f"no agent was found in your home folder: give --agent ({', '.join(AGENTS)})")
    folders = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    if not (program := shutil.which("wheelspin", path=folders)):
        raise Failure("the `wheelspin` command is not on the path, so an agent could not run it")
    program = str(Path(program).absolute())
    changed = _change(
        agents, repository, lambda agent: hook_command(program, agent, on_trip, data_folder()), yes, dry_run
    )
    if changed:
        click.echo("The guard starts with the agent's next session.")
    if CODEX in changed:
        click.echo("Codex skips a new hook until you trust it: run /hooks there.")


@command.command()
@AGENT
@REPOSITORY
@YES
@DRY_RUN
def uninstall(agents: Sequence[str], repository: Path | None, yes: bool, dry_run: bool) -> None:
    """Take the hook out again. Other hooks stay."""
    _change(agents or AGENTS, repository, lambda _: None, yes, dry_run)


@command.command()
@click.option("--agent", type=click.Choice(AGENTS), required=True)
@TRIP
@click.option("--home", metavar="FOLDER", help="The data folder, if it is not the usual one.")
def hook(agent: str, on_trip: str, home: str | None) -> None:
    """What an agent runs: reads one event from standard input. It always exits with 0."""
    live_hook.run(["--agent", agent, "--on-trip", on_trip, "--home", home or ""])


def _change(
    agents: Sequence[str],
    repository: Path | None,
    command_for: Callable[[str], str | None],
    yes: bool,
    dry_run: bool,
) -> list[str]:
    """Change these agents' settings, and list those written. If one file is not understood, none is."""
    changes = {}
    for agent in agents:
        path = settings_path(agent, repository)
        try:
            change = plan(agent, path, command_for(agent))
        except (ValueError, RecursionError) as error:
            raise Failure(f"{path} was left alone, as it is not settings in plain JSON: {error}") from None
        if change.after != change.before:
            changes[agent] = change
            lines = change.before.splitlines(), change.after.splitlines()
            click.echo("\n".join(difflib.unified_diff(*lines, str(path), str(path), lineterm="")))
    if not changes:
        click.echo("Nothing to change.")
    if dry_run or not changes or not (yes or not sys.stdin.isatty() or click.confirm("Write this?")):
        return []
    for change in changes.values():
        change.write()
        click.echo(f"Wrote {change.path}")
    return list(changes)
