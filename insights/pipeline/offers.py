"""Work out what acting on each of a project's insights would save now."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from django.db.models import F, Max, Min, Q, QuerySet, Sum
from django.utils import timezone

from ingest.models import Run, Usage
from ingest.trace.sizes import tokens_in
from insights.detectors.fix import Fix, Form
from insights.detectors.levers import Lever, for_versions
from insights.detectors.registry import DETECTORS, lever_maker, remainder_maker
from insights.ledger.claim import Claim
from insights.models import Finding, Insight
from insights.pipeline.evidence import evidence_of
from insights.pipeline.fixing import own_fix
from insights.pipeline.histories import history_of
from insights.pipeline.severity import COST_WEIGHT, dollars
from insights.proving.promises import Promise, with_offer
from insights.replay.changes import Avoided, Changes, Saving
from insights.replay.choosing import gentlest, has_stopped
from insights.replay.history import History
from insights.replay.savings import HIGH, LOW, replay, saved_at, saving_of

DAYS = 30
_MOST_FIXES = 25  # to make for a project, since that is slow. Smaller insights are not sure to save anything
_SKILL_TOKENS = 60  # of a skill, only its name and description are in the prefix
_PROBE_TOKENS = 1000
_VERSIONED_RUNS = 20  # the latest so many tell which versions a team uses


class Offer(NamedTuple):
    """What acting on an insight would have saved in the project's latest days."""

    insight: Insight
    saving: Saving | None = None
    stopped: bool = False
    levers: tuple[Lever, ...] = ()
    promises: Sequence[Promise] = ()  # of its levers, and of those that it had before
    # Without levers, for a fix that can be installed: the waste to prevent, and what its words cost.
    fix: Fix | None = None
    avoided: Sequence[Avoided] = ()
    upkeep_usd: float = 0
    guess_usd: float = 0  # with no saving: the most that it may be worth, from its tokens or its cost

    @property
    def most_usd(self) -> float:
        return self.saving.high_usd if self.saving else self.guess_usd

    @property
    def worth_usd(self) -> float:
        """The middle of its range."""
        return max(sum(self.saving) if self.saving else self.guess_usd, 0) / 2


class _Claimed(msgspec.Struct):
    """What is needed here of a stored `base.Finding`."""

    steps: tuple[int, ...]
    claim: Claim = Claim()
    facts: msgspec.Raw = msgspec.Raw()
    saving: tuple[float, float] | None = None


class _Ended(NamedTuple):
    id: int
    agent: str
    parent_key: str
    ended_at: datetime | None


@dataclass
class LatestDays:
    """A project's latest days of runs, or all its runs if they have no times."""

    project: int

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
        return Q(day__range=(date.fromordinal(max(self.until.toordinal() - DAYS + 1, 1)), self.until))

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
    def _ended(self) -> list[_Ended]:
        return list(map(_Ended._make, self._runs.values_list(*_Ended._fields)))

    @cached_property
    def prefix_usd(self) -> float:
        """What one more token of instructions would have cost."""
        return -replay(self.history, [Changes(trim_prefix=-_PROBE_TOKENS)], HIGH).usd() / _PROBE_TOKENS

    def has_stopped(self, insight: Insight) -> bool:
        """Whether the latest runs of the sort that had an insight's problem no longer have it."""
        affected = {each.run for each in self.waste.get(insight.id, ())}
        sorts = {(run.agent, not run.parent_key) for run in self._ended if run.id in affected}
        alike = (run for run in self._ended if (run.agent, not run.parent_key) in sorts)
        return has_stopped(
            [(run.ended_at.timestamp() if run.ended_at else 0, run.id in affected) for run in alike]
        )


def offers(insights: Sequence[Insight], latest: LatestDays) -> Iterator[Offer]:
    wasted = {each.id: sum(found.usd for found in latest.waste.get(each.id, ())) for each in insights}
    for place, insight in enumerate(sorted(insights, key=lambda each: (-wasted[each.id], each.id))):
        if latest.has_stopped(insight):
            yield Offer(insight, stopped=True)
        elif levers := _best_levers(insight, latest):
            yield Offer(insight, saving_of(latest.history, [each.changes for each in levers]), levers=levers)
        elif stated := latest.stated.get(insight.id):
            yield Offer(insight, stated if stated.high_usd > 0 else None)
        elif not (usd := wasted[insight.id]):
            yield Offer(insight, guess_usd=latest.guesses.get(insight.id, 0))
        elif (fix := own_fix(insight) if place < _MOST_FIXES else None) and fix.form is Form.NONE:
            yield Offer(insight)
        elif fix and fix.prevents_waste:
            upkeep = latest.prefix_usd * (tokens_in(fix.rule) + (_SKILL_TOKENS if fix.files else 0))
            avoided = latest.waste[insight.id]
            saving = Saving.between(
                saved_at(end, latest.history, (), avoided) - upkeep for end in (LOW, HIGH)
            )
            yield Offer(insight, saving, fix=fix, avoided=avoided, upkeep_usd=upkeep)
        else:  # a habit may not change at all
            yield Offer(insight, Saving.between((0, usd)))


def with_promises(offer: Offer, latest: LatestDays) -> Offer:
    """Keep what was offered. The levers go as soon as runs show a setting, which may be marked much later."""
    promises = msgspec.convert(offer.insight.offered, list[Promise])
    if offer.levers or (promises and not offer.stopped):
        promises = with_offer(promises, offer.levers, offer.saving, latest.history)
    return offer._replace(promises=promises)


def _best_levers(insight: Insight, latest: LatestDays) -> tuple[Lever, ...]:
    """Choose a value for each setting that the insight's kind offers, and leave out those that do not pay."""
    make = lever_maker(insight.kind)
    if make is None or (evidence := evidence_of(insight)) is None:
        return ()
    return tuple(
        for_versions(values[index], latest.claude_versions)
        for values in make(evidence, latest.history)
        if (index := gentlest(latest.history, [lever.changes for lever in values])) is not None
    )
