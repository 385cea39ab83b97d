"""Save a run whose id does not settle which conversation it is, or which stretch of one.

It joins the stored run that it is a copy or a window of. If another conversation has its id, it gets a longer
one. A window that overlaps several stored runs makes one of them.

This serves chat messages, tau2-bench, and ATIF without subagents or continuations. Of two with one id:

- A longer and a shorter copy are one run. Without a UUID, their results, usage, models and repositories must
  agree.
- Two that begin alike and then part are two runs, unless they have a UUID and times show a shared reply.
- Windows with times are one run if they overlap. With a UUID they also are if they touch or leave a gap,
  unless both start with the same prompt and input.
- Windows without times are two runs, and their overlap counts twice.

Conversations that differ only in their system prompt are one run. If more than eight in a file share an id
and a first prompt, and have no times, a copy in another order can count twice.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Abs
from msgspec.structs import replace

from ingest import models
from ingest.models.runs import AGENT_CHARACTERS
from ingest.redact import redact_run, redact_text
from ingest.store.database import execute, key_of, writing
from ingest.store.deleted import Deleted, label_key
from ingest.store.load import Stored, load
from ingest.store.merge import merge
from ingest.store.overlap import Overlap
from ingest.store.save import Origin, Result, opening_of, portions_of, save
from ingest.store.totals import time_of
from ingest.trace import Run
from ingest.trace.reading import Reading, times_in

_MOST_COMPARED = 8  # of the runs that only share its label. A task's id can have thousands
_LONGER = "~"  # between an id and what tells this conversation from another of that id
_ANY_RELATIVE = """
    SELECT 1 FROM ingest_run WHERE key = %s OR label = %s
    UNION ALL SELECT 1 FROM ingest_erasedrun WHERE key = %s LIMIT 1
