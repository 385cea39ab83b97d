"""Take a project's thresholds and ignore rules along when its runs go to another."""

from django.dispatch import receiver

from ingest.models.runs import Project, settings_follow
from insights.models.analysis import Tuning


@receiver(settings_follow)
def copy_tuning(source: Project, target: Project, **_: object) -> bool:
    """Add the source's settings to the target's, whose own thresholds win. Gives whether they changed."""
    old, own = Tuning.of(source.id), Tuning.of(target.id)
    kinds = old.thresholds | own.thresholds
    thresholds = {kind: old.thresholds.get(kind, {}) | own.thresholds.get(kind, {}) for kind in kinds}
    ignore = [*own.ignore, *(rule for rule in old.ignore if rule not in own.ignore)]
    if (thresholds, ignore) == (own.thresholds, own.ignore):
        return False
    own.thresholds, own.ignore = thresholds, ignore
    own.save()
    return True
