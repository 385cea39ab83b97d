"""What a shell command does, taken as a whole."""

import re
from functools import lru_cache

from ingest.actions.act import Act, Action
from ingest.actions.naming import fingerprint, locate, one_line
from ingest.actions.narrowing import Lines, without_limits
from ingest.actions.powershell import is_powershell, parse_powershell
from ingest.actions.programs import Effect, effect_of
from ingest.actions.shapes import program
from ingest.actions.syntax import CACHED_LENGTH, PARSED_LENGTH, SCANNED_LENGTH, Command, parse

# A command that does several things is the first of these that it does.
PRECEDENCE = (Action.RUN, Action.EDIT, Action.SEARCH, Action.READ, Action.WAIT)
# A shape that names more commands than this would seldom be seen twice.
SHAPE_PARTS = 4

_SHELLS = frozenset(["bash", "sh", "zsh", "dash", "fish", "pwsh", "powershell", "cmd"])
_RUNS_TEXT = re.compile(r"-[a-z]{0,3}c|-Command|/[cC]")
_SETTINGS = frozenset(["export", "unset", "source", "."])


def describe_shell(text: str, cwd: str | None, folder: str = "") -> Act:
    """Say what a shell command did. `folder` is where the tool was told to run it."""
    return (_cached if len(text) <= CACHED_LENGTH else _describe)(text.strip(), cwd, folder)


def uncut(text: str) -> str:
    """A command without a leading `cd`, its limits and its trailing filters."""
    pipelines = _pipelines(_commands(text))
    if len(pipelines) > 1 and _moves_to(pipelines[0][0]):
        return without_limits(text, pipelines[1:], pipelines[1][0].start)
    return without_limits(text, pipelines, 0)


def folder_after(text: str, cwd: str | None, folder: str) -> str:
    """Say where a command that began in `folder` leaves its shell. A `cd` in brackets does not last."""
    if "cd " not in text:
        return folder
    before, depth, position = folder, 0, 0
    for command in _commands(text):
        depth += text.count("(", position, command.start) - text.count(")", position, command.start)
        position = command.end
        if (moved := _moves_to(command)) and depth <= 0 and len(folder) < CACHED_LENGTH:
            if cwd and cwd[1:2] == ":":  # Git Bash writes `D:/` as `/d/`
                moved = re.sub(r"^/([a-z])/", r"\1:/", moved)
            before, folder = folder, before if moved == "-" else locate(moved, cwd, folder)
    return folder


def read_base(paths: tuple[str, ...], lines: Lines) -> str:
    """Hash a read by its file and first line, so that reads from there are variants of one fetch."""
    return fingerprint("read", paths, lines[0])


def joined_shape(shapes: list[str]) -> str:
    return " && ".join(list(dict.fromkeys(shapes))[:SHAPE_PARTS])


def runs_text(words: list[str]) -> bool:
    """Whether this is a shell that is given its commands as the last word."""
    if len(words) < 3 or program(words[0]) not in _SHELLS:
        return False
    return words[1].startswith(("-", "/")) and bool(_RUNS_TEXT.fullmatch(words[-2]))


def _commands(text: str) -> list[Command]:
    # A here-document may hold PowerShell without being it.
    if "<<" in text or not is_powershell(text[:PARSED_LENGTH]):
        return parse(text)
    return parse_powershell(text[:SCANNED_LENGTH])


def _unwrap(text: str) -> tuple[str, list[Command]]:
    commands = _commands(text)
    for _ in range(2):  # the agent's own wrapper, and one that the model wrote inside it
        words = commands[0].words if len(commands) == 1 and not commands[0].writes else []
        if not runs_text(words):
            break
        # A here-document was cut out of the quoted word, so that is taken as written.
        text = text.partition(words[-2])[2].strip()[1:-1] if commands[0].document else words[-1].strip()
        commands = _commands(text)
    return text, commands


def _pipelines(commands: list[Command]) -> list[list[Command]]:
    pipelines: list[list[Command]] = []
    for command in commands:
        if command.piped and pipelines:
            pipelines[-1].append(command)
        else:
            pipelines.append([command])
    return pipelines


def _moves_to(command: Command) -> str | None:
    return command.words[-1] if len(command.words) > 1 and command.words[0] == "cd" else None


def _describe(text: str, cwd: str | None, folder: str) -> Act:
    text, commands = _unwrap(text)
    pipelines = _pipelines(commands)
    folder, start = locate(folder or ".", cwd), 0
    placed = ((folder, text),)
    if len(pipelines) > 1 and commands[0].start == 0 and (moved := _moves_to(commands[0])):
        following = pipelines[1][0].start
        if text[commands[0].end : following].strip() in ("&&", ";", ""):
            folder, start, pipelines = locate(moved, cwd, folder), following, pipelines[1:]

    parts, doing, here = [], [], folder
    read: list[str] = []
    changed: list[str] = []
    for pipeline in pipelines:
        if (moved := _moves_to(pipeline[0])) and len(here) < CACHED_LENGTH:
            here = locate(moved, cwd, here)
        part = effect_of(pipeline)
        parts.append(part)
        if part.action:
            doing.append(part)
        for path in part.paths:
            (changed if part.changes else read).append(locate(path, cwd, here))

    action = min([part.action for part in parts if part.action] or [Action.RUN], key=PRECEDENCE.index)
    edits = any(part.changes for part in doing)
    files = tuple(dict.fromkeys(changed if edits else read))
    only: Effect | None = doing[0] if len(doing) == 1 else None
    lines = only.lines if only and action is Action.READ and len(files) == 1 else None
    names_files = action in (Action.READ, Action.EDIT) and files
    shape = joined_shape([part.shape for part in doing if part.action is action])
    return Act(
        action,
        target=one_line(", ".join(files) if names_files else text[start:]),
        shape=shape or (parts[-1].shape if parts else "") or "shell",
        signature=fingerprint(folder, text[start:]),
        command=text,
        placed=placed,
        parts=tuple(part.shape for part in doing),
        changes=edits or (not doing and any(part.shape in _SETTINGS for part in parts)),
        paths=files,
        lines=lines,
        base=read_base(files, lines)
        if lines
        else fingerprint(folder, without_limits(text, pipelines, start)),
        pause=sum(part.pause for part in doing),
    )


_cached = lru_cache(maxsize=4096)(_describe)
