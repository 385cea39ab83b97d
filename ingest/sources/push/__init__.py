"""Send what is new in this machine's logs to a team server. It needs no store, and no Django."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

import zstandard

from ingest.formats.pushed.records import HEADER
from ingest.sources.following import likely_to_grow
from ingest.sources.push.outgoing import Line, Outgoing, PushSummary
from ingest.sources.push.receipts import Receipt, Receipts, SentRun, Upload
from ingest.sources.push.server import PushFailed, Server, TooLarge, Verdict
from ingest.sources.walk import File
from ingest.trace.limits import MB

# Before compression. What is sent then mostly fits the 1 MB that a proxy allows by default.
UPLOAD_BYTES = 3 * MB
# A server that takes longer to read an upload has it safe, and the next push asks how it went.
CONFIRM_SECONDS = 30
WATCHING_CONFIRM_SECONDS = 0.5  # once it follows changes, as the next must not wait


class Push:
    """Sends files to a server. `again` sends as if nothing had been sent.

    One that is to `watch` is given all files first, and from then on those that change.
    """

    def __init__(
        self, receipts: Receipts, excluded: Collection[str], again: bool = False, watch: bool = False
    ) -> None:
        self.receipts, self.again, self.watch = receipts, again, watch
        self._is_following = False
        # The receipts of large logs that are growing. One that is lost only has some steps sent again.
        self._unwritten: dict[Path, Receipt] = {}
        self.outgoing = Outgoing(excluded)
        self._has_asked = False  # whether the server takes this token's uploads

    def send(self, files: Iterable[File], server: Server) -> PushSummary:
        files, summary = list(files), self.outgoing.begin()
        self._confirm(server, 0)
        self._upload(files, server)
        if not self._has_asked:
            server.check()
            self._has_asked = True
        if suspects := self._confirm(
            server, WATCHING_CONFIRM_SECONDS if self._is_following else CONFIRM_SECONDS
        ):
            # The server did not say which run it failed at, so each goes alone.
            self.outgoing.summary = PushSummary(refused=summary.refused)
            self._upload([file for file in files if file.path.absolute() in suspects], server, singly=True)
            self._confirm(server, CONFIRM_SECONDS)
        summary.unconfirmed = len({run.mark for _, each in self.receipts.unconfirmed() for run in each.runs})
        summary.conclude()
        self._is_following = self.watch
        return summary

    def rehearse(self, files: Iterable[File], show: Callable[[bytes], object]) -> PushSummary:
        """Show what `send` would send, before compression, and note nothing as sent."""
        summary = self.outgoing.begin()
        for lines, _ in self._uploads(files):
            if lines:
                show(joined := _joined(lines))
                summary.packed_bytes += len(zstandard.compress(joined, 9))
        summary.conclude()
        return summary

    def _upload(self, files: Iterable[File], server: Server, singly: bool = False) -> None:
        for lines, complete in self._uploads(files, singly):
            self.receipts.keep(complete, self._deliver(lines, server) if lines else None)

    def _deliver(self, lines: list[Line], server: Server) -> Upload | None:
        """Upload lines. Gives what must yet be confirmed."""
        packed, growth_of = zstandard.compress(_joined(lines), 9), lines[0].growth_of
        runs = list(dict.fromkeys(line.run for line in lines))
        self._has_asked = True
        try:
            arrival = server.send(packed, at_once=bool(growth_of))
        except TooLarge as error:
            return Upload(runs, failure=str(error))
        self.outgoing.summary.packed_bytes += len(packed)
        if arrival is None:
            self.outgoing.server_knows_size = True
            return None
        self.outgoing.logs.note_whole(runs[0].place, growth_of)  # as the server's worker handles it
        return Upload(runs, arrival)

    def _confirm(self, server: Server, seconds: float) -> set[Path]:
        """Ask how the uploads went, and take back the receipts of runs that were not stored.

        Gives the files of those uploads that failed for a fault in one of several runs.
        """
        until, suspects, summary = time.monotonic() + seconds, set[Path](), self.outgoing.summary
        for number, upload in self.receipts.unconfirmed():
            marks = {run.mark for run in upload.runs}
            verdict = (
                Verdict({}, upload.failure)
                if upload.failure
                else server.verdict(upload.arrival, marks, until)
            )
            if verdict is None:
                continue
            refused: dict[SentRun, bool] = {}
            for run in upload.runs:
                refusal = verdict.refused.get(run.mark)
                if refusal or verdict.failure:
                    refused[run] = bool(refusal and refusal["deleted"])
                    summary.refuse(run, refusal["reason"] if refusal else verdict.failure)
            self.receipts.settle(number, refused)
            for run in refused:
                self.outgoing.logs.drop(run.place)
                self._unwritten.pop(run.place, None)
            if verdict.is_servers_fault:
                raise PushFailed(f"the server could not read the push: {verdict.failure}")
            if verdict.failure and len(marks) > 1:
                suspects.update(run.place for run in upload.runs)
        return suspects

    def _uploads(
        self, files: Iterable[File], singly: bool = False
    ) -> Iterator[tuple[list[Line], dict[Path, Receipt]]]:
        """Give each upload, with the receipts of the files that it completes."""
        complete: dict[Path, Receipt] = {}
        lines: list[Line] = []
        size = 0
        for line in self._lines(files, complete):
            is_alone = singly or line.growth_of or (lines and lines[-1].growth_of)
            if lines and (size >= UPLOAD_BYTES or (is_alone and line.run.mark != lines[-1].run.mark)):
                yield lines, dict(complete)
                lines, size = [], 0
                complete.clear()
            lines.append(line)
            size += len(line.data)
        yield lines, complete

    def _lines(self, files: Iterable[File], complete: dict[Path, Receipt]) -> Iterator[Line]:
        """Give the lines to send. A file is put in `complete` once its last line has been given."""
        in_pieces, files = {}, list(files)
        likely = likely_to_grow(files) if self.watch else []
        for file in files:
            receipt = self._unwritten.pop(file.path, None)
            receipt = receipt or (Receipt() if self.again else self.receipts.of(file.path))
            stamp, versions, held = receipt.stamp, receipt.versions, self.outgoing.pieces_held
            yield from self.outgoing.runs(file, receipt, self._is_following or file in likely)
            if self.outgoing.pieces_held != held:
                in_pieces[file.path] = receipt
            elif file in self.outgoing.logs and not receipt.stamp:
                self._unwritten[file.path] = receipt
            elif not stamp or (receipt.stamp, receipt.versions) != (stamp, versions):
                complete[file.path] = receipt
        yield from self.outgoing.pieces()
        complete |= in_pieces
        self.again = False


def _joined(lines: list[Line]) -> bytes:
    return b"\n".join([HEADER, *(line.data for line in lines), b""])
