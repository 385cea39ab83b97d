"""Drop the text of old runs. Their figures stay, and their findings with the excerpts that they hold."""

from datetime import datetime

from django.db.models import F, Q, QuerySet
from msgspec import json
from msgspec.structs import replace

from ingest import trace
from ingest.models import Assembly, ImportedFile, ModelCall, Piece, Run, Step, StepPack
from ingest.store import writing
from ingest.store.database import pack, unpack
from ingest.store.search import entries
from insights.models import Signal
from insights.pipeline.detect import DETECT
from insights.pipeline.indexing import INDEX
from insights.pipeline.profiles import PROFILE
from insights.pipeline.rollups import ROLL_UP
from insights.pipeline.runner import run_due
from insights.pipeline.signals import textless_kinds


def expire(before: datetime) -> int:
    """Drop the text of the runs that ended before then, once they are analysed. Gives their number."""
    old = dict(_old(before).values_list("id", "revision"))
    count = sum(_expire(run, old[run]) for run in sorted(old.keys() - DETECT.due() - set(PROFILE.due())))
    if count:
        run_due(PROFILE)  # which drops their commands and files from the profiles
        run_due(ROLL_UP)
        run_due(INDEX)  # by what is left of their headings
    with writing():
        settled = Assembly.objects.filter(stale=False)
        Piece.objects.filter(assembly__in=settled.filter(run__expired=True)).delete()
        settled.filter(run=None, created_at__lt=before).delete()
    return count


def _old(before: datetime) -> QuerySet[Run]:
    """Find the runs to expire. One that has no times is as old as its last import."""
    recent = ImportedFile.objects.filter(arrival__created_at__gte=before, changed_runs__gt=0)
    old = Q(ended_at__lt=before) | (Q(ended_at=None) & ~Q(file__in=recent.values("name")))
    return Run.objects.filter(old, expired=False).exclude(assemblies__stale=True)


def _expire(run: int, revision: int) -> bool:
    """Drop one run's text. Gives False if the run has changed meanwhile."""
    packs = [
        StepPack(id=pack_id, data=pack(list(map(_without_text, unpack(data, list[trace.Step])))))
        for pack_id, data in StepPack.objects.filter(run=run).values_list("id", "data")
    ]
    with writing():
        unchanged = Run.objects.filter(id=run, revision=revision)
        if not unchanged.update(expired=True, title="", opening="", revision=F("revision") + 1):
            return False
        StepPack.objects.bulk_update(packs, ["data"], batch_size=100)
        entries.make_again(run)
        Step.objects.filter(run=run).exclude(target="").update(target="")
        _drop_orders(run)
        Signal.objects.filter(run=run).exclude(kind__in=textless_kinds()).delete()
    return True


def _drop_orders(run: int) -> None:
    """Drop the lines that were kept of the project's instruction files."""
    calls = ModelCall.objects.filter(run=run, added__contains='"orders":')
    for call, added in calls.values_list("id", "added"):
        bare = [replace(each, orders="") for each in json.decode(added, type=list[trace.Addition])]
        ModelCall.objects.filter(id=call).update(added=json.encode(bare).decode())


def _without_text(step: trace.Step) -> trace.Step:
    """Blank a step. Its key stays, so that a later copy of the run is still known."""
    return replace(step, text="", arguments=None, result=None)
