"""`wheelspin statusline`. The program starts it without click, so this mostly serves its help."""

import click

from insights.live.statusline import command as statusline


@click.command("statusline")
@click.option("--home", metavar="FOLDER", help="The data folder, if it is not the usual one.")
def command(home: str | None) -> None:
    """Print Claude Code's status line: cost, context and cache.

    It reads Claude Code's status from standard input, and always exits with 0. `wheelspin setup` installs it.
    """
    statusline.run(["--home", home or ""])
