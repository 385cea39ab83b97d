"""What a Gemini CLI recording does not say, and its place among Gemini's files does."""

import hashlib
import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

from ingest.formats.shared.values import dig, mapping, parsed, string
from ingest.trace import Step

_SEPARATOR = re.compile(r"[/\\]")
_PATH_ARGUMENTS = ("file_path", "absolute_path", "dir_path", "path")
_LONGEST_PATH = 4096
_SIDE_FILE_CHARACTERS = 1 << 20


def parent_session(name: str) -> str | None:
    """Name a subagent's parent, from the folder `chats/<its parent's id>/` that holds its recording."""
    folder = PurePosixPath(name).parent
    return folder.name if folder.parent.name == "chats" else None


def starting_folder(recording: Path, project_hash: str, workspace: Any, steps: list[Step]) -> str | None:
    """Find the run's folder: in Gemini's files, or among its workspace's folders and its tools' paths."""
    folders = workspace if isinstance(workspace, list) else []
    arguments = (dig(step.arguments, name) for step in steps for name in _PATH_ARGUMENTS)
    return _registered(recording) or _hashed(project_hash, chain(folders, arguments))


def _registered(recording: Path) -> str | None:
    project = next((folder.parent for folder in recording.parents[:2] if folder.name == "chats"), None)
    if project is None:
        return None
    if root := _text(project / ".project_root").strip():
        return root
    names = mapping(dig(parsed(_text(project.parent.parent / "projects.json")), "projects"))
    return next((folder for folder, name in names.items() if name == project.name), None)


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_SIDE_FILE_CHARACTERS)


def _hashed(project_hash: str, paths: Iterable[Any]) -> str | None:
    """Find the folder that has this hash, at or above one of these paths."""
    for value in paths:
        path = (string(value) or "")[:_LONGEST_PATH]
        for separator in _SEPARATOR.finditer(f"{path}/", 1):
            folder = path[: separator.start()]
            if hashlib.sha256(folder.encode()).hexdigest() == project_hash:
                return folder
    return None
