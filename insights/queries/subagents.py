"""The subagents that runs name, and whose usage the store lacks."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from ingest.formats.otlp.claude_code import SUFFIX
from ingest.models import Run
from insights.accounts.access import Viewer
from insights.queries import visible
from insights.queries.filters import Filter


def missing_subagents(runs: QuerySet[Run], viewer: Viewer) -> int:
    """Count the subagents that these runs started, and whose logs are absent or tell no usage."""
    no_usage = Q(model_calls__gt=0, calls_without_usage=F("model_calls"), cost_usd=None)
    told = Exists(visible.runs(Filter(), viewer).filter(~no_usage, key=OuterRef("child_key")))
    # What a session's logs lack is in its telemetry's run.
    traced = visible.runs(Filter(), viewer).filter(
        parent_key=OuterRef("run__key"), source_id__endswith=SUFFIX
    )
    starts = visible.subagent_starts(viewer)
    # A fork names the subagents in its copied history by ids that only the original's have.
    told_in_copy = starts.filter(told, shared_key__isnull=False).values("shared_key")
    missing = starts.filter(
        Exists(runs.filter(id=OuterRef("run"))), ~told, ~Exists(traced), inherited=False
    ).exclude(shared_key__in=told_in_copy)
    return missing.values("child_key").distinct().count()


def missing_from(run: Run, viewer: Viewer) -> int:
    """Count one run's missing subagents."""
    return missing_subagents(visible.transcripts(Filter(), viewer).filter(id=run.id), viewer)
