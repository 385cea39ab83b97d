"""`wheelspin serve`"""

import os
import threading
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import click

from insights.cli.group import Failure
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
@click.option("--no-watch", is_flag=True, help="Follow no folder.")
@click.option("--demo", is_flag=True, help="Show a made-up team's history, in a throwaway store.")
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def command(
    host: str, port: int, watch: Sequence[Path], no_watch: bool, demo: bool, no_browser: bool
) -> None:
    """Serve the pages and the API, with a worker and folder sync.

    It follows the agents' usual folders, unless others can reach it: off loopback, or with WHEELSPIN_URL or
    WHEELSPIN_ALLOWED_HOSTS set, it follows only what --watch names.
    """
    if watch and no_watch:
        raise Failure("give --watch or --no-watch, not both")
    with _demo_store() if demo else nullcontext():
        open_store()
        from insights.cli import server, watching

        folders = watching.choose(watch, host, usual=not (no_watch or demo))

        def on_ready(address: str) -> None:
            click.echo(f"Wheelspin is at {address} (Ctrl-C stops it)")
            if not no_browser:  # one that runs in the terminal returns only when it is closed
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            if folders or not demo:
                watching.announce(folders, named=bool(watch))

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
