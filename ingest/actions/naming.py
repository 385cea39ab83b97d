"""One spelling for paths, targets and inputs, so that equal things compare equal."""

import posixpath
import re
from functools import lru_cache
from typing import Any

import msgspec
import xxhash

# Enough to tell commands apart on a page. Comparisons use the signature, which is never cut.
TARGET_LENGTH = 300
# Runs name the same files again and again. A longer path is not worth remembering.
_CACHED_LENGTH = 500

_ROOTED = re.compile(r"[/~$]|[A-Za-z]:")
_ENCODER = msgspec.json.Encoder(order="sorted", enc_hook=repr)


def locate(path: str, cwd: str | None, folder: str = "") -> str:
    """Give `path`, as written in `folder`, relative to the run's folder if it lies inside."""
    is_short = len(path) + len(cwd or "") + len(folder) <= _CACHED_LENGTH
    return (_cached if is_short else _locate)(path, cwd, folder)


def _locate(path: str, cwd: str | None, folder: str) -> str:
    path = path.replace("\\", "/")
    root = (cwd or "").replace("\\", "/").rstrip("/")
    if folder and not _ROOTED.match(path):
        path = f"{folder}/{path}"
    if root and not _ROOTED.match(path):
        path = f"{root}/{path}"
    path = posixpath.normpath(path)
    if not root:
        return path
    if root[1:2] == ":" and path[: len(root)].lower() == root.lower():  # Windows knows no letter case
        path = root + path[len(root) :]
    return "." if path == root else path.removeprefix(root + "/")


_cached = lru_cache(maxsize=1024)(_locate)


def one_line(text: str) -> str:
    line = " ".join(text[: 4 * TARGET_LENGTH].split())
    return line if len(line) <= TARGET_LENGTH else line[: TARGET_LENGTH - 1] + "…"


def fingerprint(*values: Any) -> str:
    try:
        encoded = _ENCODER.encode(values)
    except (UnicodeEncodeError, TypeError):  # half an emoji, or keys that cannot be sorted
        encoded = ascii(values).encode()
    return xxhash.xxh3_64_hexdigest(encoded)
