"""A mark in the data folder, by which a server that was left running learns that its store was restored."""

import uuid
from collections.abc import Callable

from insights.disk.home import data_folder, data_path

_NAME = "restored"


def note_restore() -> None:
    (data_folder() / _NAME).write_text(uuid.uuid4().hex)


def restored_from_now() -> Callable[[], bool]:
    """Give a function that tells whether the store has been restored since this call."""
    before = _mark()
    return lambda: _mark() != before


def _mark() -> bytes:
    try:
        return (data_path() / _NAME).read_bytes()
    except OSError:
        return b""
