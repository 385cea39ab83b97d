"""A source that keeps sending pieces. It is one standing import, with one account of all that it sent."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Count, Q
from django.utils import timezone

from ingest.imports.files import DELETED_RUNS, record
from ingest.models import Assembly, Import, ImportedFile
from ingest.models.imports import Status
from ingest.store import Origin, pieces, writing
from ingest.store.database import execute
from ingest.trace import Piece

_FEW_TRACES = 500  # in the store, which are counted in well under a millisecond
_EMPTY = "traces with no model or tool calls"


@dataclass
class Feed:
    source: Import.Source
    name: str  # of its import, and the file of its runs
    folder: str  # the project of runs that name none
    person: int | None = None
    _new_traces: int = field(default=0, init=False)  # that its account does not have yet

    def keep(self, sent: Iterable[Piece]) -> set[str]:
        """Store pieces, and give the keys of the runs that learned something."""
        news = pieces.keep(sent, Origin(self.name, self.folder, self.person))
        self._new_traces += sum(each is pieces.News.RUN for each in news.values())
        return {key for key, each in news.items() if each}

    def account(self, notes: Counter[str], error: str = "") -> None:
        """Bring its import up to date. `notes` add to the earlier ones."""
        with writing():
            about = {"source": self.source, "name": self.name, "person_id": self.person}
            arrival = Import.objects.filter(**about).first() or Import(**about)
            earlier = arrival.files.values_list("runs", "notes").first() if arrival.pk else None
            runs, earlier_notes = earlier or (0, {})
            runs, noted = runs + self._new_traces, notes + Counter(earlier_notes)
            if self.source is not Import.Source.OTLP or _is_time_to_count(arrival):
                runs, noted[_EMPTY] = self._count()
                runs += noted[DELETED_RUNS]
            arrival.status, arrival.error = Status.FAILED if error else Status.DONE, error
            arrival.files_expected, arrival.finished_at = 1, timezone.now()
            arrival.save()
            account = ImportedFile(
                name=self.name,
                result=ImportedFile.Result.READ,
                format=self.source.value,
                runs=runs,
                changed_runs=runs,
                notes=dict(+noted),
            )
            record(arrival, [account])
        self._new_traces = 0

    def _count(self) -> tuple[int, int]:
        """Count its traces that make a run, and those that make none."""
        traces = Assembly.objects.filter(person=self.person, file=self.name)
        counts = traces.aggregate(runs=Count("id", filter=Q(error="")), all=Count("id"))
        return counts["runs"], counts["all"] - counts["runs"]


def _is_time_to_count(arrival: Import) -> bool:
    """Of the batches in a minute, only the first counts many traces. The others add their new ones."""
    if not arrival.finished_at or arrival.finished_at < timezone.now().replace(second=0, microsecond=0):
        return True
    return not execute(f"SELECT 1 FROM ingest_assembly LIMIT 1 OFFSET {_FEW_TRACES}")
