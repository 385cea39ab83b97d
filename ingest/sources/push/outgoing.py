"""From files on this machine to the records that leave it: redacted, new, and not of an excluded project."""

import logging
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ingest import formats
from ingest.formats import readings
from ingest.formats.pushed.records import Record
from ingest.formats.shared.refusals import fault, mark_of
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import hash_of
from ingest.redact import redact_piece, redact_run, redact_text
from ingest.sources.following import Following
from ingest.sources.following.followed_log import FollowedLog
from ingest.sources.following.growth import Growth
from ingest.sources.push.delta import can_go_in_part, delta, mark, marks_after, marks_of, parts
from ingest.sources.push.receipts import Receipt, SentRun
from ingest.sources.walk import File, opened
from ingest.trace import Piece, Run, limits
from ingest.trace.addresses import Repositories, address_of, may_be_same
from ingest.trace.limits import Unreadable
from ingest.trace.projects import clue_of, remote_of
from ingest.trace.reading import FIRST_VERSIONS, Reading, size_of

log = logging.getLogger(__name__)


class Line(NamedTuple):
    """A record as it is sent."""

    data: bytes
    run: SentRun
    growth_of: int = 0  # if it only adds to a run that was sent: that run's bytes in its log


@dataclass
class PushSummary:
    """Runs by their project's address, and what was passed over."""

    sent: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    excluded: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    skipped: list[tuple[str, str]] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    traces: int = 0  # files that hold runs, new or not
    packed_bytes: int = 0
    refused: dict[str, tuple[SentRun, str]] = field(default_factory=dict)  # by mark, with the reason
    unsendable: list[tuple[SentRun, str]] = field(default_factory=list)  # refused on this machine
    deleted_earlier: list[SentRun] = field(default_factory=list)  # as an earlier push was told
    unconfirmed: int = 0  # runs that the server has, and has not yet read

    def send(self, project: str, mark: str) -> None:
        """Count a run as sent. If the server refused it before, it now has another chance."""
        self.sent[project].add(mark)
        self.refused.pop(mark, None)

    def refuse(self, run: SentRun, reason: str) -> None:
        self.refused[run.mark] = run, reason

    def conclude(self) -> None:
        """Count each run that was refused, here or there, as that alone."""
        self.refused |= {run.mark: (run, reason) for run, reason in self.unsendable}
        stored = {project: marks - self.refused.keys() for project, marks in self.sent.items()}
        self.sent = {project: marks for project, marks in stored.items() if marks}
        self.deleted_earlier = [run for run in self.deleted_earlier if run.mark not in self.refused]

    def counted(self, runs: dict[str, set[str]]) -> list[tuple[str, int]]:
        """Count the `sent` or the `excluded` runs by the shortest names that tell their projects apart."""
        addresses = {*self.sent, *self.excluded}
        repositories = Repositories(addresses)
        names = repositories.shown_names(map(repositories.key, addresses))
        by_name: dict[str, set[str]] = defaultdict(set)
        for address, keys in runs.items():
            by_name[names[repositories.key(address)]] |= keys
        return sorted((name, len(keys)) for name, keys in by_name.items())


