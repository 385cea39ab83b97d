"""The rows that a viewer may see. Every other query starts from one of these functions."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.db.models import BigIntegerField, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from ingest.models import (
    Assembly,
    DownloadedList,
    Import,
    ImportedFile,
    Job,
    ModelCall,
    Price,
    Project,
    Run,
    Step,
    StepPack,
    UnindexedRun,
    Usage,
)
from ingest.store.database import among, execute
from ingest.store.projects import named
from insights.accounts.access import Rows, Viewer
from insights.models import (
    Analysis,
    Budget,
    CallCounts,
    CallSpend,
    ContextSpend,
    Event,
    Finding,
    Insight,
    LiveTrip,
    PatternTotals,
    Plan,
    ReplayedColdStart,
    ReplayedTrip,
    Signal,
    StageRecord,
    StoredLayout,
    Wait,
)
from insights.queries.filters import NOBODY, Filter

# The tables that are the same for the whole team. Each of the others has a function of its own below.
Shared = TypeVar(
    "Shared",
    Analysis,
    Budget,
    CallCounts,
    DownloadedList,
    Event,
    Insight,
    ModelCall,
    PatternTotals,
    Plan,
    Price,
    Project,
    Signal,
    Wait,
)
Private = Import | ImportedFile | Job | ReplayedColdStart | ReplayedTrip | StageRecord


def shared(model: type[Shared], viewer: Viewer) -> QuerySet[Shared]:
    return viewer.shared(model.objects.all())


def to_count(model: type[Private], viewer: Viewer) -> QuerySet[Any]:
    """Give the ids of everybody's rows of a private table, for a total that all may see."""
    ids: QuerySet[Any] = model.objects.values("id")
    return viewer.shared(ids)


def projects_named(name: str, viewer: Viewer) -> QuerySet[Project, Any]:
    """Give the ids of the projects that a name means, or of those that they were merged into."""
    current = Coalesce("merged_into", "id", output_field=BigIntegerField())
    return viewer.shared(named(name)).values(current=current)


def of_project(project: str | None, viewer: Viewer) -> Q:
    """Match the rows of the projects that a name means, or with no name, all rows."""
    return Q(project__in=projects_named(project, viewer)) if project else Q()


def project_ids(chosen: Filter, viewer: Viewer) -> Sequence[int] | None:
    """Give the ids of the chosen projects, or None for all."""
    if not (name := chosen.project):
        return None
    return chosen.once(
        (project_ids, name, viewer), lambda: [each["current"] for each in projects_named(name, viewer)]
    )


def runs(chosen: Filter, viewer: Viewer) -> QuerySet[Run]:
    """Give everybody's runs that were at work in the period, for totals. To show one, use `transcripts`."""
    found = viewer.shared(Run.objects.filter(_of_runs(chosen, viewer, "")))
    return found.filter(id__in=Usage.objects.filter(_days(chosen)).values("run")) if chosen.dated else found


def of_run(chosen: Filter, viewer: Viewer) -> Q:
    """Match the rows whose `run` is among `runs`. It looks at each row's run, and so suits a small table."""
    at_work = Exists(Usage.objects.filter(_days(chosen), run=OuterRef("run")))
    return _of_runs(chosen, viewer, "run__") & (Q(at_work) if chosen.dated else Q())


def transcripts(chosen: Filter, viewer: Viewer) -> QuerySet[Run]:
    """Give the runs that the viewer may open. Only whoever sees people finds any by their person."""
    found = viewer.transcripts(runs(chosen, viewer))
    if not chosen.person:
        return found
    if chosen.person == NOBODY:
        return found.filter(person=None) if viewer.sees_people else found.none()
    return found.filter(person__in=people(viewer).filter(username=chosen.person))


def usage(chosen: Filter, viewer: Viewer) -> QuerySet[Usage]:
    return viewer.shared(Usage.objects.filter(_days(chosen), _of_runs(chosen, viewer, "run__")))


def call_spend(chosen: Filter, viewer: Viewer) -> QuerySet[CallSpend]:
    return viewer.shared(CallSpend.objects.filter(_days(chosen), _of_runs(chosen, viewer, "run__")))


def context_spend(chosen: Filter, viewer: Viewer) -> QuerySet[ContextSpend]:
    return viewer.shared(ContextSpend.objects.filter(_days(chosen), _of_runs(chosen, viewer, "run__")))


def changed_since_profiled(viewer: Viewer) -> list[int]:
    """Give the ids of everybody's runs whose profile is missing, or of an earlier revision."""
    profiled = StoredLayout.objects.values_list("run", "revision")
    changed = viewer.shared(Run.objects.values_list("id", "revision")).difference(profiled)
    return [run for run, _ in changed.order_by("id", "revision")]  # the order of both indexes


def stale_days(chosen: Filter, viewer: Viewer) -> set[date]:
    """Give the days of all time on which the rollups of the chosen projects are behind."""
    projects = project_ids(chosen, viewer) if viewer.may_read else ()
    own = "TRUE" if projects is None else among("project_id", projects)
    sql = f"SELECT DISTINCT day FROM ingest_staleday WHERE {own}"
    return chosen.once(sql, lambda: {day for (day,) in execute(sql)})


