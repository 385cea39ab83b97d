"""The entries of a zip or a tar, in order. Nothing here writes a file."""

import contextlib
import io
import mmap
import stat
import struct
import tarfile
import zipfile
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple, cast

from ingest.sources.unpack.streams import CutShort, Damaged, Forward, chunks, deflated

ZIP_ENTRY = b"PK\3\4"
ZIP_MAGIC = (ZIP_ENTRY, b"PK\5\6")

_NOT_A_FILE = "a link or special file, which is not followed"
_ENCRYPTED = "encrypted: pack it again without a password"
_UNKNOWN_METHOD = "compressed by a method that cannot be read: pack it again as .tar.gz"
_ZIP_HEADER = struct.Struct("<6xHH8xL4xHH")
_PASSWORD_FLAG, _SIZE_FOLLOWS_FLAG, _UTF8_FLAG = 0x1, 0x8, 0x800


class Entry(NamedTuple):
    """A file or folder in an archive.

    A folder has neither content nor a problem. Content must be read before the next entry is asked for.
    """

    name: str
    content: Iterator[bytes] | None = None
    problem: str | None = None


def is_tar(head: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "utf-8", "replace")
    except tarfile.HeaderError:
        return False
    return True


def tar_entries(source: Iterator[bytes]) -> Iterator[Entry]:
    stream = Forward(source)
    try:
        with tarfile.TarFile(fileobj=cast(BinaryIO, stream), encoding="utf-8", errors="replace") as archive:
            for info in archive:
                if info.isfile() and not info.issparse():
                    yield Entry(info.name, stream.exactly(info.size))
                else:
                    yield Entry(info.name, problem=None if info.isdir() else _NOT_A_FILE)
    except (tarfile.TarError, ValueError, IndexError, RecursionError) as error:
        raise stream.fault() from error
    # tarfile takes a broken header for the end, and a compressor checks its sum only after the padding.
    ended = stream.last == bytes(tarfile.BLOCKSIZE)
    if not ended or any(chunk.strip(b"\0") for chunk in stream.rest()):
        raise stream.fault()


def zip_entries(file: io.BufferedReader) -> Iterator[Entry]:
    try:
        archive = zipfile.ZipFile(file)
        # In a cut zip, the last directory may be that of another zip inside it.
        whole = min((info.header_offset for info in archive.infolist()), default=0) == 0
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        whole = False
    if not whole:
        yield from _salvaged(file)
        raise CutShort
    for info in archive.infolist():
        name = (
            info.filename
            if info.flag_bits & _UTF8_FLAG
            else _zip_name(info.filename.encode("cp437", "replace"))
        )
        if name.endswith(("/", "\\")):
            yield Entry(name)
        elif stat.S_IFMT(info.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFIFO):  # FIFO: `zip -`
            yield Entry(name, problem=_NOT_A_FILE)
        elif info.flag_bits & _PASSWORD_FLAG:
            yield Entry(name, problem=_ENCRYPTED)
        elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # zipfile inflates bzip2 and LZMA with no cap on memory, and knows no Deflate64.
            yield Entry(name, problem=_UNKNOWN_METHOD)
        else:
            yield Entry(name, _zip_content(archive, info))


def _zip_name(written: bytes) -> str:
    """Decode the name of a zip's entry. macOS writes UTF-8 without saying so."""
    with contextlib.suppress(UnicodeDecodeError):
        return written.decode()
    return written.decode("cp437")


def _zip_content(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    try:
        with archive.open(info) as stream:
            yield from chunks(cast(io.BufferedIOBase, stream))
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError, OverflowError) as error:
        raise Damaged from error


def _salvaged(file: io.BufferedReader) -> Iterator[Entry]:
    """Read a cut zip by the header in front of each entry, since its directory was at the end."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        position = 0
        while 0 <= (position := data.find(ZIP_ENTRY, position)) <= len(data) - _ZIP_HEADER.size:
            flags, method, size, name_length, extra_length = _ZIP_HEADER.unpack_from(data, position)
            file.seek(position + _ZIP_HEADER.size)
            name = _zip_name(file.read(name_length))
            start = file.seek(extra_length, io.SEEK_CUR)
            if name.endswith(("/", "\\")):
                yield Entry(name)
            elif flags & _PASSWORD_FLAG:
                yield Entry(name, problem=_ENCRYPTED)
            elif method == zipfile.ZIP_DEFLATED:
                yield Entry(name, deflated(file))
            elif method == zipfile.ZIP_STORED and not flags & _SIZE_FOLLOWS_FLAG:
                yield Entry(name, Forward(chunks(file)).exactly(size))
                file.seek(start + size)
            else:
                yield Entry(name, problem=_UNKNOWN_METHOD)
            position = file.tell()