class Outgoing:
    def __init__(self, excluded: Collection[str]) -> None:
        self.logs = Following()
        self.server_knows_size = False  # as one does that has stored an upload at once
        self.excluded = sorted({name.strip().lower() for name in excluded})
        self.summary = PushSummary()
        # Of runs in pieces. One file, such as an OpenHands conversation's state, may name it for all.
        self.projects: dict[str, str] = {}
        self.held: dict[str, list[tuple[Record, SentRun, Receipt]]] = defaultdict(list)
        self.pieces_held = 0  # ever

    def begin(self) -> PushSummary:
        self.summary = PushSummary()
        return self.summary

    def runs(self, file: File, receipt: Receipt, may_grow: bool = False) -> Iterator[Line]:
        """Give what is new in a file, and note it in the receipt. Its pieces are held back for `pieces`.

        A log that `may_grow` is kept in `logs`, and is read on from there.
        """
        stamp = hash_of(file.stamp, self.excluded)
        self.projects |= receipt.projects
        is_sent = bool(file.stamp) and receipt.is_for(stamp) and file not in self.logs
        followed = self.logs.read_on(file) if may_grow else None
        if not is_sent:
            receipt.stamp, receipt.skipped, receipt.versions, receipt.deleted = stamp, [], {}, []
            yield from self._read_on(followed, receipt) if followed else self._read_whole(file, receipt)
        self.summary.skipped += receipt.skipped
        self.summary.deleted_earlier += receipt.deleted
        self.summary.traces += bool(receipt.runs or receipt.projects or not receipt.skipped)

    def pieces(self) -> Iterator[Line]:
        """Give the pieces that were held until their runs' projects could be told."""
        while self.held:
            key, held = self.held.popitem()
            project = self._project_of(key, [record for record, *_ in held])
            for record, sent, receipt in held:
                receipt.projects[key] = project
                if self._is_excluded(project):
                    self.summary.excluded[project].add(key)
                elif (marked := _mark_of_piece(record)) not in receipt.pieces:
                    receipt.pieces.add(marked)
                    self.summary.send(project, key)
                    yield _line(record, sent)

    def _is_excluded(self, project: str) -> bool:
        """A run that tells only a name stays here if it may be of an excluded repository."""
        return any(name == project or may_be_same(address_of(name), project) for name in self.excluded)

    def _project_of(self, key: str, records: list[Record]) -> str:
        try:
            run = formats.assemble([record.piece for record in records if record.piece])
        except Exception:  # the server will give the reason, once it has all the pieces
            run = None
        if run and (key not in self.projects or run.cwd or run.repository):
            self.projects[key] = clue_of(run, records[0].folder, local=False).address
        return self.projects.get(key, records[0].folder)

    def _read_whole(self, file: File, receipt: Receipt) -> Iterator[Line]:
        with tempfile.TemporaryDirectory(prefix="wheelspin-") as scratch:
            for member in opened(file, Path(scratch)):
                yield from self._read(member, file.path, receipt)
                member.discard()

    def _read_on(self, followed: FollowedLog, receipt: Receipt) -> Iterator[Line]:
        file, source = followed.file, followed.source.name
        blank = Record(_without_home(file.name), redact_text(file.folder.lower()))
        for growth in (each for each in followed.growths if each.has_news):
            with self._refusing(growth.run, blank.file, file.path, receipt):
                yield from self._growth(replace(blank, reading=growth.reading), growth, file.path, receipt)
        receipt.versions[source] = readings.versions_for(source)
        self.summary.notes += followed.notes
        if not followed.is_checked:  # so that it is read again, should this process end before the check
            receipt.stamp = ""

    def _read(self, file: File, path: Path, receipt: Receipt) -> Iterator[Line]:
        """Give what is new in a file, which is at `path` or unpacked from there."""
        name, folder = _without_home(file.name), redact_text(file.folder.lower())
        for item, reading in self._items(file, receipt):
            blank = Record(name, folder, reading=reading)
            with self._refusing(item, name, path, receipt):
                if isinstance(item, Piece):
                    piece = redact_piece(item)
                    record, sent = replace(blank, piece=piece), _sent(piece, name, path)
                    _line(record, sent)  # to learn now whether it can be sent
                    self.held[sent.mark].append((record, sent, receipt))
                    self.pieces_held += 1
                else:
                    yield from self._news(blank, item, path, receipt, not file.unpacked)

    @contextmanager
    def _refusing(self, item: Run | Piece, name: str, path: Path, receipt: Receipt) -> Iterator[None]:
        """Note a run as unsendable if preparing it raises. Its file is then read again next time."""
        try:
            yield
        except Exception as error:
            log.debug("Could not prepare a run of %s", name, exc_info=True)
            reason = str(error) if isinstance(error, Unreadable) else fault("preparing it", error)
            named = replace(item, source_id=redact_text(item.source_id))
            self.summary.unsendable.append((_sent(named, name, path), reason))
            receipt.stamp = ""
            self.logs.drop(path)

    def _growth(self, blank: Record, growth: Growth, path: Path, receipt: Receipt) -> list[Line]:
        """Give what is new in a run of a followed log, and if possible look at no more of it."""
        sent_before = set(receipt.runs)
        if growth.is_new or (lines := self._only_news(blank, growth, path, receipt)) is None:
            self.logs.note_whole(path, growth.size)
            lines = self._news(blank, growth.whole(), path, receipt, local=True)
        return [
            line._replace(growth_of=growth.size) if line.run.key in sent_before else line for line in lines
        ]

    def _only_news(self, blank: Record, growth: Growth, path: Path, receipt: Receipt) -> list[Line] | None:
        """Do as `_news` does, from the changed steps alone. Gives None if that takes the whole run."""
        redact_run(news := growth.news())
        project, sent = _name_project(news, blank.folder, local=True), _sent(news, blank.file, path)
        if self._is_excluded(project):
            self.summary.excluded[project].add(sent.mark)
            receipt.runs.pop(sent.key, None)
            return []
        if not (before := receipt.runs.get(sent.key)):
            return None
        if (marks := marks_after(before, growth, news)) == before:
            return []
        if not can_go_in_part(growth.run, marks, before, self.server_knows_size):
            return None
        lines = self._lines(blank, news, len(marks.steps) + len(marks.calls), sent, project)
        receipt.runs[sent.key] = marks
        return lines

    def _news(self, blank: Record, run: Run, path: Path, receipt: Receipt, local: bool) -> list[Line]:
        redact_run(run)
        project, sent = _name_project(run, blank.folder, local), _sent(run, blank.file, path)
        if self._is_excluded(project):
            self.summary.excluded[project].add(sent.mark)
            return []
        marks = marks_of(run, blank.reading.versions)
        if not (news := delta(run, marks, receipt.runs.get(sent.key))):
            return []
        lines = self._lines(blank, news, size_of(run), sent, project)
        receipt.runs[sent.key] = marks
        return lines

    def _lines(self, blank: Record, news: Run, size: int, sent: SentRun, project: str) -> list[Line]:
        """Write some or all of a run that has so many steps and model calls, and count it as sent."""
        of_all = replace(blank.reading, size=size)
        lines = [_line(replace(blank, run=part, reading=of_all), sent) for part in parts(news)]
        self.summary.send(project, sent.mark)
        return lines

    def _items(self, file: File, receipt: Receipt) -> Iterator[tuple[Run | Piece, Reading]]:
        reason, was_read = "", False
        try:
            if file.problem:
                raise Unreadable(file.problem)
            trace_file = TraceFile(file.path, file.name)
            source = formats.recognise(trace_file)
            for each in readings.read(source, trace_file):
                was_read = True
                yield each
            receipt.versions[source.name] = readings.versions_for(source.name)
            self.summary.notes += trace_file.notes
        except Unreadable as error:
            reason = str(error)
        except OSError as error:
            reason, receipt.stamp = error.strerror or str(error), ""  # it may open next time
        except Exception as error:
            log.debug("Could not read %s", file.name, exc_info=True)
            reason = fault("the reader", error)
        if reason := file.damage_told(was_read) if file.damage else reason:
            receipt.versions[""] = readings.versions_for("")
            receipt.skipped.append((redact_text(file.name), redact_text(reason)))


