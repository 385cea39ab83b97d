"""The projects, agents and people that a filter can name."""

from ingest.models import Project
from insights.accounts.access import Viewer
from insights.pipeline import rolled
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.sums import sums


def projects(viewer: Viewer, meant_by: str | None = None) -> list[str]:
    """List the projects that were neither merged nor deleted: all, or those that a name means."""
    current = visible.shared(Project, viewer).filter(merged_into=None, blocked=False)
    if meant_by:
        current = current.filter(id__in=visible.projects_named(meant_by, viewer))
    return sorted(current.values_list("name", flat=True), key=str.casefold)


def is_project(name: str, viewer: Viewer) -> bool:
    return visible.projects_named(name, viewer).exists()


def people(viewer: Viewer) -> list[str]:
    """List the accounts, for a viewer who sees people."""
    return sorted(visible.people(viewer).values_list("username", flat=True), key=str.casefold)


def agents(viewer: Viewer) -> list[str]:
    return sorted(agent for (agent,) in sums(rolled.USAGE, ["agent"], (), Filter(), viewer))
