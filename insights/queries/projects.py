"""Projects, as the Settings pages and `wheelspin fix` look for them."""

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Lower

from ingest.models import Project
from ingest.store.merges import merged_with
from insights.accounts.access import Viewer
from insights.queries import visible
from insights.queries.filters import Filter


def every_project(viewer: Viewer) -> QuerySet[Project]:
    """Give all projects, with those that were merged or deleted, less those whose runs moved to another."""
    return visible.shared(Project, viewer).filter(retired=False)


def find_project(project_id: int, viewer: Viewer) -> Project | None:
    """Find a project, even a retired one, so that its old address can lead on."""
    return visible.shared(Project, viewer).select_related("merged_into").filter(id=project_id).first()


def search_projects(query: str, viewer: Viewer) -> QuerySet[Project]:
    """List by name the projects with this text in their name or key. Each also has `run_count`."""
    found = every_project(viewer).filter(Q(name__icontains=query) | Q(key__icontains=query))
    runs = visible.runs(Filter(), viewer).filter(unmerged_project=OuterRef("pk")).values("unmerged_project")
    count = Coalesce(Subquery(runs.annotate(count=Count("*")).values("count")), 0)
    counted = found.select_related("merged_into", "tuning").annotate(run_count=count)
    return counted.order_by(Lower("name"), "id")


def projects_with_runs(viewer: Viewer, meant_by: str | None = None) -> list[Project]:
    """List by name the projects that have runs: all, or those that a name means."""
    runs = visible.runs(Filter(), viewer).filter(project=OuterRef("pk"))
    found = visible.shared(Project, viewer).filter(Exists(runs))
    if meant_by is not None:
        found = found.filter(id__in=visible.projects_named(meant_by, viewer))
    return list(found.order_by("name"))


def merged_projects(project: Project, viewer: Viewer) -> list[Project]:
    """List the projects that people have merged into this one, or into one of those."""
    below = [each.id for each in merged_with(project)]
    return list(every_project(viewer).filter(id__in=below).select_related("merged_with").order_by("name"))


def current_projects(viewer: Viewer) -> list[Project]:
    """List by name the projects that were neither merged nor deleted."""
    return list(visible.shared(Project, viewer).filter(merged_into=None, blocked=False).order_by("name"))


def merge_targets(project_id: int, viewer: Viewer) -> list[Project]:
    """List by name the projects that this one could be merged into."""
    return [each for each in current_projects(viewer) if each.id != project_id]
