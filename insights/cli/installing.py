"""What `setup` and `guard install` share: their options, and showing, asking and writing."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from insights.cli.group import Failure
from insights.cli.output import say, say_diff
from insights.disk.home import data_path
from insights.live.guard.protocol import AGENTS
from insights.live.install.changes import Changes, Refused
from insights.live.install.places import File, agents_found
from insights.live.install.program import Program

_TRIES = 5  # to write a file that a running agent keeps changing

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


def given_or_found(agents: Sequence[str]) -> list[str]:
    if chosen := list(dict.fromkeys(agents)) or agents_found():
        return chosen
    raise Failure(f"no agent was found in your home folder: give --agent ({', '.join(AGENTS)})")


def this_program() -> Program:
    folders = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    if not (path := shutil.which("wheelspin", path=folders)):
        raise Failure("the `wheelspin` command is not on the path, so an agent could not run it")
    return Program(str(Path(path).absolute()), str(data_path()), windows=os.name == "nt")


def change(
    agents: Sequence[str], edit: Callable[[Changes, str], None], yes: bool, dry_run: bool
) -> list[File]:
    """Show this edit to each agent's settings, ask, and list the files that were written."""
    changes = _planned(agents, edit)
    say_diff(changes.diff())
    for note in changes.notes:
        say(note, fg="yellow")
    if not changes.files():
        say("Nothing to change.")
        return []
    if dry_run or not (yes or not sys.stdin.isatty() or click.confirm("Write this?")):
        return []
    told = changes.notes
    for _ in range(_TRIES):
        if changes.write():
            for note in changes.notes:
                if note not in told:
                    say(note, fg="yellow")
            for file in changes.files():
                say(f"{'Wrote' if file.path.exists() else 'Removed'} {file.path}")
            return changes.files()
        changes = _planned(agents, edit)  # on top of what has changed since the diff was shown
    raise Failure("nothing was written, as the settings keep changing: close the agent, and try again")


def _planned(agents: Sequence[str], edit: Callable[[Changes, str], None]) -> Changes:
    changes = Changes()
    try:
        for agent in agents:
            edit(changes, agent)
    except Refused as refusal:
        raise Failure(str(refusal)) from None
    return changes
