"""The arguments and options that several commands take."""

import math
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from insights.cli.group import Failure
from insights.text.days import DAY_FORMATS
from insights.upkeep.startup import open_store

if TYPE_CHECKING:
    from insights.queries.filters import Filter

Command = Callable[..., Any]

# A file that cannot be read is accounted for with the rest, and does not stop the command.
TRACES = click.Path(exists=True, readable=False, path_type=Path)

PATHS = click.argument("paths", nargs=-1, required=True, type=TRACES)
JSON = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON, and nothing else.")
FOLDER = click.option(
    "--dir",
    "folder",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    metavar="REPO",
    help="The repository. By default, the one that you are in.",
)
MARK_FIXED = click.option(
    "--mark-fixed", is_flag=True, help="With --write: mark as fixed, which starts the proof."
)
FORCE = click.option(
    "--force", is_flag=True, help="Discard edits made to a fix by hand, and replace a chosen value."
)
SERVER = click.option(
    "--server", "address", metavar="URL", help="Use your team's Wheelspin, with the token in WHEELSPIN_TOKEN."
)

_FILTER_OPTIONS = {
    "since": click.option("--since", metavar="YYYY-MM-DD", help="The first day to cover."),
    "until": click.option("--until", metavar="YYYY-MM-DD", help="The last day to cover."),
    "project": click.option("--project", help="Cover only this project."),
    "agent": click.option("--agent", help="Cover only this agent, such as claude-code."),
}


def dollars(typed: str) -> float:
    """Read an option's amount of money."""
    if not 0 <= (amount := float(typed)) < math.inf:
        raise ValueError(f"{typed} is not an amount of 0 or more")
    return amount


def repository_at(folder: Path | None) -> Path:
    """Give this folder, or else the checkout that we are in. A home folder that is kept in git is none."""
    start = Path.cwd()
    folders = (each for each in (start, *start.parents) if each != Path.home())
    return folder or next((each for each in folders if (each / ".git").exists()), start).resolve()


def filter_options(*fields: str) -> Callable[[Command], Command]:
    """Give a command these options of the filter. It is called with the store open, and with `chosen`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def filtered(**arguments: Any) -> Any:
            typed = {name: arguments.pop(name) for name in fields}
            return command(chosen=read_filter(typed), **arguments)

        decorated: Command = filtered
        for name in reversed(fields):
            decorated = _FILTER_OPTIONS[name](decorated)
        return decorated

    return decorate


def read_filter(typed: dict[str, str | None]) -> "Filter":
    open_store()
    from insights.accounts.access import LOCAL
    from insights.queries.form import Refusal, StrictFilterForm

    formats = ", ".join(map(repr, DAY_FORMATS)).replace("%", "%%")
    no_such = "there is no %(name)s named %(typed)r"
    words = {
        Refusal.NOT_A_DAY: f"Invalid value for '--%(name)s': %(typed)r does not match the formats {formats}.",
        Refusal.BACKWARDS: "--since is after --until",
        Refusal.NO_AGENT: "there are no runs of an agent named %(typed)r",
        **dict.fromkeys((Refusal.NO_PROJECT, Refusal.TOO_LONG, Refusal.UNSTORABLE), no_such),
    }
    form = StrictFilterForm(typed, list(typed), LOCAL)
    if problems := form.problems(words):
        raise Failure("; ".join(problems.values()))
    return form.chosen()
