"""`wheelspin serve`"""

import webbrowser

import click

from insights.site.startup import open_store


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs accounts.")
@click.option("--port", default=8765, show_default=True, type=click.IntRange(0, 65535))
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def command(host: str, port: int, no_browser: bool) -> None:
    """Serve the pages and the API, with a worker and folder sync."""
    open_store()
    from insights.site import server

    def on_ready(address: str) -> None:
        click.echo(f"Wheelspin is at {address} (Ctrl-C stops it)")
        if not no_browser:
            webbrowser.open(address)

    server.serve(host, port, on_ready)
