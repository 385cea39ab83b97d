"""The pi coding agent. Its tools all have common names."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from ingest.formats.shared.source import Source, UsualFolder, place


def _folders() -> Iterator[UsualFolder]:
    """Give the default folder, which keeps its older sessions, and those that pi is told to use instead."""
    home = place("PI_CODING_AGENT_DIR", "~/.pi/agent")
    yield UsualFolder(home / "sessions", ("*.jsonl",))
    if named := os.environ.get("PI_CODING_AGENT_SESSION_DIR"):
        yield UsualFolder(_path(named).absolute(), ("*.jsonl",))
    # A relative setting means another folder in each project.
    if (setting := _path(_setting(home))).is_absolute():
        yield UsualFolder(setting, ("*.jsonl",))


def _setting(home: Path) -> str:
    try:
        folder = json.loads((home / "settings.json").read_bytes())["sessionDir"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return ""
    return folder if isinstance(folder, str) and "\0" not in folder else ""


def _path(name: str) -> Path:
    """Read a path as pi does: it may begin with `~`, or be a `file:` address."""
    if name.startswith("file://"):
        from urllib.request import url2pathname

        return Path(url2pathname(name.removeprefix("file://").removeprefix("localhost")))
    return Path(name).expanduser() if Path(name).parts[:1] == ("~",) else Path(name)


SOURCE = Source(__name__, "pi", "pi", version=3, folders=_folders, logins=("auth.json",))
