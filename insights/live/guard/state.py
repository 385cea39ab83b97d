"""Keep a run's window on disk: a folder with one file for each call, so that parallel hooks need no lock.

Redacting takes longer than the hook may, so the files hold the agent's text as it is. Like the agent's own
log, they are protected by their permissions alone. A file that cannot be read is passed over.
"""

import json
import os
import time
from hashlib import blake2b

from insights.live.guard.window import WINDOW, Call

_KEPT_SECONDS = 24 * 3600  # a run that has been silent for this long is over
_CALL, _BEGAN = ".call", ".began"


class State:
    def __init__(self, guard_folder: str, run: str) -> None:
        self._runs = os.path.join(guard_folder, "runs")
        self._folder = os.path.join(self._runs, _hash(run))

    def calls(self, prompt: str) -> list[tuple[int, Call]]:
        """Read the calls made for this prompt, oldest first, each with the time at which it ended."""
        found = []
        for name in [name for name in _names(self._folder) if name.endswith(_CALL)][-WINDOW:]:
            try:
                with open(os.path.join(self._folder, name), "rb") as file:
                    its_prompt, fields = json.load(file)
                if its_prompt == prompt:
                    found.append((int(name.removesuffix(_CALL)), Call(**fields)))
            except (OSError, ValueError, TypeError):
                continue
        return found

    def keep(self, ended: int, prompt: str, call: Call) -> None:
        self._write(f"{ended}{_CALL}", json.dumps([prompt, vars(call)]).encode())
        trim(self._folder, _CALL, WINDOW)

    def begin(self, call_id: str) -> None:
        self._write(f"{time.time_ns()}.{_hash(call_id)}{_BEGAN}", b"")
        trim(self._folder, _BEGAN, WINDOW)  # a call that is denied never ends

    def began(self, call_id: str) -> int | None:
        """Say when a call that has now ended began, if the hook was told."""
        ending = f".{_hash(call_id)}{_BEGAN}"
        for name in reversed(_names(self._folder)):
            if name.endswith(ending) and _remove(os.path.join(self._folder, name)):
                return int(name.removesuffix(ending))
        return None

    def forget(self) -> None:
        _clear(self._folder)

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


def _hash(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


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
