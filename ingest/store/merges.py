"""Which project was merged with which. Call what changes that while `writing`.

Merges make a tree. Each project in it notes the one above as `merged_with`, and the top as `merged_into`.
"""

from collections import defaultdict

from ingest.models import Project


def merged_with(project: Project) -> list[Project]:
    """List the projects below this one in its tree, the nearest first."""
    below = defaultdict(list)
    for each in Project.objects.filter(merged_into=project.merged_into_id or project.id).order_by("id"):
        below[each.merged_with_id or each.merged_into_id].append(each)
    found = below.pop(project.id, [])
    for each in found:
        found += below.pop(each.id, [])
    return found


def attach(project: Project, to: Project | None) -> list[int]:
    """Put a project, with those below it, under another or under none. Gives the ids of them all."""
    below = [each.id for each in merged_with(project)]
    project.merged_with, project.merged_into_id = to, (to.merged_into_id or to.id) if to else None
    project.save(update_fields=["merged_with", "merged_into"])
    Project.objects.filter(id__in=below).update(merged_into=project.merged_into_id or project.id)
    return [project.id, *below]
