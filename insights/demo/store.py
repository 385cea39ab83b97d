"""Fill an empty store with the demo."""

from contextlib import chdir
from pathlib import Path

from django.utils import timezone

from ingest.imports.local import Progress
from insights import pipeline
from insights.demo import history
from insights.demo.repositories import BILLING, STOREFRONT
from insights.models import Budget, Event, Insight, Status
from insights.pipeline import lifecycle
from insights.pipeline.importing import import_paths

# By project and kind, the insights that the team has acted on, and when.
_FIXED = {
    (BILLING.name, "busy-poll"): history.POLLING_FIXED,
    (STOREFRONT.name, "heavy-output"): history.BUILD_FIXED,
}
_BUDGET_USD = 380  # a little more than the team spends in a month


def fill(folder: Path, progress: Progress) -> None:
    """Import the demo's history. Its logs are written in `folder`."""
    today = timezone.localtime()
    history.write_history(folder, today)
    with chdir(folder):  # so that files are shown by short names
        import_paths([Path("claude"), Path("codex")], progress)
    for (project, kind), ago in _FIXED.items():
        for insight in Insight.objects.filter(project__name=project, kind=kind, listed=True):
            lifecycle.set_status(insight, Status.FIXED, at=history.working_day(today, ago))
    pipeline.settle()
    Budget.objects.create(usd=_BUDGET_USD)
    # The team would have been told on the day, and not when the demo was made.
    came_back = history.working_day(today, history.BUILD_CAME_BACK - 1)
    Event.objects.filter(what=Event.What.REGRESSED).update(at=came_back)
