"""Changes to agents' settings, held in memory until they have been shown.

Comments, layout, line ends, links and permissions stay, and so does what an agent writes while the question
waits. If one file is read-only or not understood, none is written.
"""

import difflib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from operator import methodcaller
from pathlib import Path
from typing import Any

from insights.disk.staging import staged
from insights.live.install.origins import Origin, read_origins, write_origins
from insights.live.install.places import File
from insights.text.json_text import JsonText, Key
from insights.text.toml_text import TomlText

_Text = JsonText | TomlText


class Refused(Exception):
    """No file was changed. The message says why."""


@dataclass
class _Edited:
    file: File
    stored: bytes | None
    text: _Text
    origin: Origin
    keys: set[Key] = field(default_factory=set)  # that were set or removed

    def content(self) -> bytes | None:
        """Give what the file is to hold, or None if there is to be no file."""
        return None if self.origin.made_file and not self.text.text else self.text.text.encode()


class Changes:
    """Every method raises `Refused` for a file that is not understood."""

    def __init__(self) -> None:
        self.notes: list[str] = []  # for the user, to show with the diff
        self._origins = read_origins()
        self._files: dict[Path, _Edited] = {}  # by their real paths, so that links stay links

    def get(self, file: File, key: Key, kind: type = object) -> Any:
        """Give a key's value, which must be of this kind, or None if the key is not there."""
        with self._open(file) as edited:
            value: Any = edited.text.values()
            for depth, name in enumerate(key):
                if not isinstance(value, dict):
                    raise ValueError(f"`{'.'.join(key[:depth])}` is not an object")
                if name not in value:
                    return None
                value = value[name]
            if not isinstance(value, kind):
                raise ValueError(f"`{'.'.join(key)}` is not {'a list' if kind is list else 'an object'}")
            return value

    def set(self, file: File, key: Key, value: object) -> None:
        if self.get(file, key) != value:
            with self._edit(file, key) as text:
                text.set(key, value)

    def remove(self, file: File, key: Key) -> None:
        """Take a key out. An object that this empties goes too, unless it was empty when we came."""
        with self._edit(file, key) as text:
            holder = key[:-1]
            if isinstance(text, JsonText) and holder and len(self.get(file, holder)) == 1:
                text.opened.setdefault(".".join(holder), None)  # its origin is lost, or 0.1.0 made it
            text.remove(key)

    def files(self) -> list[File]:
        """List the files that would change."""
        return [edited.file for edited in self._changed().values()]

    def diff(self) -> Iterator[str]:
        for edited in self._changed().values():
            name, before = str(edited.file.path), (edited.stored or b"").decode()
            parts = {name: (before, edited.text.text)}
            if edited.file.private:
                old = JsonText(before, {}, edited.file.comments)
                parts = {
                    f"{name}: {'.'.join(key)}": (_excerpt(old, key), _excerpt(edited.text, key))
                    for key in sorted(edited.keys)
                }
            for title, (was, now) in parts.items():
                yield from difflib.unified_diff(was.splitlines(), now.splitlines(), title, title, lineterm="")

    def write(self) -> bool:
        """Write all the files, or none if one is no longer as it was read. Say whether they were written."""
        changed, drafts = self._changed(), {}
        with ExitStack() as held:
            for path, edited in changed.items():
                held.callback(_remove_if_empty, path.parent, edited.origin)
                if (content := edited.content()) is not None:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    drafts[path] = held.enter_context(staged(path, methodcaller("write", content)))
                    if path.exists():
                        shutil.copymode(path, drafts[path])
            if any(_stored(path) != edited.stored for path, edited in changed.items()):
                return False
            for path in changed:
                drafts[path].replace(path) if path in drafts else path.unlink()
        write_origins(self._origins | {str(path): edited.origin for path, edited in changed.items()})
        return True

    def _changed(self) -> dict[Path, _Edited]:
        return {path: each for path, each in self._files.items() if each.keys}

    @contextmanager
    def _edit(self, file: File, key: Key) -> Iterator[_Text]:
        with self._open(file) as edited:
            if edited.stored is not None and not os.access(file.path, os.W_OK):
                raise Refused(f"{file.path} is read-only")
            if isinstance(edited.text, JsonText) and edited.text.has_comment_in(key):
                raise Refused(f"the comment inside `{'.'.join(key)}` in {file.path} would be lost: move it")
            edited.keys.add(key)
            yield edited.text
            edited.text.values()
            edited.content()

    @contextmanager
    def _open(self, file: File) -> Iterator[_Edited]:
        path = Path(os.path.realpath(file.path))
        try:
            if path not in self._files:
                self._files[path] = self._read(file, path)
            yield self._files[path]
        except (ValueError, RecursionError) as error:
            raise Refused(f"nothing was written, as {file.path} is not understood: {error}") from None

    def _read(self, file: File, path: Path) -> _Edited:
        stored = _stored(path)
        if stored is None:
            ours = {Path(name).parent for name, each in self._origins.items() if each.made_folder}
            origin = Origin(made_file=True, made_folder=path.parent in ours or not path.parent.exists())
        else:
            origin = self._origins.get(str(path), Origin())
        old = (stored or b"").decode()
        text = TomlText(old) if file.path.suffix == ".toml" else JsonText(old, origin.opened, file.comments)
        return _Edited(file, stored, text, origin)


def _excerpt(text: _Text, key: Key) -> str:
    literal = text.literal(key)
    return json.dumps(json.loads(literal), indent=2, ensure_ascii=False) if literal else ""


def _stored(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _remove_if_empty(folder: Path, origin: Origin) -> None:
    if origin.made_folder:
        with suppress(OSError):  # it is not empty
            folder.rmdir()
