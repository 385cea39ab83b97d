"""What one pipeline of a shell command does."""

import re

from msgspec import Struct

from ingest.actions.act import Action
from ingest.actions.changes import (
    changes_things,
    code_paths,
    code_writes,
    is_device,
    is_scratch,
    patched_paths,
)
from ingest.actions.narrowing import GREPS, WHOLE, Lines, lines_through, selected_lines
from ingest.actions.shapes import names, program, shape_of, unwrapped
from ingest.actions.syntax import Command


class Effect(Struct):
    """What one command does. `action` is None for what only sets the scene, such as `cd` or `echo`."""

    action: Action | None
    shape: str = ""
    paths: list[str] = []
    changes: bool = False
    lines: Lines | None = None
    pause: float = 0


_SCENERY = names(
    "cd pushd popd echo printf true false : set export unset source . exit [ test pwd local read"
)
_READERS = WHOLE | names("head tail sed awk jq xxd od hexdump strings")
_SEARCHERS = GREPS | names("find fd ls tree wc stat file du which command type locate dir")
# Their output is text that the agent chose, so sending it to a file is an edit wherever the file is.
_AUTHORS = names("cat echo printf tee :")
_SCRIPTED = names("sed awk jq perl")
_VALUED = names("-n -c -e -f -F -v -s -w -l -N -j")
_IN_PLACE = re.compile(r"-[Enpr0lsw]*i|--in-place")
_DURATION = re.compile(r"(\d{1,9}(?:\.\d*)?|\.\d+)(ms|[smh]?)")
_UNITS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600}


def effect_of(pipeline: list[Command]) -> Effect:
    effect = _alone(pipeline[0])
    for command in pipeline[1:]:
        after = _alone(command, piped=pipeline[0].document)
        name = program(command.words[0]) if command.words else ""
        if after.action is Action.EDIT:
            if name != "tee" or effect.action is None or (effect.action is Action.READ and not effect.paths):
                effect = after if effect.action is not Action.RUN else _changing(effect, after.paths)
            elif not all(map(is_scratch, after.paths)):
                effect = _changing(effect, after.paths)
        elif after.action is Action.RUN and (after.changes or (not effect.paths and effect.action is None)):
            effect = after
        elif effect.action is Action.READ:
            effect.lines = lines_through(effect.lines, command)
            if after.action is Action.SEARCH:
                effect.action, effect.shape = Action.SEARCH, "search"
    return effect


def _changing(effect: Effect, paths: list[str]) -> Effect:
    if effect.action is Action.RUN:
        return Effect(Action.RUN, effect.shape, paths, changes=True)
    return _edit(paths)


def _edit(paths: list[str]) -> Effect:
    return Effect(Action.EDIT, "edit", paths, changes=True)


def _alone(command: Command, piped: str = "") -> Effect:
    """Work out what a command does by itself.

    `piped` is a here-document that comes down the pipe, as in `cat <<EOF | python`.
    """
    words = unwrapped(command.words) or [":"]
    name = program(words[0])
    effect = _program(name, words, command.document or piped)
    if command.writes:
        authored = name in _AUTHORS
        files = [
            path for path in command.writes if not is_device(path) and (authored or not is_scratch(path))
        ]
        if files:
            return _changing(effect, files)
    return effect


def _program(name: str, words: list[str], document: str) -> Effect:
    arguments = words[1:]
    if name in _SCENERY:
        return Effect(None, name)
    if name == "sleep":
        spans = [match for word in arguments if (match := _DURATION.fullmatch(word))]
        return Effect(Action.WAIT, "wait", pause=sum(float(span[1]) * _UNITS[span[2]] for span in spans))
    if name == "timeout" and arguments[1:] and arguments[0].lower() == "/t":  # Windows' sleep
        return _program("sleep", ["sleep", arguments[1]], "")
    if name in ("apply_patch", "applypatch"):
        return _edit(patched_paths(document or "\n".join(arguments)))
    if name in ("sed", "perl") and any(_IN_PLACE.match(word) for word in arguments):
        return _edit(_files(name, arguments))
    if name == "tee" and (files := [path for path in _files(name, arguments) if not is_device(path)]):
        return _edit(files)
    if name in _READERS:
        return Effect(Action.READ, "read", _files(name, arguments), lines=selected_lines(name, arguments))
    if name in _SEARCHERS and not (name == "find" and {"-delete", "rm", "-i", "mv"}.intersection(arguments)):
        return Effect(Action.SEARCH, "search")
    shape, inner = shape_of(words)
    if inner in ("git grep", "git ls-files"):
        return Effect(Action.SEARCH, "search")
    if inner.startswith(("python", "node", "ruby")):
        code = document or (" ".join(arguments) if inner.endswith((" -c", " -e")) else "")
        if code_writes(code):
            return _edit(code_paths(code))
    changes = name == "find" or changes_things(name, inner, arguments)
    return Effect(Action.RUN, shape, patched_paths(document) if changes else [], changes)


def _files(name: str, arguments: list[str]) -> list[str]:
    """The arguments that are neither options, nor their values, nor the program's script."""
    files, skip = [], False
    script_first = name in _SCRIPTED and "-e" not in arguments and "-f" not in arguments
    for word in arguments:
        if skip or not word:
            skip = False
        elif word.startswith(("-", "+")):
            if name in ("sed", "perl"):
                skip = word in ("-e", "-f")
            else:
                skip = word in _VALUED and name not in ("cat", "jq")
        elif script_first:
            script_first = False
        elif not word.isdigit():
            files.append(word)
    return files
