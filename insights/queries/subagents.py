"""The subagents that runs name, and whose usage the store lacks."""

from django.db.models import Count, Exists, F, OuterRef, Q
from django.db.models.expressions import RawSQL

from ingest.formats.otlp.claude_code import SUFFIX
from ingest.models import Run
from insights.accounts.access import Viewer
from insights.pipeline import rolled
from insights.queries import visible
from insights.queries.aggregates import IdSet
from insights.queries.filters import Filter
from insights.queries.sums import total


def missing_subagents(chosen: Filter, viewer: Viewer) -> int:
    """Count the subagents that the chosen runs started, and whose logs are absent or tell no usage."""
    parents = visible.subagent_starts(viewer).aggregate(runs=IdSet("run"))["runs"]
    if parents and (chosen.dated or chosen.project or chosen.agent):
        parents &= total(rolled.USAGE, ["runs"], chosen, viewer)["runs"]
        # Written out, as there may be more than a statement has parameters.
        return _missing(Q(run__in=RawSQL(", ".join(map(str, parents)), ())), viewer) if parents else 0
    return _missing(Q(), viewer) if parents else 0


def missing_from(run: Run, viewer: Viewer) -> int:
    """Count one run's missing subagents."""
    return _missing(Q(run=run), viewer) if viewer.may_open(run) else 0


def _missing(of_runs: Q, viewer: Viewer) -> int:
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
    return missing.values("child_key").distinct().count()
