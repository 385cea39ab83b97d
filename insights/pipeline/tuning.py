"""Change settings that stored results depend on, and have a job redo those results."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from ingest.models import Price, Project, Usage
from ingest.store import writing
from ingest.store.prices import keep_download
from ingest.trace.pricing.names import usual_name
from insights.detectors.registry import DETECTORS
from insights.models import Tuning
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
        before = Tuning.of(project.id)
        after = Tuning(project=project, thresholds=thresholds, ignore=ignore)
        after.save()
        changed = [kind for kind in DETECTORS if before.settings_for(kind) != after.settings_for(kind)]
        request_comparisons(project.id, changed)
        for stage in (DETECT, REPLAY):
            stage.request(project.runs.values_list("id", flat=True))
        settle_soon()
    share_knowledge()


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
