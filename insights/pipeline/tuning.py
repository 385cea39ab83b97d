"""Settings that change what stored runs mean. Each marks them stale, and leaves the work to a job."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from django.db.models import F, QuerySet

from ingest.jobs import queue
from ingest.models import Price, Project, Run, Usage
from ingest.store import writing
from insights.detectors.registry import DETECTORS
from insights.models import Tuning
from insights.pipeline.detect import COMPARED, fall_due

SETTLE = "settle"


def settle_soon() -> None:
    queue.enqueue(SETTLE, key=SETTLE)


def tune(
    project: Project, thresholds: Mapping[str, Mapping[str, Any]], ignore: Sequence[Mapping[str, str]]
) -> None:
    """Raises ValueError, with the reason, for an unknown kind or threshold or a value out of bounds."""
    for kind in [*thresholds, *(rule["kind"] for rule in ignore if rule["kind"])]:
        if kind not in DETECTORS:
            raise ValueError(f"{kind} is not a kind of insight")
    for kind, values in thresholds.items():
        if unknown := set(values) - set(DETECTORS[kind].thresholds.__struct_fields__):
            raise ValueError(f"{kind} has no threshold {min(unknown)}")
        try:
            msgspec.convert(values, DETECTORS[kind].thresholds)
        except msgspec.ValidationError as error:
            raise ValueError(f"{kind}: {error}") from None
    if not all(rule["text"].strip() for rule in ignore):
        raise ValueError("an ignore rule needs some text to look for")
    with writing():
        Tuning.objects.update_or_create(
            project=project, defaults={"thresholds": thresholds, "ignore": ignore}
        )
        fall_due(project.id, COMPARED)
        _analyse_again(project.runs.all())


def merge_projects(project: Project, into: Project | None) -> None:
    """Count a project's runs, now and later, under another. With None, it stands alone again."""
    with writing():
        target = Project.objects.get(id=into.merged_into_id or into.id) if into else project
        if into and target == project:
            raise ValueError("a project cannot be merged into itself")
        moved = [project.id, *project.merged.values_list("id", flat=True)]
        Project.objects.filter(id__in=moved).update(merged_into=target)
        Project.objects.filter(id=target.id).update(merged_into=None)
        runs = Run.objects.filter(unmerged_project__in=moved)
        runs.update(project=target)
        _analyse_again(runs)


def set_price(model: str, per_million: Mapping[str, float] | None) -> None:
    """Set a model's own price, by the fields of `Price`, or with None go back to its list price."""
    with writing():
        Price.objects.filter(model=model.lower()).delete()
        if per_million is not None:
            Price.objects.create(model=model.lower(), **per_million)
        _analyse_again(Run.objects.filter(id__in=Usage.objects.filter(model__iexact=model).values("run")))


def _analyse_again(runs: QuerySet[Run]) -> None:
    runs.update(stale=True, revision=F("revision") + 1)
    settle_soon()
