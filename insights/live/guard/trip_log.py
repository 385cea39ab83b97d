"""The hook's latest trips, left in the data folder for the Guard page."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from insights.live.guard import state

_KEPT = 50  # more than the page lists
_ENDING = ".json"


class Entry(msgspec.Struct):
    at: float
    agent: str
    kind: str
    reason: str


def add(guard_folder: str, entry: Entry) -> None:
    folder = str(Path(guard_folder, "trips"))
    state.write(folder, f"{time.time_ns()}{_ENDING}", msgspec.json.encode(entry))
    state.trim(folder, _ENDING, _KEPT)


def entries(guard_folder: Path) -> list[Entry]:
    return [entry for _, entry in _files(guard_folder)]


def rewrite(guard_folder: Path, redact: Callable[[str], str]) -> None:
    """Redact the reasons again."""
    for path, entry in list(_files(guard_folder)):
        if (reason := redact(entry.reason)) != entry.reason:
            entry.reason = reason
            state.write(str(path.parent), path.name, msgspec.json.encode(entry))


def _files(guard_folder: Path) -> Iterator[tuple[Path, Entry]]:
    for path in (guard_folder / "trips").glob(f"*{_ENDING}"):
        with suppress(OSError, msgspec.DecodeError):  # trimmed meanwhile, or damaged
            yield path, msgspec.json.decode(path.read_bytes(), type=Entry)
