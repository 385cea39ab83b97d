"""Insights, the findings that they are made of, and their history."""

from collections import defaultdict
from datetime import datetime
from functools import cache
from typing import Any

import msgspec
from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from ingest.models import Dated, Project, Run
from ingest.store.database import execute
from insights.detectors import base
from insights.detectors.levers import Lever
from insights.detectors.registry import detector_of
from insights.proving.outcomes import Outcome
from insights.replay.changes import Saving

# In the order of `Finding.OLDEST_FIRST`. Wording and planning read each insight's, and the ORM is slow at it.
_FOUND = """
    SELECT run_id, data FROM insights_finding JOIN ingest_run run ON run.id = run_id
    WHERE insight_id = %s AND NOT folded ORDER BY run.started_at NULLS FIRST, run.key, run_id, step
"""


class Severity(models.TextChoices):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


class Status(models.TextChoices):
    OPEN = "open"
    FIXED = "fixed"
    REGRESSED = "regressed"
    MUTED = "muted"
    FALSE_ALARM = "false-alarm"


UNRESOLVED = (Status.OPEN, Status.REGRESSED)
FIX_FIELDS = ("fixed_at", "reopened_at", "runs_ahead", "promised", "proof")  # an insight's, of its latest fix
# Ends the id of a copy of what people had set on an insight before other projects were merged into its own.
OWN_MARK = "-own"
# In a receipt, where a false alarm makes a difference: what the finding would be charged if there were none.
AS_FOUND = "as_found"


class SettingProof(msgspec.Struct, frozen=True):
    """The proof of a fix by a setting. `insights.pipeline.proving` writes it."""

    outcome: Outcome
    since: datetime  # the runs that began later are taken to have had the setting
    was_in_force: bool  # now or ever

    @property
    def saved_per_dollar(self) -> float:
        """What was saved for each dollar that was still spent."""
        measured = self.outcome.measured
        return measured.share / (1 - measured.share) if measured and self.outcome.worked else 0


class Insight(models.Model):
    """All findings with one fingerprint. Its figures are summed from them for the period in view."""

    id = models.CharField(primary_key=True, max_length=16)  # the fingerprint
    project = models.ForeignKey(Project, models.CASCADE, related_name="insights")
    kind = models.CharField(max_length=32)

    title = models.TextField(blank=True)
    body = models.TextField(blank=True)
    suggestion = models.TextField(blank=True)
    extra = models.JSONField(default=dict)  # further fields of its record, such as a routine's steps
    severity = models.CharField(max_length=16, choices=Severity, default=Severity.LOW)
    ask = models.ForeignKey("self", models.SET_NULL, null=True, related_name="routines")  # of a routine

    # What acting on it would have saved in its project's latest days, and the settings that replay chose.
    low_usd = models.FloatField(null=True)
    high_usd = models.FloatField(null=True)
    stopped = models.BooleanField(default=False)  # the latest runs no longer have the problem
    worth = models.FloatField(default=0)  # one figure of dollars for all of that, by which lists are ordered
    small = models.BooleanField(default=False)  # too little beside the project's spend to be worth a row
    levers = models.JSONField(default=list)
    offered = models.JSONField(default=list)  # a `Promise` for its latest few sets of levers, newest first

    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN)
    owner = models.CharField(max_length=150, blank=True)
    fixed_at = models.DateTimeField(null=True)  # stays when it regresses or is reopened
    reopened_at = models.DateTimeField(null=True)  # since that fix. Later runs are no part of its proof
    runs_ahead = models.JSONField(
        default=list
    )  # ids of the runs that were dated in the future as it was fixed
    promised = models.JSONField(default=list)  # what had been offered by then
    proof = models.JSONField(null=True)  # a `SettingProof`

    # An insight that has lost its findings is not listed, but keeps what people set, in case they return.
    listed = models.BooleanField(default=False)
    # Where its findings went, when a cluster grew or a project was merged. Its address leads there.
    successor = models.ForeignKey("self", models.SET_NULL, null=True, related_name="predecessors")
    revision = models.IntegerField(default=0)
    stale = models.BooleanField(default=True)  # its findings changed since it was worded

    class Meta:
        indexes = [models.Index(fields=["id"], condition=Q(stale=True), name="insight_stale")]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return f"/insights/{self.id}/"

    @property
    def detector(self) -> base.Detector[Any, Any]:
        return detector_of(self.kind)

    @property
    def theme(self) -> str:
        return self.detector.theme.value

    @property
    def experimental(self) -> bool:
        return self.detector.experimental or base.RERUN in self.extra

    @property
    def saving(self) -> Saving | None:
        """What acting on it would save now. None if it was dealt with, or if its fix could only lose."""
        if self.low_usd is None or self.high_usd is None or self.status in (Status.FIXED, Status.FALSE_ALARM):
            return None
        return Saving(self.low_usd, self.high_usd) if self.high_usd > 0 else None

    def waste_as_found(self) -> list[tuple[float | None, int]]:
        """The dollars and tokens that each finding would be charged if no insight were a false alarm."""
        rows = self.findings.filter(folded=False).values_list(
            f"receipt__{AS_FOUND}", "waste_usd", "waste_tokens"
        )
        return [(found[1], found[0]) if found else (usd, tokens) for found, usd, tokens in rows]

    def chosen_levers(self) -> tuple[Lever, ...]:
        return msgspec.convert(self.levers, tuple[Lever, ...])

    def setting_proof(self) -> SettingProof | None:
        return msgspec.convert(self.proof, SettingProof) if self.proof else None

    @classmethod
    def find(cls, insight_id: str) -> "Insight | None":
        """The listed insight with this id, or the one that took its place."""
        seen = set()
        wanted: str | None = insight_id if insight_id.isascii() and insight_id.isalnum() else None
        while wanted and wanted not in seen:
            seen.add(wanted)
            insight = cls.objects.select_related("project").filter(id=wanted).first()
            if insight is None or insight.listed:
                return insight
            wanted = insight.successor_id
        return None

    def former_ids(self) -> set[str]:
        """Those of the insights whose place it took."""
        ids: set[str] = set()
        latest = {self.id}
        while latest:
            earlier = Insight.objects.filter(successor__in=latest, listed=False).values_list("id", flat=True)
            latest = set(earlier) - ids
            ids |= latest
        return {each for each in ids if not each.endswith(OWN_MARK)}

    def found(self) -> list[list[base.Finding[Any]]]:
        """Its findings as its detector made them: a list for each run, oldest run first."""
        by_run = defaultdict(list)
        for run, data in execute(_FOUND, self.id):
            if found := decoded_finding(self.kind, data):
                by_run[run].append(found)
        return list(by_run.values())


