"""The subagents that runs name, and whose usage the store lacks."""

from functools import lru_cache
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from ingest.formats.otlp.claude_code import SUFFIX
from ingest.models import Run
from ingest.store.database import execute, sql_of
from insights.accounts.access import Viewer
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.sums import runs_at_work

_VIEWERS_KEPT = 100  # more than use a server at one time


def missing_subagents(chosen: Filter, viewer: Viewer) -> int:
    """Count the subagents that the chosen runs started, and whose logs are absent or tell no usage."""
    sql, parameters = _of_all_runs(viewer)
    missing = chosen.once(sql, lambda: execute(sql, *parameters))
    if missing and (chosen.dated or chosen.project or chosen.agent):
        parents = runs_at_work(chosen, viewer)
        missing = [(run, child) for run, child in missing if run in parents]
    return len({child for _, child in missing})


def missing_from(run: Run, viewer: Viewer) -> int:
    """Count one run's missing subagents."""
    return len(_missing(Q(run=run), viewer)) if viewer.may_open(run) else 0


@lru_cache(_VIEWERS_KEPT)
def _of_all_runs(viewer: Viewer) -> tuple[str, tuple[Any, ...]]:
    """Write the SQL once. Most pages need it, and writing it takes the ORM some 5 ms."""
    return sql_of(_missing(Q(), viewer))


def _missing(of_runs: Q, viewer: Viewer) -> QuerySet[Any, tuple[int, str]]:
    """List the id of each such run, with the key of each subagent that it lacks."""
    no_usage = Q(model_calls__gt=0, calls_without_usage=F("model_calls"), cost_usd=None)
    told = Exists(visible.runs(Filter(), viewer).filter(~no_usage, key=OuterRef("child_key")))
    # What a session's logs lack is in its telemetry's run.
    traced = visible.runs(Filter(), viewer).filter(
        parent_key=OuterRef("run__key"), source_id__endswith=SUFFIX
    )
    starts = visible.subagent_starts(viewer)
    # A fork names the subagents in its copied history by ids that only the original's have.
    copied = starts.values("shared_key").alias(copies=Count("shared_key")).filter(copies__gt=1)
    told_in_copy = starts.filter(told, shared_key__in=copied).values("shared_key")
    missing = starts.filter(of_runs, ~told, ~Exists(traced), inherited=False).exclude(
        shared_key__in=told_in_copy
    )
    return missing.values_list("run", "child_key").distinct()
