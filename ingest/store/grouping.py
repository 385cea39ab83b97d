"""Group places into projects, and keep each project's key and shown name right.

Only projects with the same short name bear on each other. What they are follows from the stored places alone,
in whatever order those came, except that no place leaves a deleted project or a merge that somebody made.
Call all of this while `writing`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db.models import F, QuerySet

from ingest.models import Place, Project, ProjectMove, Run
from ingest.store import stale_days
from ingest.store.database import key_of
from ingest.store.merges import attach
from ingest.trace.addresses import Repositories, name_of

_KEPT_CHARACTERS = 170  # of a retired project's key, which leaves room for its mark


class _Places(NamedTuple):
    """All places of one project that belong to one address."""

    belongs_to: str
    project: Project | None

    def rows(self) -> QuerySet[Place]:
        return Place.objects.filter(
            short_name=name_of(self.belongs_to), belongs_to=self.belongs_to, project=self.project
        )


def regroup(short_name: str) -> None:
    """Put each place with this short name into its project: join, split and rename projects as needed."""
    found = Place.objects.filter(short_name=short_name)
    facts = list(found.values_list("belongs_to", "recorded", "project").distinct())
    repositories = Repositories(address for address, recorded, _ in facts if recorded)
    by_id = Project.objects.filter(short_name=short_name).in_bulk()
    by_key = {str(project.key): project for project in by_id.values()}
    by_id |= Project.objects.in_bulk({project for *_, project in facts if project} - by_id.keys())
    wanted: dict[str, list[_Places]] = defaultdict(list)
    for address, project_id in sorted({(address, project or 0) for address, _, project in facts}):
        wanted[repositories.key(address)].append(_Places(address, by_id.get(project_id)))

    for key, project in list(by_key.items()):
        if key not in wanted and (longer := _better_key(project, wanted, by_key, repositories)):
            by_key[longer] = by_key.pop(key)
            if not project.blocked:
                project.key = longer
                project.save(update_fields=["key"])

    left: dict[Project, list[Project]] = defaultdict(list)
    for key, groups in wanted.items():
        for places in groups:
            source, target = places.project, by_key.get(key)
            if source and (source == target or _must_stay(source, target, short_name)):
                continue
            if target is None:
                sources = [each.project for each in groups if each.project]
                free = [each for each in sources if not _must_stay(each, None, short_name)]
                target = by_key[key] = _create(key, free)
            move(Run.objects.filter(place__in=places.rows()), target)
            places.rows().update(project=target)
            if source:
                left[source].append(target)
    for source, targets in left.items():
        retire_if_empty(source, targets)
    _rename([each for each in by_key.values() if not each.retired], repositories)


def _better_key(
    project: Project, wanted: dict[str, list[_Places]], taken: Collection[str], repositories: Repositories
) -> str | None:
    """Choose a key for a project whose own is no longer wanted: the one to which most of its runs go."""
    if (longer := repositories.key(str(project.key))) in wanted and longer not in taken:
        return longer
    if project.blocked:
        return None
    runs = {
        key: sum(Run.objects.filter(place__in=each.rows()).count() for each in own)
        for key, groups in wanted.items()
        if key not in taken and (own := [each for each in groups if each.project == project])
    }
    return max(runs, key=runs.__getitem__, default=None)


def _must_stay(source: Project, target: Project | None, short_name: str) -> bool:
    """Tell whether a move would undo a deletion or a merge, or put stored runs into a deleted project."""
    if source.blocked or (target and target.blocked):
        return True
    if not source.merged_into_id:
        return False
    if target is None:  # a split within one name takes the merge along
        return source.short_name != short_name
    return source.merged_into_id not in (target.id, target.merged_into_id)


def _create(key: str, sources: list[Project]) -> Project:
    """Make a project, with the settings of those that its runs come from."""
    merged = next((each for each in sources if each.merged_into_id), Project())
    name = _unique(f"New {key_of(key)}")  # until `_rename`
    project = Project.objects.create(
        key=key,
        short_name=name_of(key),
        name=name,
        merged_into_id=merged.merged_into_id,
        merged_with_id=merged.merged_with_id,
    )
    for source in sources:
        ProjectMove.objects.create(source=source, target=project)
    return project


def move(runs: QuerySet[Run], project: Project) -> None:
    """Count runs under another project."""
    others = runs.exclude(unmerged_project=project)
    _changed(others, unmerged_project=project.id, project=project.merged_into_id or project.id)


def retire_if_empty(project: Project, targets: list[Project]) -> None:
    """If a project has lost all its places, let its settings and its address follow them."""
    successor = targets[0].merged_into_id or targets[0].id
    if project.blocked or project.merged_into_id or successor == project.id or project.places.exists():
        return
    for target in targets:
        ProjectMove.objects.create(source=project, target=target)
    _changed(project.runs.all(), project=successor)
    attach(project, targets[0])
    project.key = project.name = _unique(f"Retired {project.id}", str(project.key)[:_KEPT_CHARACTERS])
    project.short_name, project.retired = "", True
    project.save()


def _rename(projects: Iterable[Project], repositories: Repositories) -> None:
    by_key = {str(project.key): project for project in projects}
    names = repositories.shown_names(by_key)
    renamed = {project: names[key] for key, project in by_key.items() if project.name != names[key]}
    if len(renamed) > 1:  # one may take the name that another gives up
        for project in renamed:
            _set_name(project, _unique(f"Renamed {project.id}"))
    for project, name in renamed.items():
        _set_name(project, name)
        _changed(project.runs.all())


def _set_name(project: Project, name: str) -> None:
    project.name = name
    project.save(update_fields=["name"])


def _unique(mark: str, name: str = "") -> str:
    """Make a name that no run can give, since theirs have no capital letters."""
    return f"{name} ({mark})".strip()


def _changed(runs: QuerySet[Run], **fields: int) -> None:
    """Have runs analysed again, since their insights' ids are made from their project's name."""
    with stale_days.changing(list(runs.values_list("id", flat=True)) if fields else ()):
        runs.update(revision=F("revision") + 1, **fields)
