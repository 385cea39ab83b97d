"""What became of each import and its files."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from django.db.models import Count, Q, QuerySet, Sum

from ingest.formats.shared.refusals import Refusal
from ingest.jobs.queue import UNFINISHED
from ingest.models import Assembly, Import, ImportedFile, Job
from ingest.models.imports import Status
from insights.accounts.access import Viewer
from insights.queries import visible
from insights.queries.failures import failed_files
from insights.queries.filters import Filter
from insights.queries.notices import DELIVER

Result = ImportedFile.Result

# Each of these sources keeps one import for good.
_STANDING = Q(source__in=(Import.Source.WATCH, Import.Source.OTLP, Import.Source.LANGFUSE))


class ImportAccount(NamedTuple):
    """An import, with its files and runs counted."""

    arrival: Import
    read: int = 0
    known: int = 0
    skipped: int = 0
    runs: int = 0
    changed_runs: int = 0

    @property
    def done(self) -> int:
        return self.read + self.known + self.skipped

    @property
    def active(self) -> bool:
        return self.arrival.status in UNFINISHED


class Skipped(TypedDict):
    path: str
    reason: str


class Incomplete(TypedDict):
    path: str
    notes: dict[str, int]


def newest_imports(viewer: Viewer, status: str | None = None) -> QuerySet[Import]:
    newest_first = visible.imports(viewer).order_by("-id")
    return newest_first.filter(status=status) if status else newest_first


def one_off_imports(viewer: Viewer) -> QuerySet[Import]:
    """List uploads and the imports of commands, newest first."""
    return newest_imports(viewer).exclude(_STANDING)


def standing_imports(viewer: Viewer) -> list[Import]:
    """List the imports of watched folders and live sources, by name."""
    return list(visible.imports(viewer).filter(_STANDING).order_by("name"))


def any_unfinished(viewer: Viewer) -> bool:
    return visible.imports(viewer).filter(status__in=UNFINISHED).exists()


def find_import(import_id: int, viewer: Viewer) -> Import | None:
    """Find an import. A send token learns only how it went, so it gets no name."""
    arrival = visible.imports(viewer).filter(id=import_id).first()
    if arrival and not viewer.may_read:
        arrival.name = ""
    return arrival


def accounts_of(arrivals: Sequence[Import], viewer: Viewer) -> list[ImportAccount]:
    """Count the files of these imports, in one query."""
    counts = {result: Count("id", filter=Q(result=result)) for result in ("read", "known", "skipped")}
    by_import = visible.files_of(arrivals, viewer).values_list("arrival")
    rows = by_import.annotate(**counts, all_runs=Sum("runs"), changed=Sum("changed_runs"))
    sums = {arrival: figures for arrival, *figures in rows}
    return [ImportAccount(arrival, *sums.get(arrival.id, ())) for arrival in arrivals]


def files(arrival: Import, viewer: Viewer, result: str | None = None) -> QuerySet[ImportedFile]:
    """List an import's files in the order in which they were read."""
    in_order = viewer.shared(visible.files_of([arrival], viewer)).order_by("id")
    return in_order.filter(result=result) if result else in_order


def notes(arrival: Import, viewer: Viewer) -> Counter[str]:
    """Count what was passed over or is lacking in an import's files, by reason."""
    counted: Counter[str] = Counter()
    for noted, times in files(arrival, viewer).order_by().values_list("notes").annotate(Count("id")):
        counted.update({note: count * times for note, count in noted.items()})
    return counted


def refusals(arrival: Import, viewer: Viewer) -> list[Refusal]:
    """List the runs of an import that were not stored. A send token may know these too."""
    listed = visible.files_of([arrival], viewer).filter(refused__isnull=False).order_by("id")
    return [each for refused in listed.values_list("refused", flat=True) for each in refused or ()]


def sole_runs(arrival: Import, shown: Sequence[ImportedFile], viewer: Viewer) -> dict[int, int]:
    """Give the id of the run of each file that holds just one, by the file's id."""
    single = [file for file in shown if file.runs == 1]
    own = visible.transcripts(Filter(), viewer).filter(person=arrival.person_id)
    ids = dict(own.filter(key__in=[file.first_run for file in single]).values_list("key", "id"))
    return {file.id: ids[file.first_run] for file in single if file.first_run in ids}


def skipped(viewer: Viewer, arrival: Import | None = None) -> list[Skipped]:
    """List the files that one import skipped, or those that were skipped when they last arrived."""
    among = files(arrival, viewer) if arrival else visible.files(viewer).filter(latest=True)
    rows = among.filter(result=Result.SKIPPED).order_by().values_list("name", "reason")
    return [Skipped(path=name, reason=reason) for name, reason in sorted(rows)]


def incomplete(viewer: Viewer) -> list[Incomplete]:
    """List the files that were read but for some lines, lack what a detector needs, or failed analysis."""
    noted = visible.files(viewer).filter(latest=True).exclude(result=Result.SKIPPED).exclude(notes={})
    failed = [(name, {"runs whose analysis failed": runs}) for name, runs in failed_files(viewer).items()]
    by_name = sorted([*noted.values_list("name", "notes"), *failed], key=lambda row: row[0])
    return [Incomplete(path=name, notes=counts) for name, counts in by_name]


def failed_jobs(viewer: Viewer) -> QuerySet[Job]:
    return visible.jobs(viewer).filter(status=Status.FAILED).exclude(kind=DELIVER).order_by("-id")


def broken_traces(viewer: Viewer) -> QuerySet[Assembly]:
    """List the traces whose pieces make no run, newest first."""
    return visible.assemblies(viewer).exclude(error="").order_by("-id")
