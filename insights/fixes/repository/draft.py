"""Changes to a repository's files, held in memory until they have been shown."""

import codecs
import difflib
import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from operator import methodcaller
from pathlib import Path

from insights.disk.staging import staged

_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_CHECKSUM_DIGITS = 6


class Refused(Exception):
    """The files are as they were. The message says why."""


def checksum(text: str) -> str:
    """Hash text, to tell later whether it was edited by hand. Git's change of line ends is no edit."""
    lines = text.replace("\r\n", "\n").strip().encode(errors="replace")
    return hashlib.sha256(lines).hexdigest()[:_CHECKSUM_DIGITS]


@dataclass
class Draft:
    root: Path  # resolved
    texts: dict[Path, str | None] = field(default_factory=dict)  # None: it is to be removed
    modes: dict[Path, int] = field(default_factory=dict)  # for new files
    made_folders: set[Path] = field(default_factory=set)  # ours, and to be removed once they are empty
    warnings: list[str] = field(default_factory=list)  # to show with the changes
    overridden: set[str] = field(default_factory=set)  # ids of the insights whose setting is not in force

    def copy(self) -> "Draft":
        return deepcopy(self)

    def locate(self, name: str | Path) -> Path:
        """Resolve a path. Links are followed, so that they stay links, but never out of the repository."""
        path = Path(os.path.realpath(self.root / name))
        if not path.is_relative_to(self.root) or ".git" in path.relative_to(self.root).parts:
            raise Refused(f"{name} is a link that leads out of the repository's own files")
        return path

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def read(self, path: Path) -> str | None:
        return self.texts[path] if path in self.texts else _stored(path)

    def changed(self) -> dict[Path, str | None]:
        return {path: text for path, text in sorted(self.texts.items()) if text != _stored(path)}

    def diff(self) -> Iterator[str]:
        for path, text in self.changed().items():
            old = _stored(path)
            yield from difflib.unified_diff(
                (old or "").splitlines(),
                (text or "").splitlines(),
                "/dev/null" if old is None else f"a/{self.name(path)}",
                "/dev/null" if text is None else f"b/{self.name(path)}",
                lineterm="",
            )

    def apply(self) -> None:
        """Write the changes. Every file is written in full beside its place before any is replaced."""
        changed = self.changed()
        if locked := [path for path in changed if path.exists() and not os.access(path, os.W_OK)]:
            raise Refused(f"{self.name(locked[0])} is read-only")
        with ExitStack() as held:
            held.callback(self._remove_empty_folders)
            ready = {}
            for path, text in changed.items():
                if text is not None:
                    self.made_folders.update(folder for folder in path.parents if not folder.exists())
                    path.parent.mkdir(parents=True, exist_ok=True)
                    write = methodcaller("write", text.encode(*_codec(path)))
                    ready[path] = held.enter_context(staged(path, write))
                    ready[path].chmod(path.stat().st_mode if path.exists() else self.modes.get(path, 0o644))
            for path in changed:
                ready[path].replace(path) if path in ready else path.unlink()

    def _remove_empty_folders(self) -> None:
        for folder in sorted(self.made_folders, reverse=True):
            with suppress(OSError):  # it is not empty
                folder.rmdir()


def _codec(path: Path) -> tuple[str, str]:
    """Choose an encoding in which a file's bytes come back the same, a byte order mark too."""
    utf16 = _UTF16.get(path.read_bytes()[:2]) if path.exists() else None
    return (utf16, "surrogatepass") if utf16 else ("utf-8", "surrogateescape")


def _stored(path: Path) -> str | None:
    try:
        return path.read_bytes().decode(*_codec(path)) if path.exists() else None
    except UnicodeDecodeError:
        raise Refused(f"{path.name} is not whole UTF-16 text") from None