"""


class _Compared(NamedTuple):
    row: models.Run
    overlap: Overlap


def save_labelled(run: Run, origin: Origin) -> Stored | Result:
    """Save as `save` does. Afterwards `run.source_id` is that of the stored run."""
    agent, label = redact_text(run.agent)[:AGENT_CHARACTERS], redact_text(run.label or "")
    key = key_of(agent, redact_text(run.source_id))
    with writing():  # two windows of one conversation must not both find that they are the first
        if not execute(_ANY_RELATIVE, key, label, label_key(agent, label)):
            return save(run, origin)
        redact_run(run)
        run.agent = run.agent[:AGENT_CHARACTERS]
        return _Search(run, origin).save()


def find_copy(row: models.Run) -> models.Run | None:
    """Find its new person's own copy of a labelled run that was handed over. Call it while `writing`.

    If another conversation of theirs has its id, it gets a longer one.
    """
    run, theirs = load(row).run, models.Run.objects.filter(person=row.person_id).exclude(id=row.id)
    likely = Q(opening=row.opening)
    if row.started_at:
        likely |= Q(started_at__lte=row.ended_at, ended_at__gte=row.started_at)
    family = theirs.filter(likely, label=row.label, agent=row.agent, withdrawn=False).exclude(key=row.key)
    # A copy has the same tokens, however many runs share the label.
    nearest = family.order_by(Abs(F("input") + F("output") - row.input - row.output), "id")
    for other in (*theirs.filter(key=row.key), *nearest[:_MOST_COMPARED]):
        overlap = Overlap(load(other).run, run, other.reader_version == row.reader_version)
        if overlap.is_one_conversation:
            return other
        if other.key == row.key:
            row.source_id += f"{_LONGER}{overlap.parting()[:8]}"
            row.key = key_of(row.agent, row.source_id)
            row.save(update_fields=["source_id", "key"])
            models.Handover.objects.get_or_create(key=row.key, defaults={"person_id": row.person_id})
    return None


class _Search:
    def __init__(self, run: Run, origin: Origin) -> None:
        self.run, self.origin = run, origin
        reading = origin.reading or Reading()
        self.version = reading.version
        own = Q(person=origin.person)
        if origin.person is None:  # `save` then goes on with a run that was handed over
            own |= Q(Exists(models.Handover.objects.filter(key=OuterRef("key"), person=OuterRef("person"))))
        self.rows = models.Run.objects.filter(own, withdrawn=False)
        self.deleted = Deleted(run, reading.versions, origin.person)

    def save(self) -> Stored | Result:
        namesakes, free_id = self._namesakes()
        others = [self._compare(row) for row in islice(self._others(namesakes), _MOST_COMPARED)]
        if namesakes and namesakes[0].row.reader_version < self.version and not namesakes[0].row.label:
            if namesakes[0].overlap.is_read_again:
                return save(self.run, self.origin)
            if self._is_mixed(namesakes[0], [*namesakes[1:], *others]):
                return save(self.run, self.origin, replace=True)
        same = [each for each in (*namesakes, *others) if each.overlap.is_one_conversation]
        if same:
            return self._join(same[0], [each for each in same[1:] if each.overlap.is_window])
        for row, _ in (*namesakes, *others):
            # An older reader may have made anything of the same file. Before labels, it may have mixed runs.
            is_namesake = f"{row.source_id}{_LONGER}".startswith(f"{self.run.source_id}{_LONGER}")
            if is_namesake and row.file == self.origin.file and row.reader_version < self.version:
                self.run.source_id = row.source_id
                return save(self.run, self.origin, replace=not row.label)
        if self.deleted.is_copy():
            return Result.ERASED
        if namesakes:
            _take_back(namesakes[0])
        self.run.source_id = free_id
        return save(self.run, self.origin)

    def _compare(self, row: models.Run) -> _Compared:
        return _Compared(row, Overlap(load(row).run, self.run, row.reader_version == self.version))

    def _namesakes(self) -> tuple[list[_Compared], str]:
        """Follow its id through the conversations that have it. Gives those, and the id that it ends at."""
        found, source_id = [], self.run.source_id
        while True:
            if row := self.rows.filter(key=key_of(self.run.agent, source_id)).first():
                found.append(self._compare(row))
                parting = None if found[-1].overlap.is_one_conversation else found[-1].overlap.parting()
            else:
                parting = self.deleted.parting(source_id)
            if not parting:
                return found, source_id
            source_id = f"{self.run.source_id}{_LONGER}{parting[:8]}"
            if any(each.row.source_id == source_id for each in found):
                source_id += str(len(found))

    def _others(self, known: list[_Compared]) -> Iterator[models.Run]:
        """Give the other runs of its label that it can be part of, the likeliest first."""
        near = Q(opening=opening_of(self.run))
        likely = Q(file=self.origin.file, source_id__startswith=self.run.source_id)
        if times := times_in(self.run):
            likely |= Q(started_at__lte=time_of(max(times)), ended_at__gte=time_of(min(times)))
            if self.run.label_is_unique:
                near |= Q(started_at__isnull=False)
        family: QuerySet[models.Run] = self.rows.filter(label=self.run.label, agent=self.run.agent)
        family = family.exclude(id__in=[each.row.id for each in known]).order_by("id")
        yield from family.filter(likely)[:_MOST_COMPARED]
        yield from family.filter(near).exclude(likely)[:_MOST_COMPARED]

    def _is_mixed(self, old: _Compared, others: list[_Compared]) -> bool:
        """Tell whether a run from before labels is this conversation, merged with one of the others."""
        if old.overlap.is_window:
            return False
        untold = {step.key for step in old.overlap.stored.steps} - old.overlap.told_in_place()
        if not untold:
            return False
        for other in others:
            untold -= Overlap(old.overlap.stored, other.overlap.stored, False).told_in_place()
        return not untold and not any(other.overlap.is_one_conversation for other in others)

    def _join(self, first: _Compared, bridged: list[_Compared]) -> Stored | Result:
        overlap, joined = first.overlap, []
        by_one_reader = first.row.reader_version == self.version
        for row, other in bridged:
            part = Overlap(other.stored, overlap.new, row.reader_version == self.version)
            if part.is_window and not (row.expired or first.row.expired):
                both = replace(merge(other.stored, part.rekeyed()), label_is_unique=self.run.label_is_unique)
                if (whole := Overlap(overlap.stored, both, by_one_reader)).is_one_conversation:
                    overlap = whole
                    joined.append(row.id)
        self.run.source_id = first.row.source_id
        result = save(replace(overlap.rekeyed(), source_id=first.row.source_id), self.origin)
        if joined and result is not Result.ERASED:
            self.rows.filter(id__in=joined).update(withdrawn=True)
        return result


def _take_back(other: _Compared) -> None:
    """Drop from a run what an older reader had merged into it from the new run's conversation."""
    newest, *older = portions_of(other.row)
    steps = {key for portion in older for key in portion.steps}
    if steps and steps <= other.overlap.told_in_place():
        run, calls = other.overlap.stored, {key for portion in older for key in portion.calls}
        own = replace(
            run,
            steps=[step for step in run.steps if step.key not in steps],
            calls=[call for call in run.calls if call.key not in calls],
        )
        save(own, Origin(other.row.file, "", other.row.person_id, reading=newest.reading), replace=True)
