"""Send what is new in this machine's logs to a team server. It needs no store, and no Django."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

import msgspec
import zstandard

from ingest.formats.pushed.records import HEADER, Record
from ingest.sources.push.outgoing import Outgoing, PushSummary
from ingest.sources.push.receipts import Receipt, Receipts
from ingest.sources.push.server import PushFailed, Server
from ingest.sources.walk import File
from ingest.trace.limits import MB

# Before compression. What is sent then mostly fits the 1 MB that a proxy allows by default.
UPLOAD_BYTES = 3 * MB
# A server that takes longer to read an upload has it safe all the same.
CONFIRM_SECONDS = 30


class Push:
    """Sends files to a server. `again` sends as if nothing had been sent."""

    def __init__(self, receipts: Receipts, excluded: Collection[str], again: bool = False) -> None:
        self.receipts, self.again = receipts, again
        self.outgoing = Outgoing(excluded)

    def send(self, files: Iterable[File], server: Server) -> PushSummary:
        arrivals, paths = [], set[Path]()
        for lines, complete in self._uploads(files):
            if lines:
                packed = zstandard.compress(lines, 9)
                arrivals.append(server.send(packed))
                self.outgoing.summary.packed_bytes += len(packed)
            self.receipts.keep(complete)
            paths.update(complete)
        until = time.monotonic() + CONFIRM_SECONDS
        for arrival in arrivals:
            if failure := server.failure_of(arrival, until):
                self.receipts.forget(paths)
                raise PushFailed(f"the server could not read the push: {failure}")
        return self.outgoing.summary

    def rehearse(self, files: Iterable[File], show: Callable[[bytes], object]) -> PushSummary:
        """Show what `send` would send, before compression, and note nothing as sent."""
        for lines, _ in self._uploads(files):
            if lines:
                show(lines)
                self.outgoing.summary.packed_bytes += len(zstandard.compress(lines, 9))
        return self.outgoing.summary

    def _uploads(self, files: Iterable[File]) -> Iterator[tuple[bytes, dict[Path, Receipt]]]:
        """Give each upload, with the receipts of the files that it completes."""
        self.outgoing.summary = PushSummary()
        complete: dict[Path, Receipt] = {}
        lines, size = [], 0
        for record in self._records(files, complete):
            lines.append(msgspec.json.encode(record))
            size += len(lines[-1])
            if size >= UPLOAD_BYTES:
                yield _joined(lines), dict(complete)
                lines, size = [], 0
                complete.clear()
        yield _joined(lines), complete

    def _records(self, files: Iterable[File], complete: dict[Path, Receipt]) -> Iterator[Record]:
        """Give the records to send. A file is put in `complete` once its last record has been given."""
        in_pieces = {}
        for file in files:
            receipt = Receipt() if self.again else self.receipts.of(file.path)
            stamp, versions, held = receipt.stamp, receipt.versions, self.outgoing.pieces_held
            yield from self.outgoing.runs(file, receipt)
            if self.outgoing.pieces_held != held:
                in_pieces[file.path] = receipt
            elif not stamp or (receipt.stamp, receipt.versions) != (stamp, versions):
                complete[file.path] = receipt
        yield from self.outgoing.pieces()
        complete |= in_pieces
        self.again = False


def _joined(lines: list[bytes]) -> bytes:
    return b"\n".join([HEADER, *lines, b""]) if lines else b""
