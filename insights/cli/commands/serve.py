"""`wheelspin serve`"""

import os
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import click

from insights.upkeep.startup import open_store, throwaway_store

# Any other setting could lead the demo to the user's own store, queue or inbox.
_DEMO_KEEPS = ("WHEELSPIN_TIME_ZONE", "WHEELSPIN_LOG_LEVEL")


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs accounts.")
@click.option("--port", default=8765, show_default=True, type=click.IntRange(0, 65535))
@click.option(
    "--watch",
    multiple=True,
    type=click.Path(readable=False, path_type=Path),
    help="Follow this folder or file, and not the agents' usual folders. Can be repeated.",
)
@click.option("--demo", is_flag=True, help="Show a made-up team's history, in a throwaway store.")
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def command(host: str, port: int, watch: Sequence[Path], demo: bool, no_browser: bool) -> None:
    """Serve the pages and the API, with a worker and folder sync."""
    from ingest.sources.folders import Folder, usual_folders

    named = dict.fromkeys(path.expanduser().resolve() for path in watch)
    folders = [Folder(path) for path in named] if watch or demo else usual_folders()

    def on_ready(address: str) -> None:
        click.echo(f"Wheelspin is at {address} (Ctrl-C stops it)")
        found = [folder.root for folder in folders if os.path.lexists(folder.root)]
        for root in named or found:
            click.echo(f"Following {root}{'' if root in found else ', once it exists'}")
        if folders and not named and not found:
            click.echo(
                "No agent has logs here yet. Upload some on the page, or try `wheelspin serve --demo`."
            )
        if not no_browser:
            webbrowser.open(address)

    with _demo_store() if demo else nullcontext():
        open_store()
        from insights.cli import server

        server.serve(host, port, on_ready, folders)


@contextmanager
def _demo_store() -> Iterator[None]:
    for name in [name for name in os.environ if name.startswith("WHEELSPIN_")]:
        if name not in _DEMO_KEEPS:
            del os.environ[name]
    with throwaway_store() as home:
        from insights.cli import terminal
        from insights.demo.store import fill

        click.echo("Making up eight weeks of a small team's runs…")
        with terminal.progress() as report:
            fill(home / "logs", report)
        yield
