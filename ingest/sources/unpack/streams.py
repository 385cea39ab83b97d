"""The bytes inside a compressed file, a chunk at a time, so that a bomb never fills the memory."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Iterator
from typing import BinaryIO
from zipfile import BadZipFile

from ingest.trace.limits import MB

CHUNK = MB
# zstandard cannot cap its output, and inflates up to 32,000 times: this much input makes at most 32 MB.
_ZSTD_INPUT = 1024
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_BZIP2 = re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)")


class Damaged(Exception):
    """The bytes make no sense. Those that came before are still worth reading."""

    reason = "damaged: a part of the archive cannot be unpacked"


class CutShort(Damaged):
    """The bytes stop early."""

    reason = "cut short: the archive ended early"


def tells_of_damage(reason: str) -> bool:
    """Tell whether a file's reason for being skipped is that its archive is not whole."""
    return reason.startswith((Damaged.reason, CutShort.reason))


def inflated(file: BinaryIO) -> Iterator[bytes] | None:
    """Decompress a file in chunks, or give None if it is not compressed."""
    file.seek(0)
    magic = file.read(10)
    file.seek(0)
    if magic.startswith(b"\x1f\x8b\x08"):
        return chunks(gzip.GzipFile(fileobj=file))
    if magic.startswith(b"\xfd7zXZ\0"):
        return chunks(lzma.LZMAFile(file))
    if _BZIP2.match(magic):
        return chunks(bz2.BZ2File(file))
    return _zstd(file) if _ZSTD.match(magic) else None


def chunks(stream: io.BufferedIOBase) -> Iterator[bytes]:
    try:
        while chunk := stream.read1(CHUNK):
            yield chunk
    except EOFError as error:
        raise CutShort from error
    except (OSError, zlib.error, lzma.LZMAError, BadZipFile) as error:
        raise Damaged from error


def deflated(file: BinaryIO) -> Iterator[bytes]:
    """A bare deflate stream of unknown length. The file is left at its end."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        while not inflater.eof:
            data = inflater.unconsumed_tail or file.read(io.DEFAULT_BUFFER_SIZE)
            chunk = inflater.decompress(data, CHUNK)
            if not data and not chunk:
                raise CutShort
            yield chunk
    except zlib.error as error:
        raise Damaged from error
    file.seek(-len(inflater.unused_data), io.SEEK_CUR)


def _zstd(file: BinaryIO) -> Iterator[bytes]:
    """Decompress zstd by frames, because the library's own reader takes a cut file for a whole one."""
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    frame, data = decompressor.decompressobj(), b""
    try:
        while data := data or file.read(_ZSTD_INPUT):
            if frame.eof:
                frame = decompressor.decompressobj()
            yield frame.decompress(data)
            data = frame.unused_data if frame.eof else b""
    except zstandard.ZstdError as error:
        raise Damaged from error
    if not frame.eof:
        raise CutShort


class Forward:
    """Chunks as a file that only moves on. It ends where the damage starts."""

    def __init__(self, source: Iterator[bytes]) -> None:
        self._source = source
        self._chunk = io.BytesIO()
        self._position = 0
        self._damage: Damaged | None = None
        self._has_ended = False
        self.last = b""  # what the latest `read` gave

    def take(self, size: int) -> Iterator[bytes]:
        """The next `size` bytes, or as many as there are."""
        while size > 0:
            if data := self._chunk.read(size):
                size -= len(data)
                self._position += len(data)
                yield data
                continue
            try:
                self._chunk = io.BytesIO(next(self._source))
            except Damaged as damage:
                self._damage = damage
            except StopIteration:
                self._has_ended = True
                return

    def fault(self) -> Damaged:
        """Say why what was expected here is not."""
        return self._damage or (CutShort() if self._has_ended else Damaged())

    def exactly(self, size: int) -> Iterator[bytes]:
        end = self._position + size
        yield from self.take(size)
        if self._position != end:
            raise self.fault()

    def rest(self) -> Iterator[bytes]:
        yield from self.take(sys.maxsize)
        if self._damage:
            raise self._damage

    def read(self, size: int) -> bytes:
        if size > CHUNK:  # only headers are read whole
            raise Damaged
        self.last = b"".join(self.take(size))
        return self.last

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        for _ in self.exactly(position - self._position):
            pass
