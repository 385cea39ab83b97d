"""One run's profile, for whoever may open the run."""

from ingest.models import Run
from insights.accounts.access import Viewer
from insights.ledger.profile import Profile
from insights.pipeline import layouts


def profile_of(run: Run, viewer: Viewer) -> Profile | None:
    return layouts.profile_of(run) if viewer.may_open(run) else None
