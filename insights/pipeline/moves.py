"""Take a project's thresholds, ignore rules, budget and merges along when its runs go to another project."""

from ingest.models import Project, ProjectMove
from ingest.store import writing
from ingest.store.merges import merged_with
from insights.models import Budget, BudgetAlert, Insight, Tuning
from insights.pipeline.tuning import save_tuning


def copy_settings() -> None:
    """Add each source's settings to its target's, in the order of the moves."""
    for move in ProjectMove.objects.order_by("id"):
        with writing():
            is_first, _ = ProjectMove.objects.filter(id=move.id).delete()  # another worker may have it
            if is_first:
                _pass_on_budget(Project.objects.get(id=move.source_id))
                _add(Tuning.of(move.source_id), Tuning.of(move.target_id))


def trace_old_merges() -> None:
    """Note which project 0.1.0 first merged another with, where its insights still lead that way."""
    for project in Project.objects.filter(merged_into__isnull=False, merged_with=None, retired=False):
        heirs = Insight.objects.filter(
            predecessors__project=project, project__merged_into=project.merged_into_id
        )
        if first := heirs.exclude(project__in=[project, *merged_with(project)]).order_by("id").first():
            Project.objects.filter(id=project.id, merged_with=None).update(merged_with=first.project_id)


def _pass_on_budget(source: Project) -> None:
    """Give a retired project's budget to its successor, unless that has one. A split leaves it in place."""
    if source.retired and not Budget.objects.filter(project=source.merged_into_id).exists():
        for model in (Budget, BudgetAlert):
            model.objects.filter(project=source).update(project=source.merged_into_id)
    elif source.retired:
        Budget.objects.filter(project=source).delete()


def _add(source: Tuning, target: Tuning) -> None:
    """Save the target with the source's settings; its own thresholds win."""
    thresholds = {
        kind: source.thresholds.get(kind, {}) | target.thresholds.get(kind, {})
        for kind in source.thresholds | target.thresholds
    }
    ignore = [*target.ignore, *(rule for rule in source.ignore if rule not in target.ignore)]
    if (thresholds, ignore) != (target.thresholds, target.ignore):
        target.thresholds, target.ignore = thresholds, ignore
        save_tuning(target)
