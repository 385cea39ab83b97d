"""Keep a run's window on disk: a folder with a file for each call and mark, so that hooks need no lock.

Redacting takes longer than the hook may, so the files hold the agent's text as it is. Like the agent's own
log, they are protected by their permissions alone. A file that cannot be read is passed over.
"""

import json
import os
import time
from collections.abc import Iterable

from insights.live.guard.marks import CALL, Mark, start_of_calls
from insights.live.guard.window import WINDOW, Call
from insights.live.hashing import digest

SECOND = 1e9  # in the nanoseconds with which names begin
_KEPT_SECONDS = 24 * 3600  # a run that has been silent for this long is over
_CALL, _BEGAN, _MARK, _HELD, _PROJECT = f".{CALL}", ".began", ".mark", ".held", ".project"
_DAMAGED = (OSError, ValueError, TypeError)


class State:
    def __init__(self, guard_folder: str, run: str) -> None:
        self._runs = os.path.join(guard_folder, "runs")
        self._folder = os.path.join(self._runs, digest(run))

    def calls(self, prompt: str) -> list[tuple[int, Call]]:
        """Read the calls among which a loop is sought, oldest first, each with the time at which it ended."""
        events = self._events()
        start = start_of_calls(
            [*((at / SECOND, kind) for at, kind in events), (time.time_ns() / SECOND, CALL)]
        )
        # A forced turn has an id of its own too, so ids count only where no mark tells what happened.
        marked = max((at for at, kind in events if kind != CALL), default=0)
        found = self._calls(at for at, kind in events if kind == CALL and at / SECOND >= start)
        return [(at, call) for at, its_prompt, call in found if its_prompt == prompt or at < marked]

    def all_calls(self) -> list[tuple[int, Call]]:
        found = self._calls(at for at, kind in self._events() if kind == CALL)
        return [(at, call) for at, _, call in found]

    def last_called(self) -> float:
        """Give the second at which the latest call ended, or 0."""
        return max((at for at, kind in self._events() if kind == CALL), default=0) / SECOND

    def _events(self) -> list[tuple[int, str]]:
        """List the time and kind of each call and mark, which the names of their files give."""
        names = (name.split(".") for name in _names(self._folder) if name.endswith((_CALL, _MARK)))
        return [(int(at), kind) for at, kind, *_ in names if at.isdecimal()]

    def _calls(self, times: Iterable[int]) -> list[tuple[int, str, Call]]:
        found = []
        for at in list(times)[-WINDOW:]:
            try:
                prompt, fields = json.loads(self._read(f"{at}{_CALL}"))
                found.append((at, prompt, Call(**fields)))
            except _DAMAGED:
                continue
        return found

    def marks(self) -> list[Mark]:
        found = []
        for name in [name for name in _names(self._folder) if name.endswith(_MARK)]:
            try:
                found.append(Mark(**json.loads(self._read(name))))
            except _DAMAGED:
                continue
        return found

    def last_marked(self) -> float:
        """Give the second of the latest mark, or 0."""
        return max((at for at, kind in self._events() if kind != CALL), default=0) / SECOND

    def mark(self, mark: Mark) -> None:
        self._write(f"{int(mark.at * SECOND)}.{mark.kind}{_MARK}", json.dumps(vars(mark)).encode())
        trim(self._folder, _MARK, WINDOW)

    def hold(self, nudge: str, reason_to_stop: str = "") -> None:
        """Keep words for an agent until it can be told, in place of any that are waiting."""
        self._write(_HELD, json.dumps([nudge, reason_to_stop]).encode())

    def take_held(self) -> tuple[str, str] | None:
        try:
            nudge, reason_to_stop = json.loads(self._read(_HELD))
        except _DAMAGED:
            return None
        return (nudge, reason_to_stop) if _remove(os.path.join(self._folder, _HELD)) else None

    def keep_project(self, known: object) -> None:
        """Keep what is known of a project. Its state is named by a working folder, in place of a run."""
        self._write(_PROJECT, json.dumps(known).encode())

    def project(self) -> object:
        try:
            return json.loads(self._read(_PROJECT))
        except _DAMAGED:
            return None

    def keep(self, ended: int, prompt: str, call: Call) -> None:
        self._write(f"{ended}{_CALL}", json.dumps([prompt, vars(call)]).encode())
        trim(self._folder, _CALL, WINDOW)

    def begin(self, call_id: str) -> None:
        self._write(f"{time.time_ns()}.{digest(call_id)}{_BEGAN}", b"")
        trim(self._folder, _BEGAN, WINDOW)  # a call that is denied never ends

    def began(self, call_id: str) -> int | None:
        """Say when a call that has now ended began, if the hook was told."""
        ending = f".{digest(call_id)}{_BEGAN}"
        for name in reversed(_names(self._folder)):
            if name.endswith(ending) and _remove(os.path.join(self._folder, name)):
                return int(name.removesuffix(ending))
        return None

    def forget(self) -> None:
        _clear(self._folder)

    def _read(self, name: str) -> bytes:
        with open(os.path.join(self._folder, name), "rb") as file:
            return file.read()

    def _write(self, name: str, data: bytes) -> None:
        if not os.path.isdir(self._folder):
            self._sweep()
        write(self._folder, name, data)

    def _sweep(self) -> None:
        for name in _names(self._runs):
            folder = os.path.join(self._runs, name)
            try:
                if os.stat(folder).st_mtime < time.time() - _KEPT_SECONDS:
                    _clear(folder)
            except OSError:  # another hook is sweeping too
                continue


def forget_projects(guard_folder: str) -> None:
    """Remove what is kept of every folder's project."""
    runs = os.path.join(guard_folder, "runs")
    for folder in (os.path.join(runs, name) for name in _names(runs)):
        if os.path.isdir(folder):
            _remove(os.path.join(folder, _PROJECT))


def write(folder: str, name: str, data: bytes) -> None:
    """Write a file that only this user can read, whole or not at all."""
    if not os.path.isdir(folder):
        mask = os.umask(0o077)  # `makedirs` gives its mode to the last folder alone
        try:
            os.makedirs(folder, exist_ok=True)
        finally:
            os.umask(mask)
    draft = os.path.join(folder, f"{os.urandom(8).hex()}.draft")
    with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(data)
    os.replace(draft, os.path.join(folder, name))


def trim(folder: str, ending: str, most: int) -> None:
    """Keep only the latest files with this ending. Names begin with a time."""
    for name in [name for name in _names(folder) if name.endswith(ending)][:-most]:
        _remove(os.path.join(folder, name))


def _names(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except FileNotFoundError:
        return []


def _remove(path: str) -> bool:
    """Remove a file, or give False if another hook was first."""
    try:
        os.remove(path)
    except FileNotFoundError:
        return False
    return True


def _clear(folder: str) -> None:
    if os.path.isdir(folder):
        for name in _names(folder):
            _remove(os.path.join(folder, name))
        os.rmdir(folder)