@cache
def _decoder_for(facts: type) -> msgspec.json.Decoder[base.Finding[Any]]:
    """Make the decoder of a kind's findings once, as that takes longer than to decode an insight's."""
    return msgspec.json.Decoder(base.Finding[facts])  # type: ignore[valid-type]


def decoded_finding(kind: str, data: str) -> base.Finding[Any] | None:
    """Read a finding's `data`. None if it is an older detector's, on a run whose text has expired."""
    try:
        return _decoder_for(detector_of(kind).facts).decode(data)  # type: ignore[arg-type]
    except msgspec.ValidationError:
        return None


class Alias(models.Model):
    """A further fingerprint of an insight: the one that it got when its subject was redacted."""

    fingerprint = models.CharField(primary_key=True, max_length=16)
    insight = models.ForeignKey(Insight, models.CASCADE, related_name="+")


class FindingQuerySet(models.QuerySet["Finding"]):
    def counted(self) -> "FindingQuerySet":
        """Those that people are shown, and that totals are made of."""
        return self.filter(folded=False, insight__listed=True)


class Finding(Dated):
    """What one detector saw in one run, and what the ledger charged it. Dollars are null with no price."""

    OLDEST_FIRST = (models.F("run__started_at").asc(nulls_first=True), "run__key", "run", "step")

    insight = models.ForeignKey(Insight, models.CASCADE, related_name="findings")
    run = models.ForeignKey(Run, models.CASCADE, related_name="findings")
    step = models.IntegerField()  # the first of `steps`
    at = models.DateTimeField(null=True)
    day = models.DateField(null=True)
    branch = models.TextField(blank=True, default="")  # that the run was on at `step`
    charged = models.BooleanField(default=False)
    folded = models.BooleanField(default=False)  # it is counted under another over the same steps, or ignored
    # An ignore rule hides it. It keeps its charge, which nothing counts, so no other finding changes.
    ignored = models.BooleanField(default=False)
    cost_usd = models.FloatField(null=True)
    cost_tokens = models.BigIntegerField(default=0)
    waste_usd = models.FloatField(null=True)
    waste_tokens = models.BigIntegerField(default=0)
    estimated = models.BooleanField(default=False)  # the source had no usage for some calls of the run
    receipt = models.JSONField(default=dict)  # [tokens, dollars] for each `ledger.Item`, and for `AS_FOUND`
    steps = models.JSONField()
    detail = models.TextField()
    data = models.TextField()  # the detector's own `Finding`, as JSON

    objects = FindingQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["run"], condition=Q(charged=False), name="finding_uncharged"),
            # It holds all that a sum of waste reads.
            models.Index(
                fields=["day", "folded", "insight", "run", "waste_usd", "waste_tokens"], name="finding_by_day"
            ),
            # These hold all that is read to order runs by waste, and an insight's findings by their runs.
            models.Index(fields=["run", "folded", "insight", "waste_usd"], name="finding_of_run"),
            models.Index(fields=["insight", "folded", "run", "step", "day"], name="finding_of_insight"),
        ]


class Event(models.Model):
    """One line of an insight's history."""

    class What(models.TextChoices):
        FIRST_SEEN = "first-seen"
        REOPENED = "open"
        FIXED = "fixed"
        REGRESSED = "regressed", "Came back"
        MUTED = "muted"
        FALSE_ALARM = "false-alarm"
        ASSIGNED = "assigned"

    insight = models.ForeignKey(Insight, models.CASCADE, related_name="events")
    what = models.CharField(max_length=16, choices=What)
    at = models.DateTimeField(default=timezone.now)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    note = models.TextField(blank=True)
