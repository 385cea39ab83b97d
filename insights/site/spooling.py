"""Keep all the files of an upload in one temporary file.

Django's own handler holds one open for each, and a process may often open only 256 or 1,024.
"""

import io
import tempfile
from functools import cached_property
from typing import IO, Any

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler


class SpoolingHandler(FileUploadHandler):
    @cached_property
    def _spool(self) -> IO[bytes]:
        return tempfile.TemporaryFile()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self._spool.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        part: Any = _Part(self._spool, self._spool.tell() - file_size, file_size)
        return UploadedFile(part, self.file_name, self.content_type, file_size, self.charset)


class _Part(io.RawIOBase):
    """A stretch of a file, read as a file. Django closes all parts together, when the request ends."""

    def __init__(self, whole: IO[bytes], start: int, size: int) -> None:
        self._whole, self._start, self._size = whole, start, size
        self._position = 0

    def readinto(self, buffer: Any) -> int:
        self._whole.seek(self._start + self._position)
        data = self._whole.read(max(0, min(len(buffer), self._size - self._position)))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def close(self) -> None:
        self._whole.close()
        super().close()
