"""The thresholds and ignore rules that this machine's hook would apply to a stored run, for its replay."""

from functools import lru_cache
from pathlib import Path

from django.conf import settings

from ingest.models import Project, Run
from insights import models
from insights.live.guard import copies, knowledge, lookup
from insights.live.guard.copies import Knowledge, ProjectKnowledge
from insights.live.guard.tuning import DEFAULTS, Tuning

_USERS = f"{knowledge.FOLDER}/user.json"  # which counts as a server's copy


def tuning_of(row: Run) -> Tuning:
    """Give a server's for the run's project, which wins in the hook too, or else the store's own."""
    project = row.unmerged_project
    if (pushed := lookup.at([project.key or project.name], _pushed()).tuning) is not DEFAULTS:
        return pushed
    own = models.Tuning.of(row.project_id)
    return Tuning(own.thresholds, own.ignore)


def of_servers() -> list[str]:
    """List all tuning that is not the store's, so that runs are replayed again when it changes."""
    projects = (project for source in _pushed() for project in source if copies.is_tuned(project))
    return sorted(repr((each["addresses"], each["thresholds"], each["ignore"])) for each in projects)


def take_from(users_folder: Path) -> None:
    """Give the projects of a throwaway store the tuning that they have in the user's hook."""
    theirs = str(users_folder / "guard")
    sources = lookup.read(theirs, knowledge.sources(theirs))
    keys = filter(None, Project.objects.values_list("key", flat=True))
    tunings = {key: lookup.at([key], sources).tuning for key in keys}
    projects = [
        ProjectKnowledge(addresses=[key], thresholds=own.thresholds, ignore=own.ignore, errors=[])
        for key, own in tunings.items()
    ]
    copies.save(settings.DATA_FOLDER / "guard", _USERS, Knowledge(projects=projects, left_out=0))


def _pushed() -> list[lookup.Source]:
    folder = str(settings.DATA_FOLDER / "guard")
    return _read(folder, tuple((name, each.st_mtime_ns) for name, each in knowledge.pushed(folder).items()))


@lru_cache(1)
def _read(folder: str, names_and_times: tuple[tuple[str, int], ...]) -> list[lookup.Source]:
    return lookup.read(folder, (name for name, _ in names_and_times))
