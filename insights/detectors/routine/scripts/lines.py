"""Read a pass through a routine as lines of words, each with the folder that it ran in."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from ingest.actions.shapes import names, shape_of
from ingest.lazy import lazy
from insights.detectors.routine.finding import Performed
from insights.detectors.routine.scripts.paths import portable, portable_path
from insights.detectors.routine.scripts.words import (
    GLOB,
    LIVE,
    REMEMBERED_LINES,
    ROOT,
    NotPlain,
    Words,
    command_in,
    is_operator,
    lines_of,
    segments,
    variable,
)
from insights.timeline.tasks import tasks

_ABSOLUTE = lazy(rf"/|{LIVE}|[A-Za-z]:")
_FILTERS = names("cat grep rg head tail wc jq sed ls true")


class Line(NamedTuple):
    step: int
    folder: str  # from the project's, unless it is absolute
    words: Words


def read(steps: Sequence[Performed], folders: Sequence[str]) -> list[Line]:
    """Read the steps that are shell commands. A `cd` is no line, and only sets the folder of later ones."""
    return [
        Line(index, folder, words)
        for index, step in enumerate(steps)
        if step.shell
        for start, text in _calls(step)
        for folder, words in _lines(text, start, tuple(folders))
    ]


def essentials(lines: Sequence[Line]) -> list[Line]:
    """Leave out what makes no difference: looks, a command made again at once, and a needless `git -C`."""
    kept = (
        line._replace(words=("git", *line.words[3:]))
        if line.words[:3] == ("git", "-C", ROOT) and line.folder == "."
        else line
        for line in lines
        if not is_look(line.words)
    )
    return [line for line, _ in groupby(kept)]


def is_absolute(folder: str) -> bool:
    return bool(_ABSOLUTE.match(folder))


def shape(words: Words) -> str:
    """Name the first program of a line, with its subcommands."""
    return shape_of(command_in(segments(words)[0]) or list(words))[0].replace(LIVE, "")


@lru_cache(maxsize=REMEMBERED_LINES)
def is_look(words: Words) -> bool:
    """Whether a line only prints something, for the agent to see."""
    for segment in segments(words):
        if command := command_in(segment):
            name = shape_of(command)[0]
            edits = name in ("sed", "sort") and any(
                re.match(r"-\w*[io]|--(in-|out)", word) for word in command
            )
            decides = name in ("cmp", "diff") or not {"--exit-code", "--quiet", "-q"}.isdisjoint(command)
            if edits or decides or (tasks(name) and name not in _FILTERS):
                return False
        elif ">" in segment[0] and segment[1:] not in ((), ("/dev/null",)):
            return False
    return True


def _calls(step: Performed) -> Sequence[tuple[str, str]]:
    if not step.whole:
        raise NotPlain("a command was not recorded in full")
    if step.placed == ():
        raise NotPlain("the agent's own code did more than run commands")
    return step.placed or [(".", text) for text in (step.text, *step.more)]


@lru_cache(maxsize=REMEMBERED_LINES)
def _lines(text: str, start: str, folders: tuple[str, ...]) -> tuple[tuple[str, Words], ...]:
    return tuple(_placed(text, _start(start, folders), folders))


def _start(folder: str, folders: Sequence[str]) -> str:
    folder = re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/|$)", lambda _: variable("HOME"), folder, count=1)
    if re.search(rf"(?<!{LIVE})\$", folder) or not folder.replace(LIVE, "").isprintable():
        raise NotPlain("a command ran in a folder that is not known")
    return _moved(".", portable_path(folder, folders))


def _placed(text: str, folder: str, folders: Sequence[str]) -> Iterator[tuple[str, Words]]:
    before = None
    for line in lines_of(text):
        words = portable(line, folders)
        if words[0] != "cd":
            yield folder, words
        elif words[1:] == ("-",) and before:
            before, folder = folder, before
        elif len(words) != 2 or words[1].startswith("-") or GLOB in words[1] or is_operator(words[1]):
            raise NotPlain("a command ran in a folder that is not known")
        else:
            before, folder = folder, _moved(folder, words[1])


def _moved(folder: str, to: str) -> str:
    if to.startswith(ROOT):
        return posixpath.normpath(f".{to.removeprefix(ROOT)}")
    path = to if is_absolute(to) else f"{folder}/{to}"
    return path if LIVE in path and ".." in path else posixpath.normpath(path)