def findings(chosen: Filter, viewer: Viewer) -> QuerySet[Finding]:
    counted = Finding.objects.counted().filter(_days(chosen), _of_runs(chosen, viewer, "run__"))
    return viewer.shared(with_insight(counted, of_insights(chosen)))


def with_insight(rows: Rows, wanted: Q) -> Rows:
    """Keep the rows whose `insight` is wanted. With a join, SQLite would read all the rows to find them."""
    return rows.filter(insight__in=Insight.objects.filter(wanted)) if wanted else rows


def steps(run: Run, viewer: Viewer) -> QuerySet[Step]:
    return Step.objects.filter(run__in=_opened([run], viewer))


def subagent_starts(viewer: Viewer) -> QuerySet[Any]:
    """Give the keys of everybody's steps that started a subagent, for a total that all may see."""
    keys: QuerySet[Any] = Step.objects.filter(child_key__isnull=False).values("child_key")
    return viewer.shared(keys)


def model_calls(run: Run, viewer: Viewer) -> QuerySet[ModelCall]:
    return ModelCall.objects.filter(run__in=_opened([run], viewer))


def packs(of_runs: Iterable[Run], viewer: Viewer) -> QuerySet[StepPack]:
    return StepPack.objects.filter(run__in=_opened(of_runs, viewer))


def unindexed(chosen: Filter, viewer: Viewer) -> QuerySet[UnindexedRun]:
    """Give the runs that the viewer may open, and that search has yet to index."""
    every = viewer.shared(UnindexedRun.objects.all())
    return every.filter(run__in=transcripts(chosen, viewer)) if every.exists() else every.none()


def replayed_trips(chosen: Filter, viewer: Viewer) -> QuerySet[ReplayedTrip]:
    """Give the trips in runs that the viewer may open, since a trip's reason quotes its run."""
    return ReplayedTrip.objects.filter(
        of_run(chosen, viewer), Exists(transcripts(Filter(), viewer).filter(id=OuterRef("run")))
    )


def live_trips(viewer: Viewer) -> QuerySet[LiveTrip]:
    return viewer.sent(LiveTrip.objects.all())


def assemblies(viewer: Viewer) -> QuerySet[Assembly]:
    return viewer.sent(Assembly.objects.all())


def imports(viewer: Viewer) -> QuerySet[Import]:
    return viewer.imports(Import.objects.all())


def files(viewer: Viewer) -> QuerySet[ImportedFile]:
    return viewer.shared(ImportedFile.objects.filter(arrival__in=imports(viewer)))


def files_of(arrivals: Iterable[Import], viewer: Viewer) -> QuerySet[ImportedFile]:
    """Give the files of imports that the viewer may follow. A send token may learn no name from them."""
    return ImportedFile.objects.filter(arrival__in=[each.id for each in arrivals if viewer.may_follow(each)])


def jobs(viewer: Viewer) -> QuerySet[Job]:
    """Give the jobs of the viewer's imports, and to an admin also those that belong to no import."""
    own = Q(arrival__in=imports(viewer))
    return Job.objects.filter(own | Q(arrival=None) if viewer.is_admin else own)


def stage_records(viewer: Viewer) -> QuerySet[StageRecord]:
    """Give the records of the viewer's runs and traces or, to an admin, all. An error can quote its run."""
    every = viewer.shared(StageRecord.objects.all())
    if viewer.is_admin:
        return every
    own_traces = Q(assembly__person__in=[viewer.person] if viewer.person else [])
    return every.filter(Q(run__in=transcripts(Filter(), viewer)) | own_traces)


def people(viewer: Viewer) -> QuerySet[User]:
    return viewer.shared(User.objects.all()) if viewer.sees_people else User.objects.none()


def _opened(of_runs: Iterable[Run], viewer: Viewer) -> list[int]:
    return [run.id for run in of_runs if viewer.may_open(run)]


def _days(chosen: Filter) -> Q:
    ends = {"day__gte": chosen.since, "day__lte": chosen.until}
    return Q(**{lookup: day for lookup, day in ends.items() if day})


def _of_runs(chosen: Filter, viewer: Viewer, path: str) -> Q:
    agent = Q(**{f"{path}agent": chosen.agent}) if chosen.agent else Q()
    ids = project_ids(chosen, viewer)
    return agent if ids is None else agent & Q(**{f"{path}project__in": ids})


def of_insights(chosen: Filter) -> Q:
    """Match the insights of the sorts that are chosen."""
    sorts = {"kind": chosen.kinds, "severity": chosen.severities, "status": chosen.statuses}
    wanted = Q(**{f"{name}__in": values for name, values in sorts.items() if values})
    if chosen.insights is not None:
        wanted &= Q(id__in=chosen.insights)
    if chosen.owner:
        wanted &= Q(owner__iexact=chosen.owner)
    if text := chosen.text:
        wanted &= Q(title__icontains=text) | Q(body__icontains=text) | Q(suggestion__icontains=text)
    return wanted
