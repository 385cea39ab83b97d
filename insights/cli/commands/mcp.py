"""`wheelspin mcp`"""

import os
import signal

import click

from ingest.jobs.signals import die_on_signals
from insights.cli.group import Failure


@click.command("mcp")
@click.option(
    "--server", "address", metavar="URL", help="Read the team's Wheelspin, and not the local store."
)
@click.option("--home", metavar="FOLDER", help="The data folder, in place of WHEELSPIN_HOME.")
def command(address: str | None, home: str | None) -> None:
    """Answer an agent's questions, as an MCP server on standard input and output. It changes nothing.

    The token for --server is read from WHEELSPIN_TOKEN.
    """
    from ingest.sources.push.server import PushFailed
    from insights.mcp import local, team
    from insights.mcp.server import serve

    # There is nothing to clean up, and an orderly end would wait for the next line of input.
    die_on_signals()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if home:
        os.environ["WHEELSPIN_HOME"] = home
    if address is None:
        serve(local.API)
        return
    try:
        with team.api_at(address, os.environ.get("WHEELSPIN_TOKEN", "").strip()) as api:
            serve(api)
    except PushFailed as error:
        raise Failure(str(error)) from None
