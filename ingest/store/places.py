"""Decide which project a run belongs to. The first of these that applies decides:

1. the repository that the run, or its checkout, recorded;
2. its parent's project, for a subagent;
3. the repository that another run of the same person recorded in its folder, or in the nearest one above;
4. the name of its folder or service, which joins the one repository of that name.

Runs with the same clue share a `Place`, so only a new place costs more than a look-up.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from django.db import transaction
from django.db.models import Q, QuerySet

from ingest import trace
from ingest.models import Place, Project, Run
from ingest.store import stale_days
from ingest.store.database import batches, execute, key_of, writing
from ingest.store.grouping import move, regroup, retire_if_empty
from ingest.trace.addresses import may_be_same, name_of
from ingest.trace.projects import Clue, clue_of

_DIGITS = 10  # of the hash of one part of a path
_DEEPEST = 32  # parts of a path that are kept, so that it fits an index
_PLACE = """
    SELECT project.*, place.id AS place_id FROM ingest_place place
    JOIN ingest_project project ON project.id = place.project_id WHERE
"""


def assign(row: Run, run: trace.Run, clue: Clue) -> bool:
    """Set the place and the project of a row that is about to be written. Call it while `writing`.

    Gives False, and stores nothing, if the run is of a deleted project.
    """
    name = clue.name
    # Its checkout may have gone since it was first read.
    unchanged = not clue.recorded and row.place_id and _tells_the_same(row, run)
    if unchanged and (found := _find("place.id = %s AND recorded", row.place_id)):
        name = row.clue_name
    elif (found := _known(row, run, clue)) is None:
        upgrade()
        found = _known(row, run, clue) or _add(clue, row.person_id)
    if found is None or _turns_away(found[1], name):
        return False
    row.place_id, project = found
    if row.pk is not None and row.project_id != (project.merged_into_id or project.id):
        stale_days.mark([row.id])  # in the project that it leaves
    row.clue_name, row.unmerged_project, row.project = name, project, project.merged_into or project
    return True


def _tells_the_same(row: Run, run: trace.Run) -> bool:
    fields = ("repository", "cwd", "service", "parent_id")
    return all(getattr(row, name) == (getattr(run, name) or "") for name in fields)


def _known(row: Run, run: trace.Run, clue: Clue) -> tuple[int, Project] | None:
    """Find the place of the run's parent, if it goes with that, or else its own."""
    if run.parent_id and run.parent_id != run.source_id and not clue.recorded:
        parents = "SELECT person_id, place_id FROM ingest_run WHERE key = %s"
        if place := dict(execute(parents, key_of(run.agent, run.parent_id))).get(row.person_id):
            return _find("place.id = %s", place)
    folder = _hashed(clue, row.person_id)
    return _find("folder = %s AND recorded = %s AND address = %s", folder, clue.recorded, clue.address)


def _find(condition: str, *values: object) -> tuple[int, Project] | None:
    found = Project.objects.raw(f"{_PLACE} {condition}", values)
    return next(((vars(project)["place_id"], project) for project in found), None)


def _turns_away(project: Project, name: str) -> bool:
    """Tell whether the project was deleted, or the run's own name was, by 0.1.0, which kept no places."""
    if project.blocked or name == project.short_name:
        return project.blocked
    return Project.objects.filter(key=name, blocked=True, places=None).exists()


def _add(clue: Clue, person: int | None) -> tuple[int, Project] | None:
    """Store a new place, and move the runs that it tells more about. Gives None for a deleted project's."""
    with transaction.atomic():
        place = _new_place(clue, person)
        if not place.recorded:
            above = Place.objects.filter(folder__in=_folders_up_from(place.folder), recorded=True)
            _locate(place, _by_folder(above))
        alike = Place.objects.filter(
            short_name=place.short_name, belongs_to=place.belongs_to, recorded=place.recorded
        )
        # With another like it, it changes no project. A merged or deleted one may hold places that it
        # would not be given now.
        usual = alike.filter(project__blocked=False, project__merged_into=None).values_list("project")[:1]
        place.project_id = usual[0][0] if usual else None
        place.save()
        changed = _locate_below(place) if place.recorded and place.folder else set()
        for short_name in sorted(changed if usual else changed | {place.short_name}):
            regroup(short_name)
        project = Project.objects.get(places=place)
        if _turns_away(project, clue.name):
            transaction.set_rollback(True)
            return None
    return place.id, project