def _sent(item: Run | Piece, name: str, path: Path) -> SentRun:
    key = hash_of(hash_of(item.agent, item.source_id), name) if isinstance(item, Run) else ""
    return SentRun(mark_of(item), item.source_id, name, bytes(path.absolute()), key)


def _line(record: Record, run: SentRun) -> Line:
    data = msgspec.json.encode(record)
    if len(data) >= limits.LINE_BYTES:
        raise Unreadable(f"a part of it is over the limit of {limits.LINE_BYTES // limits.MB} MB")
    return Line(data, run)


def _name_project(run: Run, folder: str, local: bool) -> str:
    """Write in the run what only this machine can tell of its project, and give the project's address."""
    project = redact_text(clue_of(run, folder, local).address)
    if local and run.cwd and not run.repository:
        run.repository = redact_text(remote_of(run.cwd) or "") or None
    if clue_of(run, folder, local=False).address != project:  # a checkout with no remote
        run.repository = project
    return project


def _mark_of_piece(record: Record) -> int:
    """Hash a piece with the versions that read it. Receipts of release 0.1.0 hold the piece's hash alone."""
    versions = record.reading.versions
    return mark(record.piece if versions == FIRST_VERSIONS else (record.piece, versions))


def _without_home(name: str) -> str:
    home = f"{Path.home().as_posix().rstrip('/')}/"
    return redact_text(f"~/{name.removeprefix(home)}" if home != "/" and name.startswith(home) else name)
