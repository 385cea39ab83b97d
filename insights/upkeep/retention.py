"""Drop the text of old runs. Their figures stay, and their findings with the excerpts that they hold."""

from datetime import datetime

from django.db.models import F, Q, QuerySet
from msgspec.structs import replace

from ingest import trace
from ingest.models import Assembly, ImportedFile, Piece, Run, Step, StepPack
from ingest.store import writing
from ingest.store.database import pack, unpack
from insights.models import Signal
from insights.pipeline.detect import PATTERNS

# They hold counts and the shapes of calls. Any other kind may quote a prompt, a command or an error.
_TEXTLESS_SIGNALS = (PATTERNS, "outlier-run")


def expire(before: datetime) -> int:
    """Gives the number of runs whose text was dropped."""
    count = sum(_expire(*run) for run in list(_due(before).values_list("id", "revision")))
    with writing():
        settled = Assembly.objects.filter(stale=False)
        Piece.objects.filter(assembly__in=settled.filter(run__expired=True)).delete()
        settled.filter(run=None, created_at__lt=before).delete()
    return count


def _due(before: datetime) -> QuerySet[Run]:
    """A run is analysed before it expires. One that has no times is as old as its last import."""
    recent = ImportedFile.objects.filter(arrival__created_at__gte=before, changed_runs__gt=0)
    old = Q(ended_at__lt=before) | (Q(ended_at=None) & ~Q(file__in=recent.values("name")))
    return Run.objects.filter(old, expired=False, stale=False).exclude(assemblies__stale=True)


def _expire(run: int, revision: int) -> bool:
    """False if the run has changed meanwhile."""
    packs = [
        StepPack(id=pack_id, words="", data=pack(list(map(_without_text, unpack(data, list[trace.Step])))))
        for pack_id, data in StepPack.objects.filter(run=run).values_list("id", "data").iterator(chunk_size=1)
    ]
    with writing():
        unchanged = Run.objects.filter(id=run, revision=revision)
        if not unchanged.update(expired=True, title="", opening="", revision=F("revision") + 1):
            return False
        StepPack.objects.bulk_update(packs, ["words", "data"], batch_size=100)
        Step.objects.filter(run=run).exclude(target="").update(target="")
        Signal.objects.filter(run=run).exclude(kind__in=_TEXTLESS_SIGNALS).delete()
    return True


def _without_text(step: trace.Step) -> trace.Step:
    """Its key stays, so that a later copy of the run is still known."""
    return replace(step, text="", arguments=None, result=None)
