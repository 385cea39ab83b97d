"""Plain output for the commands. Text from traces drives no terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterable

import click

from insights.text.escaping import on_one_line, printable

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def say(text: str, *, fg: str | None = None, bold: bool | None = None, err: bool = False) -> None:
    click.secho(printable(text), fg=fg, bold=bold, err=err)


def say_wrapped(text: str, start: str = "", bold: bool | None = None) -> None:
    """Write a text on one line or, where it is too long for the terminal, wrapped beside its start."""
    room = shutil.get_terminal_size().columns - len(start) if sys.stdout.isatty() else 0
    lines = textwrap.wrap(on_one_line(text), room) if room > 0 else [on_one_line(text)]
    say(start + f"\n{' ' * len(start)}".join(lines), bold=bold)


def say_diff(lines: Iterable[str]) -> None:
    """Print a diff, redacted: the lines that go, or stand around a change, may hold a secret."""
    from ingest.redact import redact_text

    if diff := redact_text("\n".join(lines)):
        for line in diff.split("\n"):
            say(line, fg=_COLOURS.get(line[:1]))
        say("")


def say_json(value: object) -> None:
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(value)))
