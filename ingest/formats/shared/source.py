"""What a source's package declares.

The hook loads every declaration, so a package's `__init__` imports little, and its reader is loaded on use.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ingest.actions.vocabulary import ToolNames
from ingest.trace import Piece, Run

if TYPE_CHECKING:
    from ingest.formats.shared.trace_file import TraceFile

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


class UsualFolder(NamedTuple):
    """Where an agent keeps its logs on this machine."""

    root: Path
    logs: tuple[str, ...] = ("*",)  # how the path of a log ends: nothing else is opened
    shallow: bool = False  # what lies in its subfolders is not looked at


def place(variable: str, default: str) -> Path:
    """Give the folder that an environment variable names, else the default one."""
    return Path(os.environ.get(variable) or default).expanduser().absolute()


class Log(Protocol):
    """A reader that takes a log of lines entry by entry, and so can read on when the log has grown."""

    def take(self, entry: dict[str, Any]) -> None:
        """Take the next entry. It may set any field of an earlier step or call, but not alter its value."""

    def runs(self) -> Iterator[Run]:
        """Give the runs so far. It may be asked after any entry, so it changes nothing and does little."""


class Assembler(Protocol):
    """Builds a run from pieces as they come, and each time does only what the new ones call for."""

    def add(self, pieces: Sequence[Piece]) -> Run | None:
        """Give what `assemble` would make of all pieces so far. One with a known key replaces the other.

        The runs that it gives share their unchanged steps and calls, so nobody may alter those.
        """


class Source(NamedTuple):
    """An agent or service that traces come from.

    Its package has a module `reader` with the function `recognises`, and either the function `read`, as
    below, or a class `Log` that is made from the file. One that yields pieces also has
    `assemble(source_id, pieces)`, which gives their run, or None while they make none. If they may come
    in many batches, it has `assembler(source_id)` too, which gives an `Assembler`.
    """

    package: str
    name: str  # stored with what it read, and usually the agent of its runs
    label: str
    # Raise it when the reader gives other runs than before. Its files are then read again, and the new
    # reading replaces the stored one.
    version: int
    # Those of its tools that no other source names, such as `ToolNames(shell="sh_run")`. Give a shell call
    # the arguments `{"command": …}`; `actions/vocabulary.py` has the other names that arguments go by.
    tools: ToolNames = ToolNames()
    # What `serve` follows. Use `place` if a variable can move a folder, else `Path.home()`.
    folders: Callable[[], Iterable[UsualFolder]] = tuple

    # The names of files that hold its login, and are never opened.
    logins: tuple[str, ...] = ()
    # Files beside its logs that are no traces, and what to say of each: by a pattern for the end of the path,
    # and by the fields of the first record. Use the path for a file that may look like a trace.
    side_paths: Mapping[str, str] = {}
    side_fields: Mapping[tuple[str, ...], str] = {}
    # A pattern for the paths of its logs of lines that are read with the help of files near them.
    needs_neighbours: str | None = None
    # By the name of a file, the folder beside it that is imported with it.
    brings: Mapping[str, str] = {}
    # Given a file and the top of what is imported, says why another file there tells the same run.
    told_elsewhere: Callable[[Path, Path], str | None] | None = None

    def recognises(self, file: "TraceFile") -> bool:
        """Tell from its content whether a file is of this source."""
        return bool(import_module(self._reader).recognises(file))

    def read(self, file: "TraceFile") -> Iterator[Run | Piece]:
        """Give what a file holds. Raises `Unreadable`, with the reason, if it cannot be used."""
        if log := self.new_log(file):
            for entry in file.entries():
                log.take(entry)
        yield from log.runs() if log else import_module(self._reader).read(file)

    def new_log(self, file: "TraceFile") -> Log | None:
        """Begin to read a file entry by entry, if this source's files can be."""
        begin = getattr(import_module(self._reader), "Log", None)
        return begin(file) if begin else None

    @property
    def assemble(self) -> Callable[[str, list[Piece]], Run | None] | None:
        return getattr(import_module(self._reader), "assemble", None)

    @property
    def assembler(self) -> Callable[[str], Assembler] | None:
        return getattr(import_module(self._reader), "assembler", None)

    @property
    def _reader(self) -> str:
        return f"{self.package}.reader"
