"""`wheelspin mcp`"""

import os
import signal
from typing import TYPE_CHECKING

import click

from ingest.jobs.signals import die_on_signals
from insights.cli.group import Failure

if TYPE_CHECKING:
    from insights.mcp.api import Api


@click.command("mcp")
@click.option(
    "--server", "address", metavar="URL", help="Read the team's Wheelspin, and not the local store."
)
@click.option("--home", metavar="FOLDER", help="The data folder, in place of WHEELSPIN_HOME.")
def command(address: str | None, home: str | None) -> None:
    """Answer an agent's questions, as an MCP server on standard input and output. It changes nothing.

    The token for --server is read from WHEELSPIN_TOKEN.
    """
    from insights.mcp import local
    from insights.mcp.server import serve

    if home:
        os.environ["WHEELSPIN_HOME"] = home
    api = local.API if address is None else _team_api(address)
    # There is nothing to clean up, and an orderly end would wait for the next line of input.
    die_on_signals()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    serve(api)


def _team_api(address: str) -> "Api":
    from ingest.sources.push.server import PushFailed
    from insights.mcp import team

    try:
        return team.api_at(address, os.environ.get("WHEELSPIN_TOKEN", "").strip())
    except PushFailed as error:
        raise Failure(str(error)) from None
