"""The hook's latest trips, left in the data folder for the Guard page."""

import time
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
    found = []
    for path in (guard_folder / "trips").glob(f"*{_ENDING}"):
        with suppress(OSError, msgspec.DecodeError):  # trimmed meanwhile, or damaged
            found.append(msgspec.json.decode(path.read_bytes(), type=Entry))
    return found
