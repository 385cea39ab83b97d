"""The folders that are followed: those that a user names, or where agents usually keep their logs."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ingest.sources.walk import NOT_SEARCHED, File, file_at, folder_of, walk


class Folder(NamedTuple):
    root: Path  # which may be one file, and need not exist yet
    logs: tuple[str, ...] = ("*",)  # how the path of a log ends: nothing else is opened
    shallow: bool = False  # what lies in its subfolders is not looked at

    def files(self) -> Iterator[File]:
        if self.shallow:
            return (file_at(path, self.root.name) for name in self.logs for path in self.root.glob(name))
        return self.files_at(self.root)

    def files_at(self, path: Path) -> Iterator[File]:
        """Its logs at or under a path."""
        if os.path.lexists(path) and NOT_SEARCHED.isdisjoint(path.relative_to(self.root).parts):
            name = folder_of(self.root)
            yield from (f._replace(folder=name) for f in walk(path) if any(map(f.path.match, self.logs)))


def usual_folders() -> list[Folder]:
    home = Path.home()

    def place(variable: str, default: Path) -> Path:
        return Path(os.environ.get(variable) or default).expanduser().absolute()

    claude = [place("CLAUDE_CONFIG_DIR", home / ".claude")]
    if not os.environ.get("CLAUDE_CONFIG_DIR"):
        claude.append(place("XDG_CONFIG_HOME", home / ".config") / "claude")
    codex = place("CODEX_HOME", home / ".codex")
    opencode = place("XDG_DATA_HOME", home / ".local/share") / "opencode"
    return [
        *(Folder(each / "projects", ("*.jsonl",)) for each in claude),
        Folder(codex / "sessions"),
        Folder(codex / "archived_sessions"),
        Folder(place("GEMINI_CLI_HOME", home) / ".gemini/tmp", ("chats/*", "chats/*/*")),
        Folder(place("COPILOT_HOME", home / ".copilot") / "session-state", ("*.jsonl",)),
        Folder(place("PI_CODING_AGENT_DIR", home / ".pi/agent") / "sessions", ("*.jsonl",)),
        # Beside its database lie its login, and copies of whole repositories.
        Folder(opencode, ("opencode*.db",), shallow=True),
        Folder(opencode / "storage/session"),
        Folder(home / ".openhands/conversations", ("base_state.json", "events/*.json")),
    ]
