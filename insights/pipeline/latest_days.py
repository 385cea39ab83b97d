"""What the plan knows of a project's latest days: its runs, their bills and their waste."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from django.db.models import F, Max, Min, Q, QuerySet, Sum
from django.utils import timezone

from ingest.models import Run, Usage
from insights.detectors.registry import DETECTORS, remainder_maker
from insights.detectors.shared.needless_rules import COSTLY_USD, ENOUGH_RUNS
from insights.ledger.claim import Claim
from insights.models import Finding, Insight
from insights.pipeline.histories import history_of
from insights.pipeline.severity import COST_WEIGHT, dollars
from insights.replay.changes import Avoided, Changes, Saving
from insights.replay.choosing import has_stopped_among
from insights.replay.history import LATEST_DAYS, History
from insights.replay.savings import HIGH, replay

_PROBE_TOKENS = 1000
_VERSIONED_RUNS = 20  # the latest so many tell which versions a team uses

_Sort = tuple[str, bool]  # of a run: its agent, and whether it is a subagent's


class _Claimed(msgspec.Struct):
    """What is needed here of a stored `base.Finding`."""

    steps: tuple[int, ...]
    claim: Claim = Claim()
    facts: msgspec.Raw = msgspec.Raw()
    saving: tuple[float, float] | None = None


class _Ended(NamedTuple):
    sort: _Sort
    at: float


@dataclass
class LatestDays:
    """A project's latest days of runs, or all its runs if they have no times."""

    project: int
    _times: dict[frozenset[_Sort], list[float]] = field(default_factory=dict)  # at which such runs ended

    @cached_property
    def until(self) -> date | None:
        """The last day with a run. One that is dated in the future does not move it."""
        days = Usage.objects.filter(run__project=self.project).aggregate(
            real=Max("day", filter=Q(day__lte=timezone.localdate() + timedelta(days=1))), any=Max("day")
        )
        last: date | None = days["real"] or days["any"]
        return last

    @cached_property
    def since(self) -> date | None:
        """The first of those days with a run."""
        first: date | None = self._usage.aggregate(day=Min("day"))["day"]
        return first

    @property
    def _days(self) -> Q:
        if not self.until:
            return Q()
        return Q(day__range=(date.fromordinal(max(self.until.toordinal() - LATEST_DAYS + 1, 1)), self.until))

    @property
    def _usage(self) -> QuerySet[Usage]:
        return Usage.objects.filter(self._days, run__project=self.project)

    @property
    def _runs(self) -> QuerySet[Run]:
        return Run.objects.filter(id__in=self._usage.values("run"))

    @cached_property
    def spend_usd(self) -> float | None:
        usd: float | None = self._usage.aggregate(usd=Sum("cost_usd"))["usd"]
        return usd

    @cached_property
    def history(self) -> History:
        return history_of(self._runs, self.since, self.until)

    @property
    def _findings(self) -> QuerySet[Finding]:
        return Finding.objects.counted().filter(self._days, insight__project=self.project)

    @cached_property
    def guesses(self) -> dict[str, float]:
        """What each insight may be worth if it has no priced waste, as for its severity."""
        sums = self._findings.values_list("insight").annotate(
            *map(Sum, ("waste_tokens", "cost_usd", "cost_tokens"))
        )
        return {
            insight: dollars(None, int(wasted)) or dollars(usd, int(tokens)) * COST_WEIGHT
            for insight, wasted, usd, tokens in sums
        }

    @cached_property
    def _claimed(self) -> list[tuple[str, str, int, float | None, _Claimed]]:
        rows = self._findings.values_list("insight", "insight__kind", "run", "waste_usd", "data")
        return [(*row[:4], msgspec.json.decode(row[4], type=_Claimed)) for row in rows]

    @cached_property
    def stated(self) -> dict[str, Saving]:
        """The savings that findings state themselves, summed for each insight."""
        stated = defaultdict(list)
        for insight, *_, found in self._claimed:
            if found.saving:
                stated[insight].append(found.saving)
        return {
            insight: Saving.between(map(sum, zip(*each, strict=True))) for insight, each in stated.items()
        }

    @cached_property
    def waste(self) -> dict[str, list[Avoided]]:
        """The findings of each insight, less what has been cured since."""
        waste = defaultdict(list)
        for insight, kind, run, usd, found in self._claimed:
            carry = found.claim.carry if usd else ()
            if part := self._part_left(kind, found):
                waste[insight].append(Avoided(run, found.steps[0], found.steps[-1], part * (usd or 0), carry))
        return {insight: sorted(found) for insight, found in waste.items()}

    @cached_property
    def _remainders(self) -> dict[str, Callable[[Any], float]]:
        kinds = set(self._findings.values_list("insight__kind", flat=True))
        return {kind: make(self.history) for kind in kinds if (make := remainder_maker(kind))}

    def _part_left(self, kind: str, found: _Claimed) -> float:
        if kind not in self._remainders:
            return 1
        try:
            return self._remainders[kind](msgspec.json.decode(found.facts, type=DETECTORS[kind].facts))
        except msgspec.ValidationError:
            return 1  # an older detector's, on a run whose text has expired

    @cached_property
    def claude_versions(self) -> list[str]:
        """The version of Claude Code in each of its latest conversations."""
        runs = self._runs.filter(agent="claude-code", parent_key="").exclude(agent_version="")
        latest = runs.order_by(F("ended_at").desc(nulls_last=True), "id")[:_VERSIONED_RUNS]
        return list(latest.values_list("agent_version", flat=True))

    @cached_property
    def _ended(self) -> dict[int, _Ended]:
        return {
            run: _Ended((agent, bool(parent)), ended.timestamp() if ended else 0)
            for run, agent, parent, ended in self._runs.values_list("id", "agent", "parent_key", "ended_at")
        }

    @cached_property
    def prefix_usd(self) -> float:
        """What one more token of instructions would have cost."""
        return -replay(self.history, [Changes(trim_prefix=-_PROBE_TOKENS)], HIGH).usd() / _PROBE_TOKENS

    def is_one_off(self, insight: Insight) -> bool:
        """Whether just one of many runs had an insight's problem, and it cost little."""
        found = self.waste.get(insight.id, ())
        is_cheap = sum(each.usd for each in found) < COSTLY_USD
        return is_cheap and len({each.run for each in found}) == 1 and len(self._ended) >= ENOUGH_RUNS

    def has_stopped(self, insight: Insight) -> bool:
        """Whether the latest runs of the sort that had an insight's problem no longer have it."""
        affected = {each.run for each in self.waste.get(insight.id, ())}
        hits = [self._ended[run] for run in affected if run in self._ended]
        sorts = frozenset(run.sort for run in hits)
        if sorts not in self._times:
            self._times[sorts] = sorted(run.at for run in self._ended.values() if run.sort in sorts)
        return has_stopped_among(self._times[sorts], [run.at for run in hits])
