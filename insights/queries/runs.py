"""Find, count and order runs."""

import re
from collections.abc import Sequence
from typing import Any

from django.db.models import (
    BigIntegerField,
    Case,
    Count,
    F,
    FloatField,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Sum,
    TextField,
    Value,
    When,
)
from django.db.models.functions import Coalesce

from ingest.formats.shared.benchmarks import label_of
from ingest.models import Run
from ingest.store.owners import present_id
from insights.accounts.access import Viewer
from insights.pipeline import rolled
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.sums import total

# Each order's column.
ORDERS = {"date": "started_at", "cost": "cost_usd", "waste": "waste_usd", "length": "step_count"}
_LONGEST_ID = 18  # digits that fit a database's integer


def any_runs(chosen: Filter, viewer: Viewer) -> bool:
    """Say whether anybody has a run that the filter lets through."""
    return (visible.usage if chosen.dated else visible.runs)(chosen, viewer).exists()


def any_transcripts(viewer: Viewer) -> bool:
    return visible.transcripts(Filter(), viewer).exists()


def count_runs(chosen: Filter, viewer: Viewer) -> int:
    if not chosen.dated:
        return visible.runs(chosen, viewer).count()
    return len(total(rolled.USAGE, ["runs"], chosen, viewer)["runs"])


def count_undated(chosen: Filter, viewer: Viewer) -> int:
    """Count the runs that have no times, which every period leaves out."""
    return visible.usage(chosen.all_time(), viewer).filter(day=None).values("run").distinct().count()


def run_ids(
    chosen: Filter,
    viewer: Viewer,
    order: str = "date",
    ascending: bool = False,
) -> QuerySet[Any, int]:
    """List the runs that the viewer may open, in one of `ORDERS`.

    What is unknown comes last. Kinds, severities and statuses keep the runs that have such a finding.
    """
    runs = visible.transcripts(chosen, viewer)
    if chosen.kinds or chosen.severities or chosen.statuses:
        runs = runs.filter(id__in=visible.findings(chosen, viewer).values("run"))
    column = F(ORDERS[order])
    by = column.asc(nulls_last=True) if ascending else column.desc(nulls_last=True)
    runs = _with_waste(runs, viewer) if order == "waste" else runs
    return runs.order_by(by, "id").values_list("id", flat=True)


def open_runs(ids: Sequence[int], viewer: Viewer) -> list[Run]:
    """Load those of these runs that the viewer may open, in the same order.

    Each also has `waste_usd` (null with no price), `waste_tokens` and `finding_count`, and `person_name`,
    which is null unless the viewer sees people.
    """
    rows = _openable(viewer).in_bulk(ids)
    return [rows[each] for each in ids if each in rows]


def open_run(run_id: int, viewer: Viewer) -> Run | None:
    """Load one run as `open_runs` does. None if there is no such run, or the viewer may not open it."""
    run: Run | None = _openable(viewer).filter(id=present_id(run_id)).first()
    return run


def run_exists(run_id: int, chosen: Filter, viewer: Viewer) -> bool:
    """Say whether anybody has this run. Its id is no secret, since insights cite it."""
    return visible.runs(chosen, viewer).filter(id=present_id(run_id)).exists()


def deletable_run(run_id: int, viewer: Viewer) -> Run | None:
    """Find a run that the viewer may delete. An admin may delete one that they may not open."""
    run = visible.runs(Filter(), viewer).filter(id=present_id(run_id)).first()
    return run if run and viewer.may_delete(run) else None


def count_subagents(run: Run, viewer: Viewer) -> int:
    return viewer.shared(run.children()).count()


def deletable_runs_named(typed: str, viewer: Viewer) -> list[Run]:
    """Find the run with this number, or else those with it as their agent's id, if the viewer may delete."""
    runs = visible.runs(Filter(), viewer)
    numbered = (
        list(runs.filter(id=present_id(int(typed))))
        if typed.isdecimal() and len(typed) <= _LONGEST_ID
        else []
    )
    return list(filter(viewer.may_delete, numbered or runs.filter(source_id=typed) or _renamed(runs, typed)))


def _renamed(runs: QuerySet[Run], own_id: str) -> QuerySet[Run]:
    """Find the runs that are stored under another id than this, since such ids recur from file to file."""
    rows = runs.exclude(label="").values_list("label", "service", "batch")
    labels = {label for label, service, batch in rows if label == label_of(own_id, service or None, batch)}
    hashed = f"^{re.escape(own_id)}-[0-9a-f]{{16}}$"  # as SWE-agent's instances are stored
    return runs.filter(Q(label__in=labels) | Q(source_id__regex=hashed))


def _openable(viewer: Viewer) -> QuerySet[Any]:
    name = F("person__username") if viewer.sees_people else Value(None, TextField())
    runs = visible.transcripts(Filter(), viewer).select_related("project").annotate(person_name=name)
    return _with_waste(runs, viewer)


def _with_waste(runs: QuerySet[Run], viewer: Viewer) -> QuerySet[Any]:
    own = visible.findings(Filter(), viewer).filter(run=OuterRef("pk")).order_by().values("run")
    priced = Case(When(cost_usd__isnull=False, then=Value(0.0)), output_field=FloatField())
    return runs.annotate(
        waste_usd=Coalesce(Subquery(own.annotate(total=Sum("waste_usd")).values("total")), priced),
        waste_tokens=Coalesce(
            Subquery(own.annotate(total=Sum("waste_tokens")).values("total")),
            0,
            output_field=BigIntegerField(),
        ),
        finding_count=Coalesce(Subquery(own.annotate(total=Count("id")).values("total")), 0),
    )
