"""The commands, each loaded only when it is asked for, and how they end."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module

import click

from ingest.jobs.collector import collect_seldom
from ingest.jobs.signals import Stopped, stop_on_signals

# Each is the function `command` of a module in `insights.cli.commands`.
COMMANDS = {
    "serve": "serve",
    "import": "import_",
    "scan": "scan",
    "report": "report",
    "spend": "spend",
    "what-if": "what_if",
    "plan": "plan",
    "fix": "fix",
    "digest": "digest",
    "advise": "advise",
    "pull": "pull",
    "push": "push",
    "guard": "guard",
    "mcp": "mcp",
    "statusline": "statusline",
    "setup": "setup",
    "prices": "prices",
    "worker": "worker",
    "user": "user",
    "token": "token",
    "notify": "notify",
    "delete": "delete",
    "backup": "backup",
    "restore": "restore",
}
INTERRUPTED = 130


class Failure(click.ClickException):
    """Ends a command with one line and exit status 2."""

    exit_code = 2


class _Lazy(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"insights.cli.commands.{COMMANDS[cmd_name]}").command
        return command


@click.group(cls=_Lazy, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="wheelspin")
def wheelspin() -> None:
    """Find what your AI agents keep wasting money on."""


def run() -> None:
    collect_seldom()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads spin, on cores that we use
    stop_on_signals()
    atexit.register(gc.freeze)
    from django.core.exceptions import ImproperlyConfigured
    from django.db import Error as DatabaseError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        sys.exit(wheelspin.main(prog_name="wheelspin", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort as abort:
        sys.exit(abort.__cause__.exit_status if isinstance(abort.__cause__, Stopped) else INTERRUPTED)
    except click.ClickException as error:
        problem = error.format_message()
    except DatabaseError as error:
        problem = f"the database failed: {error}"
    except (ImproperlyConfigured, OSError) as error:
        problem = str(error)
    click.echo(f"Error: {' '.join(problem.split())}", err=True)
    sys.exit(Failure.exit_code)
