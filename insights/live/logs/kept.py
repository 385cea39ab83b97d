"""Files that only save work. One that is missing, damaged or of another edition counts as empty."""

import os
from zlib import crc32

from insights.live.guard.state import write


def load(folder: str, name: str, edition: str) -> bytes:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            check, data = file.readline(), file.read()
    except OSError:
        return b""
    return data if check == _check(data, edition) else b""


def save(folder: str, name: str, edition: str, data: bytes) -> None:
    """Write a file whole, and for this user only, if the folder can be written."""
    try:
        write(folder, name, _check(data, edition) + data)
    except OSError:
        pass


def _check(data: bytes, edition: str) -> bytes:
    return f"{edition} {crc32(data)}\n".encode()