def _new_place(clue: Clue, person: int | None) -> Place:
    return Place(
        address=clue.address,
        recorded=clue.recorded,
        folder=_hashed(clue, person),
        belongs_to=clue.address,
        short_name=name_of(clue.address),
    )


def _hashed(clue: Clue, person: int | None) -> str:
    """Hash a folder with its person, so that what one person sends says nothing about another's folders."""
    return "".join(key_of(person, part)[:_DIGITS] for part in clue.folder[:_DEEPEST])


def _folders_up_from(folder: str) -> list[str]:
    return [folder[:end] for end in range(len(folder), 0, -_DIGITS)]


def _by_folder(recorded: QuerySet[Place]) -> dict[str, set[str]]:
    addresses = defaultdict(set)
    for folder, address in recorded.values_list("folder", "address"):
        addresses[folder].add(address)
    return addresses


def _locate(place: Place, recorded: Mapping[str, Collection[str]]) -> bool:
    """Set what a place belongs to, by the nearest folder with a repository. Gives whether that changed."""
    nearest = next((recorded[each] for each in _folders_up_from(place.folder) if each in recorded), ())
    named = [address for address in nearest if name_of(address) == place.address]
    before = place.belongs_to
    place.belongs_to = _agreed(nearest) or _agreed(named) or place.address
    place.short_name = name_of(place.belongs_to)
    return place.belongs_to != before


def _agreed(addresses: Collection[str]) -> str | None:
    """Give the one repository that these addresses mean, or else the name that they share."""
    if len({name_of(address) for address in addresses}) != 1:
        return None
    longest = max(addresses, key=len)
    return longest if all(may_be_same(longest, address) for address in addresses) else name_of(longest)


def _locate_below(checkout: Place) -> set[str]:
    """Locate again the places in a repository's folder. Gives the short names of those that changed."""
    # Every hash is hexadecimal, so all that starts with the folder sorts before this end.
    inside = Place.objects.filter(folder__gte=checkout.folder, folder__lt=f"{checkout.folder}g")
    unsure = list(inside.filter(recorded=False))
    recorded = _by_folder(inside.filter(recorded=True)) if unsure else {}
    changed = [place for place in unsure if _locate(place, recorded)]
    Place.objects.bulk_update(changed, ["belongs_to", "short_name"], batch_size=100)
    return {place.short_name for place in changed}


def bring_subagents(row: Run, former_place: int | None) -> None:
    """Move a written run's subagents to its place, and drop the places that this leaves unused."""
    if row.place_id == former_place:
        return
    left = {former_place} if former_place else set()
    followed = Q(place__recorded=False) | Q(place=former_place, repository="", place__isnull=False)
    parents = [row.key] if execute("SELECT 1 FROM ingest_run WHERE parent_key = %s LIMIT 1", row.key) else []
    seen = {row.key}
    while parents:
        family = Run.objects.filter(followed, parent_key=parents.pop(), person=row.person_id)
        children = [each for each in family.values_list("id", "key", "place") if each[1] not in seen]
        for batch in batches([run for run, *_ in children]):
            move(Run.objects.filter(id__in=batch), row.unmerged_project)
            Run.objects.filter(id__in=batch).update(place=row.place_id)
        for _, key, place in children:
            seen.add(key)
            parents.append(key)
            left.add(place)
    for batch in batches(list(left)):
        _drop_unused(Place.objects.filter(id__in=batch), row.unmerged_project)


def _drop_unused(places: QuerySet[Place], successor: Project) -> None:
    """Keep a repository's place, so that a run which keeps changing cannot rename projects back and forth."""
    for place in places.filter(recorded=False, runs=None, project__blocked=False):
        project = Project.objects.get(places=place)
        place.delete()
        retire_if_empty(project, [successor])


