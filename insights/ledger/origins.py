"""Name what brought a result in: its tool, MCP server, command and files."""

from collections.abc import Container, Iterator
from functools import lru_cache

from ingest.actions import Act, Action
from ingest.actions.programs import effect_of
from ingest.actions.shapes import shape_of, unwrapped
from ingest.actions.shell import joined_shape
from ingest.actions.syntax import Command, parse
from ingest.actions.vocabulary import WAITS_FOR
from ingest.lazy import lazy
from ingest.trace import Step
from ingest.trace.unknown import GAP
from insights.ledger.segments import Origin, Source
from insights.text.phrases import clip
from insights.text.quoting import impersonal

KEY_CHARACTERS = 200
_ON_FILES = (Action.READ, Action.EDIT)
_WORKING = (Action.READ, Action.SEARCH, Action.EDIT, Action.RUN)
_MOUNTED_HOME = lazy(r"^(?:[A-Za-z]:)?/(?:[^/]*/){1,4}?(?:home|Users)/[^/]+")  # of WSL, or another volume
_MOST_FILES = 8  # past that, a result is about none of them in particular


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """Make a name fit for the whole team to see: short, printable, and with no home folder."""
    name = clip(_MOUNTED_HOME.sub("~", impersonal(name)), KEY_CHARACTERS)
    return name if name.isprintable() else "".join(each if each.isprintable() else "�" for each in name)


def origin_of(step: Step, act: Act) -> Origin:
    names_files = act.action in _ON_FILES and len(act.paths) <= _MOST_FILES
    files = tuple(key_of(path) for path in act.paths if GAP not in path) if names_files else ()
    server = step.server or _server_in(step.tool) or _server_in(act.shape)
    return Origin(Source.RESULT, key_of(step.tool), key_of(server), key_of(_command(step, act)), files)


def _server_in(tool: str) -> str:
    return tool.split("__")[1] if tool.startswith("mcp__") else ""


def _command(step: Step, act: Act) -> str:
    """Name a step's command. A poll brings in the output of the command that it waits for."""
    if isinstance(step.arguments, dict) and isinstance(awaited := step.arguments.get(WAITS_FOR), str):
        return awaited
    if not act.command or act.action is Action.RUN:
        return act.command and act.shape
    heads = [command for command in parse(act.command) if not command.piped]
    return joined_shape(sorted(programs_in(heads, _WORKING))) or act.shape


def programs_in(commands: list[Command], actions: Container[Action | None]) -> Iterator[str]:
    """Name those of these commands that do one of these things, where an act says only "read" or "search"."""
    for command in commands:
        if command.words and effect_of([command]).action in actions:
            yield shape_of(unwrapped(command.words))[0]
