"""A project's settings, and the results of the pipeline other than findings and insights."""

from typing import Any

import msgspec
from django.db import models

from ingest.models import Project, Run
from ingest.store.database import select
from insights.detectors import base
from insights.detectors.registry import detector_of
from insights.live.guard.tuning import hides
from insights.models.inbox import Finding, decoded_finding


class Tuning(models.Model):
    """A project's own settings. Change them through `insights.pipeline.tune`."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="tuning")
    thresholds = models.JSONField(default=dict)  # {kind: {name: value}}, where they are not the default
    ignore = models.JSONField(default=list)  # [{"kind": a kind, or "" for all; "text": words to look for}]

    @classmethod
    def of(cls, project_id: int) -> "Tuning":
        return next(iter(select(cls, "project_id = %s", project_id)), cls(project_id=project_id))

    def thresholds_for(self, detector: base.Detector[Any, Any]) -> Any:
        return msgspec.convert(self.thresholds.get(detector.kind, {}), detector.thresholds)

    def settings_for(self, kind: str) -> list[tuple[str, Any]]:
        """Give one kind's own thresholds, in a form that can be compared and hashed."""
        return sorted(self.thresholds.get(kind, {}).items())

    def ignores(self, kind: str, finding: base.Finding[Any]) -> bool:
        mentions = detector_of(kind).mentions
        return bool(mentions and any(hides(rule, kind, mentions(finding.facts)) for rule in self.ignore))

    def ignores_row(self, row: Finding) -> bool:
        found = decoded_finding(row.insight.kind, row.data) if self.ignore else None
        return bool(found and self.ignores(row.insight.kind, found))


class Analysis(models.Model):
    """What the detectors made of one run, other than findings and signals."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="analysis")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")  # the run's, at that time
    filed_under = models.CharField(max_length=32, blank=True)  # see `insights.pipeline.findings.filing`
    inputs = models.JSONField(default=dict)  # by kind, a hash of all that its detector read
    features = models.JSONField(null=True)
    echo_signal = models.FloatField(null=True)  # only for a rollout in a training batch
    failures = models.JSONField(default=dict)  # the error of each detector that failed on it

    def failures_in_words(self) -> str:
        return "; ".join(f"{kind}: {error}" for kind, error in sorted(self.failures.items()))


class Signal(models.Model):
    """What a detector that compares runs needs to know of one."""

    run = models.ForeignKey(Run, models.CASCADE, db_index=False, related_name="signals")
    kind = models.CharField(max_length=32)
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "kind"], name="signal_kind")]


class PatternTotals(models.Model):
    """A project's `timeline.patterns.Totals`, compressed. They add up across projects."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    data = models.BinaryField()


class CallCounts(models.Model):
    """How often each of a project's runs had each tool and sequence, by day. See `pipeline.call_rows`.

    They are arrays and not a table, since a page sums up to a million of them under any filter.
    """

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    names = models.BinaryField()  # its `Names`, compressed
    rows = models.BinaryField()  # its `Rows`, compressed, in the order of subject, run and day
