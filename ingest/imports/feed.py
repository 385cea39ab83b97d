"""A source that keeps sending pieces. It is one standing import, with one account of all that it sent."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Q
from django.utils import timezone

from ingest.imports.files import record
from ingest.models import Assembly, Import, ImportedFile
from ingest.models.imports import Status
from ingest.store import Origin, pieces, writing
from ingest.trace import Piece


@dataclass(frozen=True)
class Feed:
    source: Import.Source
    name: str  # of its import, and the file of its runs
    folder: str  # the project of runs that name none
    person: int | None = None

    def keep(self, sent: Iterable[Piece]) -> set[str]:
        """Store pieces, and give the keys of the runs that learned something."""
        news = pieces.keep(sent, Origin(self.name, self.folder, self.person))
        return {key for key, is_new in news.items() if is_new}

    def account(self, notes: Counter[str], error: str = "") -> None:
        """Bring its import up to date. `notes` add to the earlier ones."""
        traces = Assembly.objects.filter(person=self.person, file=self.name)
        counts = traces.aggregate(
            runs=Count("id", filter=Q(error="")), empty=Count("id", filter=~Q(error=""))
        )
        with writing():
            arrival, _ = Import.objects.update_or_create(
                source=self.source,
                name=self.name,
                person_id=self.person,
                defaults={
                    "status": Status.FAILED if error else Status.DONE,
                    "error": error,
                    "files_expected": 1,
                    "finished_at": timezone.now(),
                },
            )
            noted = notes + Counter(arrival.files.values_list("notes", flat=True).first())
            noted["traces with no model or tool calls"] = counts["empty"]
            account = ImportedFile(
                name=self.name,
                result=ImportedFile.Result.READ,
                format=self.source.value,
                runs=counts["runs"],
                changed_runs=counts["runs"],
                notes=dict(+noted),
            )
            record(arrival, [account])
