"""What became of each import and its files."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict

from django.db.models import (
    Case,
    Count,
    F,
    IntegerField,
    Q,
    QuerySet,
    Sum,
    TextChoices,
    TextField,
    Value,
    When,
)
from django.db.models.expressions import Combinable
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

from ingest.formats.pushed.records import UPLOAD_NAME
from ingest.formats.shared.refusals import Refusal
from ingest.imports.files import CUT_SHORT, DAMAGED, DELETED_RUNS, ERASED_NAME, lacks
from ingest.jobs.queue import UNFINISHED
from ingest.models import Assembly, Import, ImportedFile, Job
from ingest.models.imports import Status
from insights.accounts.access import Viewer
from insights.queries import visible
from insights.queries.failures import failed_files
from insights.queries.filters import Filter
from insights.queries.notices import DELIVER
from insights.text.phrases import plural

Result = ImportedFile.Result

# Each of these sources keeps one import for good.
_STANDING = Q(source__in=(Import.Source.WATCH, Import.Source.OTLP, Import.Source.LANGFUSE))
_ERASED = Q(name__startswith=ERASED_NAME)


class Outcome(TextChoices):
    """A file's result, unless all its runs have been deleted since."""

    READ = "read"
    KNOWN = "known", "Already known"
    SKIPPED = "skipped"
    DELETED = "deleted"


class ImportAccount(NamedTuple):
    """An import, with its files and runs counted."""

    arrival: Import
    read: int = 0
    known: int = 0
    skipped: int = 0
    deleted: int = 0
    cut_short: int = 0  # of the skipped, as is the next
    damaged: int = 0
    runs: int = 0  # that are still stored
    changed_runs: int = 0
    deleted_runs: int = 0

    @property
    def done(self) -> int:
        return self.read + self.known + self.skipped + self.deleted

    @property
    def active(self) -> bool:
        return self.arrival.status in UNFINISHED

    @property
    def title(self) -> str:
        if self.arrival.name == ERASED_NAME:
            return "Import of a deleted run" if self.deleted_runs == 1 else "Import of deleted runs"
        if self.arrival.name == UPLOAD_NAME:
            return f"Push of {plural(self.runs, 'run')}" if self.runs and not self.active else "Push"
        return self.arrival.name

    @property
    def warning(self) -> str:
        """Say that an archive was not whole, and what was kept."""
        if self.active or not (self.cut_short or self.damaged):
            return ""
        fault = "ended early, so the rest of it" if self.cut_short else "is damaged, so a part of it"
        kept = plural(self.runs, "run") if self.runs else "no run"
        return (
            f"An archive {fault} is missing. This import kept {kept}. "
            "Import a whole copy to add the rest: nothing will count twice."
        )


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
    counts = {
        **{outcome: Count("id", filter=Q(outcome=outcome)) for outcome in Outcome.values},
        "cut_short": Count("id", filter=CUT_SHORT),
        "damaged": Count("id", filter=DAMAGED),
        "all_kept": _count_runs("kept_runs"),
        "all_changed": _count_runs("changed_runs"),
        "all_deleted": _count_runs("deleted_runs"),
    }
    rows = _with_outcomes(visible.files_of(arrivals, viewer)).values_list("arrival").annotate(**counts)
    sums = {arrival: figures for arrival, *figures in rows}
    return [ImportAccount(arrival, *sums.get(arrival.id, ())) for arrival in arrivals]


def _count_runs(column: str) -> Combinable:
    """Sum a count of runs over files. A run that came as many files counts once."""
    single = Count("first_run", distinct=True, filter=Q(runs=1, **{column: 1}))
    return single + Sum(column, filter=Q(runs__gt=1), default=0)


def _with_outcomes(rows: QuerySet[ImportedFile]) -> QuerySet[Any]:
    """Give each file its `outcome`, `deleted_runs` and `kept_runs`."""
    deleted = Case(
        When(notes__has_key=DELETED_RUNS, then=Cast(KeyTextTransform(DELETED_RUNS, "notes"), IntegerField())),
        When(_ERASED, then="runs"),  # release 0.1.0 erased the name, and counted nothing
        default=0,
    )
    is_gone = Q(kept_runs=0) & (Q(runs__gt=0) | _ERASED)
    return rows.annotate(
        deleted_runs=deleted,
        kept_runs=F("runs") - F("deleted_runs"),
        outcome=Case(When(is_gone, then=Value(Outcome.DELETED)), default="result", output_field=TextField()),
    )


def files(arrival: Import, viewer: Viewer, outcome: str | None = None) -> QuerySet[Any]:
    """List an import's files with their outcomes, in the order in which they were read."""
    rows = viewer.shared(visible.files_of([arrival], viewer)).defer("run_keys").order_by("id")
    return _with_outcomes(rows).filter(outcome=outcome) if outcome else _with_outcomes(rows)


def problems_first(arrival: Import, viewer: Viewer, outcome: str | None = None) -> QuerySet[Any]:
    """List them as people look for them: broken archives, other skipped files, deleted runs, and the rest."""
    ranks = (Q(is_broken=True), Q(outcome=Outcome.SKIPPED), Q(deleted_runs__gt=0))
    rank = Case(*(When(each, then=number) for number, each in enumerate(ranks)), default=len(ranks))
    marked: QuerySet[Any] = files(arrival, viewer, outcome).annotate(is_broken=CUT_SHORT | DAMAGED)
    return marked.order_by(rank, "name")


def notes(arrival: Import, viewer: Viewer) -> Counter[str]:
    """Count what was passed over or is lacking in an import's files, by reason."""
    counted: Counter[str] = Counter()
    kept = files(arrival, viewer).exclude(outcome=Outcome.DELETED)
    for noted, times in kept.order_by().values_list("notes").annotate(Count("id")):
        counted.update({note: count * times for note, count in lacks(noted).items()})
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
    rows = among.filter(~_ERASED, result=Result.SKIPPED).order_by().values_list("name", "reason")
    return [Skipped(path=name, reason=reason) for name, reason in sorted(rows)]


def incomplete(viewer: Viewer) -> list[Incomplete]:
    """List the files that were read but for some lines, lack what a detector needs, or failed analysis."""
    read = visible.files(viewer).filter(~_ERASED, latest=True).exclude(result=Result.SKIPPED)
    rows = read.exclude(notes={}).values_list("name", "notes")
    noted = [(name, lacking) for name, counts in rows if (lacking := lacks(counts))]
    failed = [(name, {"runs whose analysis failed": runs}) for name, runs in failed_files(viewer).items()]
    by_name = sorted([*noted, *failed], key=lambda row: row[0])
    return [Incomplete(path=name, notes=counts) for name, counts in by_name]


def failed_jobs(viewer: Viewer) -> QuerySet[Job]:
    return visible.jobs(viewer).filter(status=Status.FAILED).exclude(kind=DELIVER).order_by("-id")


def broken_traces(viewer: Viewer) -> QuerySet[Assembly]:
    """List the traces whose pieces make no run, newest first."""
    return visible.assemblies(viewer).exclude(error="").order_by("-id")
