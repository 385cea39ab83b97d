"""Change settings that stored results depend on, and have a job redo those results."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from ingest.models import Price, Project, Run, Usage
from ingest.store import writing
from ingest.store.prices import keep_download
from ingest.trace.pricing.names import usual_name
from insights.detectors.registry import DETECTORS
from insights.models import Finding, Tuning
from insights.pipeline.compare import request_comparisons
from insights.pipeline.detect import DETECT
from insights.pipeline.guarding import share_knowledge
from insights.pipeline.price import PRICE
from insights.pipeline.refreshing import settle_soon
from insights.pipeline.replay import REPLAY
from insights.pipeline.stage import unrecorded


def tune(
    project: Project, thresholds: Mapping[str, Mapping[str, Any]], ignore: Sequence[Mapping[str, str]]
) -> None:
    """Save a project's thresholds and ignore rules. Raises ValueError, with the reason, for a bad one."""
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
        save_tuning(Tuning(project=project, thresholds=thresholds, ignore=ignore))
        settle_soon()
    share_knowledge()


def save_tuning(tuning: Tuning) -> None:
    """Store a project's settings, and request all that they change. Call it while `writing`."""
    before, runs = Tuning.of(tuning.project_id), Run.objects.filter(project=tuning.project_id)
    tuning.save()
    if changed := [kind for kind in DETECTORS if before.settings_for(kind) != tuning.settings_for(kind)]:
        request_comparisons(tuning.project_id, changed)
        DETECT.request(runs.values_list("id", flat=True))
    if before.ignore != tuning.ignore:
        Finding.objects.filter(run__in=runs).update(charged=False)
    REPLAY.request(runs.values_list("id", flat=True))


def set_price(model: str, per_million: Mapping[str, float] | None) -> None:
    """Set a model's own price, by the fields of `Price`, or with None go back to its list price."""
    with writing():
        Price.objects.filter(model=model.lower()).delete()
        if per_million is not None:
            Price.objects.create(model=model.lower(), **per_million)
        PRICE.request(set(Usage.objects.filter(model=usual_name(model)).values_list("run", flat=True)))
        settle_soon()


def set_price_list(data: bytes | None) -> bool:
    """Price by a published list, or with None by the installed one. Tells whether that is a change."""
    with writing():
        if changed := keep_download(data):
            # The stage's version covers the others. These were priced as they were saved a moment ago.
            PRICE.request(unrecorded(PRICE))
            settle_soon()
    return changed
