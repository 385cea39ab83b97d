"""The files inside an archive, written under names of our own so that none can land outside its folder."""

import io
import os
import re
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from tarfile import BLOCKSIZE
from typing import NamedTuple

from ingest.sources.unpack.archives import ZIP_MAGIC, Entry, is_tar, tar_entries, zip_entries
from ingest.sources.unpack.streams import Damaged, Forward, chunks, inflated
from ingest.trace import limits
from ingest.trace.limits import Unreadable

# What macOS and Windows add to a folder by themselves.
_LITTER = re.compile(r"(?:^|/)(?:__MACOSX/|\._[^/]*$|(?:\.DS_Store|Thumbs\.db|desktop\.ini)$)")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class Member(NamedTuple):
    """A file, a problem, or the beginning of a file with the reason why it has no more."""

    path: Path | None
    name: str
    problem: str | None


def is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(BLOCKSIZE)
        return head.startswith(ZIP_MAGIC) or is_tar(head) or inflated(file) is not None


def unpack(path: Path, name: str, into: Path) -> Iterator[Member]:
    """Give the files in an archive.

    Each file is written only when it is asked for, and is then the caller's to delete.
    """
    into.mkdir(parents=True, exist_ok=True)
    with path.open("rb") as file:
        try:
            yield from _Unpacking(file, into).members(file, name, 1)
        except Unreadable as refusal:
            yield Member(None, name, str(refusal))


class _Unpacking:
    """One archive and those inside it, which share its limits."""

    def __init__(self, outermost: io.BufferedReader, into: Path) -> None:
        self.outermost = outermost
        self.into = into
        self.bytes = 0
        self.entries = 0

    def members(self, file: io.BufferedReader, name: str, depth: int) -> Iterator[Member]:
        whole = 0
        try:
            for entry in self._entries(file, name):
                if entry.problem:
                    yield Member(None, entry.name, entry.problem)
                elif entry.content:
                    for member in self._written(entry.content, entry.name, depth):
                        whole += not member.problem
                        yield member
        except Damaged as damage:
            kept = f"{whole:,} whole file{'' if whole == 1 else 's'}"
            yield Member(None, name, f"{damage.reason}; kept {kept}")

    def _entries(self, file: io.BufferedReader, name: str) -> Iterator[Entry]:
        if file.peek(4).startswith(ZIP_MAGIC):
            for entry in self._named(zip_entries(file), name):
                yield entry._replace(content=entry.content and self._metered(entry.content))
            return
        stream = Forward(self._metered(inflated(file) or chunks(file)))
        head = stream.read(BLOCKSIZE)
        whole = chain([head], stream.rest())
        yield from self._named(tar_entries(whole), name) if is_tar(head) else [Entry(name, whole)]

    def _named(self, entries: Iterator[Entry], archive: str) -> Iterator[Entry]:
        for entry in entries:
            self.entries += 1
            if self.entries > limits.ARCHIVE_FILES:
                raise Unreadable(f"holds more than the limit of {limits.ARCHIVE_FILES:,} files")
            parts = re.split(r"[/\\]", _CONTROL.sub("\ufffd", entry.name[-limits.NAME_LENGTH :]))
            inside = "/".join(part for part in parts if part not in ("", ".", ".."))
            if not _LITTER.search(inside):
                yield entry._replace(name=f"{archive}/{inside}")

    def _metered(self, source: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in source:
            self.bytes += len(chunk)
            if self.bytes > limits.UNPACKED_BYTES:
                raise Unreadable(f"unpacks to more than the limit of {limits.UNPACKED_BYTES // limits.GB} GB")
            if self.bytes > limits.UNPACKED_AT_ANY_RATIO + limits.UNPACKED_RATIO * self.outermost.tell():
                raise Unreadable(
                    f"unpacks to more than the limit of {limits.UNPACKED_RATIO} times its size: "
                    "if you trust it, unpack it yourself and import the folder"
                )
            yield chunk

    def _written(self, content: Iterator[bytes], name: str, depth: int) -> Iterator[Member]:
        descriptor, generated = tempfile.mkstemp(prefix="member-", dir=self.into)
        path, problem = Path(generated), None
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.writelines(content)
        except Damaged as damage:
            problem = damage.reason
        except (Unreadable, OSError):
            path.unlink()
            raise
        if is_archive(path):
            for member in self._nested(path, name, depth):
                problem = None if member.name == name else problem  # a name gets one account
                yield member
        elif path.stat().st_size or not problem:
            yield Member(path, name, problem)
            return
        else:
            path.unlink()
        if problem:
            yield Member(None, name, problem)

    def _nested(self, path: Path, name: str, depth: int) -> Iterator[Member]:
        try:
            if depth == limits.ARCHIVE_NESTING:
                yield Member(None, name, f"archives are nested deeper than the limit of {depth}")
            else:
                with path.open("rb") as file:
                    yield from self.members(file, name, depth + 1)
        finally:
            path.unlink()
