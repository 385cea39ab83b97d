"""`wheelspin setup`"""

import os
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import click

from insights.cli.group import Failure
from insights.cli.installing import AGENT, DRY_RUN, REPOSITORY, YES, change, given_or_found, this_program
from insights.cli.output import say
from insights.live.guard.protocol import AGENTS, CLAUDE_CODE
from insights.live.install import hooks, server, status_line
from insights.live.install.changes import Changes
from insights.live.install.program import Program


@click.command("setup")
@AGENT
@REPOSITORY
@click.option(
    "--server", "address", metavar="URL", help="Read the team's Wheelspin, and not the local store."
)
@click.option("--undo", is_flag=True, help="Take out what this command added.")
@YES
@DRY_RUN
def command(
    agents: Sequence[str], repository: Path | None, address: str | None, undo: bool, yes: bool, dry_run: bool
) -> None:
    """Add the MCP server, and Claude Code's status line, to agents' settings, after showing the diff."""
    if undo:
        change(agents or AGENTS, partial(_remove, repository=repository), yes, dry_run)
        return
    address = None if address is None else _checked(address)
    agents = given_or_found(agents)
    add = partial(_add, repository=repository, program=this_program(), address=address)
    if change(agents, add, yes, dry_run):
        say("It starts with the agent's next session. To take it back, add --undo to this command.")
        if repository:
            say("The agent must trust the repository. Do not commit this: it holds your own paths.")
    if address and not os.environ.get("WHEELSPIN_TOKEN"):
        say("Set WHEELSPIN_TOKEN, to a token that may read, where you start the agent.")
    if unguarded := ", ".join(agent for agent in agents if not hooks.are_installed(agent, repository)):
        say(f"`wheelspin guard install` adds the guard to {unguarded}, against loops and cold starts.")


def _add(
    changes: Changes, agent: str, repository: Path | None, program: Program, address: str | None
) -> None:
    server.add(changes, agent, repository, program, address)
    if agent == CLAUDE_CODE:
        status_line.add(changes, repository, program)


def _remove(changes: Changes, agent: str, repository: Path | None) -> None:
    server.remove(changes, agent, repository)
    if agent == CLAUDE_CODE:
        status_line.remove(changes, repository)


def _checked(address: str) -> str:
    """Give the address as the MCP server will use it: with no password or query, which could hold a token."""
    from ingest.sources.push.server import PushFailed, Server

    try:
        with closing(Server(address, "", patient=False, on_wait=say)) as team:
            return team.address
    except PushFailed as error:
        raise Failure(str(error)) from None
