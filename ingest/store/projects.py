"""Find stored projects by what a person types."""

from django.db.models import Q, QuerySet

from ingest.models import Place, Project, Run
from ingest.trace.addresses import address_of, name_of, spellings
from ingest.trace.projects import FOLDER_MARK


class Ambiguous(Exception):
    """A name does not mean exactly one project. The message gives the choices."""


def named(text: str) -> QuerySet[Project]:
    """Find the projects that a name means. A short name that several repositories share means them all.

    It may be a shown name, a key or its end, a remote, or the name of a folder that is part of a project.
    Merged and deleted projects are among those found.
    """
    if "\0" in text or not text.strip():  # PostgreSQL refuses even to look for a NUL
        return Project.objects.none()
    return Project.objects.filter(id__in=_by_own_name(text) or _by_folder_name(text))


def one_named(text: str) -> Project | None:
    """Find the project to delete. Raises `Ambiguous` if the name means several, or only a part of one."""
    found = list(named(text).order_by("name"))
    if len(found) > 1:
        raise Ambiguous(f"{text!r} fits several projects; choose among {choices(found)}")
    if found and not _by_own_name(text):
        raise Ambiguous(f"{text!r} is only a part of a project; to mean all of it, give {choices(found)}")
    return found[0] if found else None


def choices(projects: list[Project]) -> str:
    return ", ".join(exact_name(project) for project in projects)


def exact_name(project: Project) -> str:
    """Give a name that means this project alone."""
    return project.name if len(_by_own_name(project.name)) == 1 else FOLDER_MARK + project.name


def _by_own_name(typed: str) -> list[int]:
    text, address = typed.strip(), address_of(typed)
    projects = Project.objects.filter(retired=False).values_list("id", flat=True)
    if text.startswith(FOLDER_MARK):
        return list(projects.filter(key__in=[text.lower(), text.removeprefix(FOLDER_MARK).lower()]))
    # SQLite knows the cases of ASCII only, and a folder's name may begin or end with a space.
    shown = Q(name__iexact=text) | Q(name__in=[text.lower(), typed])
    recorded = Place.objects.filter(short_name=name_of(address), recorded=True).values("project")
    repositories = Q(short_name=name_of(address), id__in=recorded)
    if "/" not in address:
        return list(projects.filter(shown | repositories))
    # The nearest fit: the same address, then those that add a host to it, then those that lack its host.
    for wanted in (
        shown | Q(key=address),
        repositories & Q(key__endswith=f"/{address}"),
        repositories & Q(key__in=spellings(address)[1:]),
    ):
        if found := projects.filter(wanted):
            return list(found)
    return []


def _by_folder_name(text: str) -> list[int]:
    runs = Run.objects.filter(clue_name=text.strip().lower())
    return list(runs.values_list("unmerged_project", flat=True).distinct())