def hand_over(person: int) -> None:
    """Give a person the places of nobody's runs, and join those that both have. Call it while `writing`."""
    hashes: dict[str, str] = {}
    for cwd in Run.objects.filter(person=None).values_list("cwd", flat=True).distinct():
        for local in (False, True):
            parts = clue_of(trace.Run("", "", cwd=cwd), "", local).folder
            hashes |= {key_of(None, part)[:_DIGITS]: key_of(person, part)[:_DIGITS] for part in parts}
    moved, left = [], []
    for place in Place.objects.exclude(folder="").select_related("project"):
        chunks = [place.folder[start : start + _DIGITS] for start in range(0, len(place.folder), _DIGITS)]
        if not place.project or not all(chunk in hashes for chunk in chunks):
            continue
        place.folder = "".join(hashes[chunk] for chunk in chunks)
        own = Place.objects.filter(
            folder=place.folder, recorded=place.recorded, address=place.address
        ).first()
        if own and own.project:
            if place.project.blocked or own.project.blocked:
                continue
            move(own.runs.all(), place.project)
            own.runs.update(place=place)
            left.append((own.project.id, place.id))
            own.delete()
        place.save(update_fields=["folder"])
        moved.append(place)
    if not moved:
        return
    recorded = _by_folder(Place.objects.filter(recorded=True))
    changed = [place for place in Place.objects.filter(recorded=False) if _locate(place, recorded)]
    Place.objects.bulk_update(changed, ["belongs_to", "short_name"], batch_size=100)
    for short_name in sorted({place.short_name for place in changed}):
        regroup(short_name)
    for project_id, place_id in left:
        retire_if_empty(Project.objects.get(id=project_id), [Project.objects.get(places=place_id)])


def upgrade() -> None:
    """Give the projects of a 0.1.0 store their keys, and its runs their places. Does nothing afterwards."""
    if not Project.objects.filter(key=None).exists():
        return
    with writing():
        projects = Project.objects.filter(key=None).in_bulk()
        for project in projects.values():
            project.key, project.short_name = project.name, name_of(project.name)
            project.save(update_fields=["key", "short_name"])
            project.unmerged_runs.update(clue_name=project.name)
        fields = (
            "key",
            "parent_key",
            "person",
            "repository",
            "cwd",
            "service",
            "clue_name",
            "unmerged_project",
        )
        rows = list(Run.objects.filter(place=None).only(*fields).order_by("id"))
        places, left = _place_all(rows, projects)
        recorded = _by_folder(Place.objects.filter(recorded=True))
        changed = [place for place in places if not place.recorded and _locate(place, recorded)]
        Place.objects.bulk_update(changed, ["belongs_to", "short_name"], batch_size=100)
        for project_id, place in left.items():
            retire_if_empty(Project.objects.get(id=project_id), [Project.objects.get(places=place)])
        for short_name in sorted({place.short_name for place in places}):
            regroup(short_name)


def _place_all(rows: list[Run], projects: Mapping[int, Project]) -> tuple[Iterable[Place], dict[int, Place]]:
    """Give old runs places in the projects that they have. Also gives where subagents left a project for."""
    clues = {row.id: _old_clue(row) for row in rows}
    by_key = {(row.key, row.person_id): row for row in rows}
    places: dict[tuple[str, bool, str], Place] = {}
    members: dict[Place, list[int]] = defaultdict(list)
    left = {}
    for row in rows:
        first, seen = row, {row}
        while not clues[first.id].recorded and (parent := by_key.get((first.parent_key, row.person_id))):
            if parent in seen:
                break
            first = parent
            seen.add(parent)
        new = _new_place(clues[first.id], row.person_id)
        place = places.setdefault((new.folder, new.recorded, new.address), new)
        if place is new:
            place.project = projects[first.unmerged_project_id]
            place.save()
        members[place].append(row.id)
        if place.project_id != row.unmerged_project_id:
            move(Run.objects.filter(id=row.id), projects[place.project_id or 0])
            left[row.unmerged_project_id] = place
    for place, ids in members.items():
        for batch in batches(ids):
            Run.objects.filter(id__in=batch).update(place=place)
    return places.values(), left


def _old_clue(row: Run) -> Clue:
    """Read the clue of a run that 0.1.0 stored. That asked a local run's checkout, and kept only the name."""
    run = trace.Run("", "", repository=row.repository, cwd=row.cwd, service=row.service)
    for local in (row.person_id is None, False):
        if (clue := clue_of(run, row.clue_name, local)).name == row.clue_name:
            return clue
    run.repository = row.clue_name
    return clue_of(run, row.clue_name, local=False)
