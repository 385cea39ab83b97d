"""Plain output for the commands. Text from traces drives no terminal."""

import click

from insights.text.escaping import printable


def say(text: str, *, fg: str | None = None, bold: bool | None = None, err: bool = False) -> None:
    click.secho(printable(text), fg=fg, bold=bold, err=err)


def say_json(value: object) -> None:
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(value)))
