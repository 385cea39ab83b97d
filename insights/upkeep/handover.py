"""Hand the runs that belong to nobody to a person. Only an admin, or a command, may ask for it."""

import logging
from typing import NamedTuple

from django.contrib.auth.models import User

from ingest.models import Import, Run
from ingest.store import writing
from ingest.store.handover import give_all, has_copy, unowned
from ingest.store.owners import folders_of, handed_folders
from insights import pipeline
from insights.accounts.access import Viewer
from insights.models import LiveRun, LiveTrip
from insights.pipeline.compare import request_comparisons
from insights.pipeline.work import COMPLETE_WORK
from insights.text.phrases import plural

log = logging.getLogger(__name__)


class Offer(NamedTuple):
    """What handing over to one person would do."""

    name: str
    runs: int
    doubled: int  # those of them that the person has also sent
    folders: list[str]  # of this machine, whose new logs will be theirs too

    def effects(self) -> list[str]:
        """Say what it means, a sentence for each thing."""
        lines = [
            f"{self.name} can then read and delete these runs, and they count under that name in figures by "
            "person. Other admins can no longer open them, unless they may read others' transcripts.",
            f"The same logs then count once, whether they are imported here or pushed by {self.name}.",
        ]
        if self.doubled:
            lines.append(f"{self.name} has already sent {self.doubled:,} of them. Each pair becomes one run.")
        if self.folders:
            lines.append(f"New logs that are imported or watched in these folders will be {self.name}'s too:")
        return lines


def count_unowned() -> int:
    return unowned(Run).count()


def count_for(viewer: Viewer) -> int:
    """Count the runs that this viewer could hand over."""
    return count_unowned() if viewer.accounts and viewer.is_admin else 0


def count_for_first_account(viewer: Viewer) -> int:
    """Count them only while there is one account, so that a team which keeps such runs is not nagged."""
    return count_for(viewer) if viewer.accounts and User.objects.count() == 1 else 0


def offer_to(person: User) -> Offer:
    folders = folders_of(Import.objects.filter(person=None)).keys() - handed_folders().keys()
    doubled = unowned(Run).filter(has_copy(Run, person.id)).count()
    return Offer(person.username, count_unowned(), doubled, sorted(map(str, folders)))


def hand_over(person: User, by: str) -> Offer:
    """Hand over in one transaction. The pipeline then merges the doubled runs, one by one."""
    with writing():
        done = offer_to(person)
        projects = set(unowned(Run).values_list("project", flat=True))
        give_all(person.id)
        for model in (LiveRun, LiveTrip):
            model.objects.filter(person=None).update(person=person)
        for project in projects:  # a subagent may now have a parent
            request_comparisons(project, [COMPLETE_WORK.name])
        pipeline.settle_soon()
    log.info("%s handed %s that belonged to nobody to %s", by, plural(done.runs, "run"), person)
    return done
