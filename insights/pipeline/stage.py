"""What a stage is, and which of its subjects are due."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.models import QuerySet

from ingest.models import Run
from ingest.redact import redact_text
from ingest.store.database import batches, execute, insert, slots
from insights.models import StageRecord

Id = Any  # of a subject: a number, or an insight's fingerprint
ERROR_CHARACTERS = 300
_BLANK_RECORD = {
    "version": "",
    "requested": 0,
    "answered": 0,
    "error": "",
    "open_attempts": 0,
    "killed": False,
}


@dataclass(frozen=True)
class Stage:
    """One step of the pipeline, done for each run, project, assembly or insight.

    A subject is due if the stage has a new version since its record was made, if the stage was requested
    again for it, or if it is among the `waiting`. One that failed stays aside until it changes or one
    of the first two holds. One that killed a process waits for a new version, or for a person.

    It may be sent to a child process, so none of its functions can be a lambda.
    """

    name: str
    subjects: type[models.Model]
    version: Callable[[], str]  # a hash of the code and settings that its results depend on
    # Does one subject, and calls `Attempt.finish` in the transaction that writes the results.
    work: Callable[["Attempt"], None]
    waiting: Callable[["Stage"], Iterable[Id]]  # the subjects that have something new for it

    @property
    def subject(self) -> str:
        """The field of `StageRecord` that names its subjects."""
        return self.subjects.__name__.lower()

    @property
    def has_revisions(self) -> bool:
        return hasattr(self.subjects, "revision")

    def records(self, ids: Iterable[Id] | None = None) -> QuerySet[StageRecord]:
        records = StageRecord.objects.filter(stage=self.name)
        return records if ids is None else records.filter(**{f"{self.subject}__in": ids})

    def request(self, ids: Iterable[Id]) -> None:
        """Make these subjects due, as an input other than their revision changed. Call it while `writing`."""
        for batch in batches(list(ids)):
            self.add_records(batch)
            self.update(batch, "requested = requested + 1")

    def add_records(self, ids: Iterable[Id], version: str = "") -> None:
        """Give a record to those of these subjects that have none. With no version, it is due."""
        if missing := [each for each, known in self.select(ids, "record.id") if known is None]:
            values = _BLANK_RECORD | {"version": version}
            columns = ("stage", f"{self.subject}_id", *values)
            insert(StageRecord, columns, [(self.name, each, *values.values()) for each in missing])

    # What follows is plain SQL. It runs all the time, and the ORM takes longer to build it than it to run.

    def due(self, but: Collection[Id] = ()) -> list[Id]:
        """List the subjects that it has to do, `but` for these. Of a run, only a new revision is put off."""
        version = self.version()
        records = f"SELECT {self.subject}_id FROM insights_stagerecord WHERE stage = %s AND"
        # Each part uses an index, where "not equal" or "or" would read every record.
        parts = f"{records} version < %s UNION {records} version > %s UNION {records} requested > answered"
        changed = {each for (each,) in execute(parts, self.name, version, self.name, version, self.name)}
        due = changed.union(self.waiting(self)).difference(but) | (changed if self.has_revisions else set())
        return sorted(due - self._staying_aside(version, changed)) if due else []

    def _staying_aside(self, version: str, changed: set[Id]) -> set[Id]:
        is_as_read = "record.revision = subject.revision" if self.has_revisions else "TRUE"
        failed = execute(
            f"SELECT subject.id, {is_as_read}, record.killed AND record.version = %s "
            f"FROM insights_stagerecord record JOIN {self.subjects._meta.db_table} subject "
            f"ON subject.id = record.{self.subject}_id WHERE record.stage = %s AND record.error > ''",
            version,
            self.name,
        )
        return {each for each, as_read, is_deadly in failed if is_deadly or (as_read and each not in changed)}

    def has_read(self, subject: Id) -> bool:
        """Tell whether it has seen a subject's present revision."""
        return any(same for _, same in self.select([subject], "record.revision = subject.revision"))

    def lacking(self, condition: str) -> list[Id]:
        """List the subjects that have no `record` which meets this condition."""
        rows = execute(
            f"SELECT subject.id FROM {self.subjects._meta.db_table} subject WHERE NOT EXISTS ("
            f"SELECT 1 FROM insights_stagerecord record WHERE record.{self.subject}_id = subject.id "
            f"AND record.stage = %s AND {condition})",
            self.name,
        )
        return [each for (each,) in rows]

    def select(self, ids: Iterable[Id], columns: str) -> list[tuple[Any, ...]]:
        """Read the id and these columns of each `subject` that still exists, and of its `record`."""
        ids = list(ids)
        return execute(
            f"SELECT subject.id, {columns} FROM {self.subjects._meta.db_table} subject "
            f"LEFT JOIN insights_stagerecord record ON record.{self.subject}_id = subject.id "
            f"AND record.stage = %s WHERE subject.id IN {slots(ids)} ORDER BY subject.id",
            self.name,
            *ids,
        )

    def update(self, ids: Iterable[Id], assignments: str, *values: object) -> None:
        """Change records one by one: for a list of ids, SQLite may choose to read all of the stage's."""
        sql = f"UPDATE insights_stagerecord SET {assignments} WHERE stage = %s AND {self.subject}_id = %s"
        for each in ids:
            execute(sql, *values, self.name, each)


def unread(stage: Stage) -> list[Id]:
    """Find the subjects whose present revision the stage has not read."""
    return stage.lacking("record.revision = subject.revision")


def unrecorded(stage: Stage) -> list[Id]:
    """Find the subjects that the stage has never seen."""
    return stage.lacking("TRUE")


@dataclass
class Attempt:
    """A stage's try at one subject, with the state of its inputs when the try began."""

    stage: Stage
    id: Id
    version: str
    revision: int | None
    requested: int
    finished: bool = False

    def is_current(self) -> bool:
        """Tell whether its inputs are as they were. If not, it stays due. Call it while `writing`."""
        revision = "subject.revision" if self.stage.has_revisions else "NULL"
        now = self.stage.select([self.id], f"{revision}, record.requested")
        return now == [(self.id, self.revision, self.requested)]

    def may_write(self, row: Run) -> bool:
        """Tell whether to store what it made of this run. Call it while `writing`.

        It may also if the run has grown meanwhile, or a busy log would get no results. It then stays due.
        """
        of_run = "subject.revision, subject.step_count, subject.project_id, subject.expired"
        now = self.stage.select([self.id], f"{of_run}, record.requested, record.revision")
        if not now or self.revision is None:
            return False
        _, revision, steps, project, expired, requested, last_read = now[0]
        has_grown = steps > row.step_count and project == row.project_id and not expired
        is_newest = (last_read or 0) <= self.revision
        return bool(requested == self.requested and (revision == self.revision or (has_grown and is_newest)))

    def is_overtaken(self) -> bool:
        """Tell whether another process has finished with newer inputs. Call it while `writing`."""
        return not self.stage.records([self.id]).filter(answered__lte=self.requested).exists()

    def finish(self, error: str = "", killed: bool = False) -> None:
        """Record what it read, and how it ended. Call it while `writing`."""
        self.stage.update(
            [self.id],
            "revision = %s, version = %s, answered = %s, error = %s, killed = %s, open_attempts = 0",
            *(self.revision, self.version, self.requested, error, killed),
        )
        self.finished = True


def error_text(error: BaseException) -> str:
    """Put an error on one short line that is safe to store."""
    return redact_text(" ".join(f"{type(error).__name__}: {error}".split()))[:ERROR_CHARACTERS]
