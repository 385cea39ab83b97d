"""Give a person all that belongs to nobody. Where they have the same run, its two copies are merged later."""

from collections import Counter
from typing import TypeVar

from django.db.models import Exists, F, OuterRef, QuerySet

from ingest.formats.otlp import claude_code
from ingest.models import Assembly, ErasedRun, Handover, Import, ImportedFile, ModelCall, Run
from ingest.store import places, stale_days
from ingest.store.copies import count_copies_once
from ingest.store.database import execute, insert, key_of
from ingest.store.totals import add_up

Keyed = TypeVar("Keyed", Run, Assembly, ErasedRun)
_FEEDS = (Import.Source.OTLP, Import.Source.LANGFUSE)  # a person has one import for each name


def unowned(model: type[Keyed]) -> QuerySet[Keyed]:
    """Find the rows that belong to nobody, and have not been handed over."""
    return model.objects.filter(~Exists(Handover.objects.filter(key=OuterRef("key"))), person=None)


def unmerged(model: type[Keyed]) -> QuerySet[Keyed]:
    """Find the rows that were handed over, and wait to be merged with their person's own copy."""
    return model.objects.filter(Exists(Handover.objects.filter(key=OuterRef("key"))), person=None)


def has_copy(model: type[Keyed], person: int) -> Exists:
    """Tell, for each row of a query, whether this person has a row of `model` with its key."""
    # Without the sum, SQLite reads all of the person's rows for each key.
    rows = model.objects.alias(whose=F("person") + 0).filter(key=OuterRef("key"), whose=person)
    return Exists(rows)


def give_all(person: int) -> None:
    """Hand over runs, assemblies, deletions and imports. Call it while `writing`."""
    places.upgrade()
    places.hand_over(person)
    had_runs = Run.objects.filter(person=person).exists()
    keys = {*unowned(Run).values_list("key", flat=True), *unowned(Assembly).values_list("key", flat=True)}
    keys.update(unowned(ErasedRun).values_list("key", flat=True))
    # A run that was deleted on one side and kept on the other stays: that is how people undid a doubling.
    ErasedRun.objects.filter(person=person, key__in=unowned(Run).values("key")).delete()
    unowned(ErasedRun).filter(has_copy(Run, person)).delete()
    unowned(ErasedRun).update(person=person)
    labels = Run.objects.filter(person=person).exclude(label="").values("label")  # a copy may have another id
    given = unowned(Run).exclude(has_copy(Run, person)).exclude(label__in=labels)
    stale_days.mark(list(given.values_list("id", flat=True)))
    given.update(person=person)
    unowned(Assembly).exclude(has_copy(Assembly, person)).update(person=person)
    insert(Handover, ("key", "person_id"), [(key, person) for key in sorted(keys)])
    _give_imports(person)
    if had_runs:
        _count_as_one_persons(person)


def _count_as_one_persons(person: int) -> None:
    """Settle again what forks and telemetry share with other runs, which depends on whose those are."""
    telemetry = Assembly.objects.filter(person=person, source_id__startswith=claude_code.PREFIX)
    telemetry.update(stale=True, revision=F("revision") + 1)
    copied = ModelCall.objects.filter(run=OuterRef("id"), inherited=True)
    forks = Run.objects.filter(Exists(copied), person=person).exclude(key__in=unmerged(Run).values("key"))
    for run in {changed for fork in forks for changed in count_copies_once(fork)}:
        add_up(run, Run.objects.get(id=run).started_at)


def _give_imports(person: int) -> None:
    for feed in Import.objects.filter(person=None, source__in=_FEEDS):
        if own := ImportedFile.objects.filter(
            arrival__person=person, arrival__source=feed.source, arrival__name=feed.name
        ).first():
            own.notes = dict(
                sum(map(Counter, feed.files.values_list("notes", flat=True)), Counter(own.notes))
            )
            own.save(update_fields=["notes"])
            feed.delete()
    accounts = ImportedFile.objects.filter(arrival__person=None).values_list("id", "name", "name_key")
    for account, name, key in accounts:
        if key == key_of(name, None):  # or the name was deleted with its runs
            execute(
                "UPDATE ingest_importedfile SET name_key = %s WHERE id = %s", key_of(name, person), account
            )
    Import.objects.filter(person=None).update(person=person)
