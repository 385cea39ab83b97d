"""What an open Run page and the server tell each other, so that the page follows a run that goes on."""

from typing import Any, NamedTuple

from django.utils import timezone

from ingest.store import key_of
from insights.accounts.access import Viewer
from insights.queries import transcript as queries

_GOING_SECONDS = 300  # for so long after its last step, a run is taken to be still going


class Following(NamedTuple):
    state: str  # it differs whenever the page would
    quiet_seconds: int  # since the run's last step, or 0 if it has no times
    is_going: bool


def following(run: Any, viewer: Viewer) -> Following:
    """Describe a run from `open_run`, without reading any of its steps."""
    quiet = max(int((timezone.now() - run.ended_at).total_seconds()), 0) if run.ended_at else 0
    is_going = bool(run.ended_at) and quiet < _GOING_SECONDS and not run.exit_status
    figures = run.revision, run.cost_usd, run.waste_usd, int(run.waste_tokens), run.finding_count
    children = [child.revision for child in queries.subagents(run, viewer)]
    return Following(key_of(figures, children, queries.analysis_due(run, viewer), is_going), quiet, is_going)
