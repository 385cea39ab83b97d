"""Work out what acting on each of a project's insights would save now."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from ingest.trace.sizes import tokens_in
from insights.detectors.fix import Fix, Form
from insights.detectors.levers import Lever, for_versions
from insights.detectors.registry import lever_maker, suggestion_maker
from insights.models import Insight
from insights.pipeline.evidence import evidence_of
from insights.pipeline.fixing import fix_with, own_fix
from insights.pipeline.instructions import Instructions
from insights.pipeline.latest_days import LatestDays
from insights.proving.promises import Promise, with_offer
from insights.replay.changes import Avoided, Saving
from insights.replay.choosing import gentlest
from insights.replay.savings import HIGH, LOW, saved_at, saving_of

_MOST_FIXES = 25  # to make for a project, since that is slow. Smaller insights are not sure to save anything
_SKILL_TOKENS = 60  # of a skill, only its name and description are in the prefix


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
    guess_usd: float = 0  # with no saving: the most that it may be worth, from its waste or its cost
    suggestion: str = ""  # in place of its kind's own, which knows only the insight's findings

    @property
    def most_usd(self) -> float:
        return self.saving.high_usd if self.saving else self.guess_usd

    @property
    def worth_usd(self) -> float:
        """A figure in its range, nearer the low one, so that what is sure goes before what is possible."""
        low, high = self.saving or (0, self.guess_usd)
        return max(low + (high - low) / 4, 0)


def offers(insights: Sequence[Insight], latest: LatestDays) -> Iterator[Offer]:
    wasted = {each.id: sum(found.usd for found in latest.waste.get(each.id, ())) for each in insights}
    instructions = Instructions()
    for place, insight in enumerate(sorted(insights, key=lambda each: (-wasted[each.id], each.id))):
        if latest.has_stopped(insight):
            yield Offer(insight, stopped=True)
        elif levers := _best_levers(insight, latest):
            yield Offer(insight, saving_of(latest.history, [each.changes for each in levers]), levers=levers)
        elif stated := latest.stated.get(insight.id):
            yield Offer(insight, stated if stated.high_usd > 0 else None)
        elif not (usd := wasted[insight.id]):
            yield Offer(insight, guess_usd=latest.guesses.get(insight.id, 0))
        elif latest.is_one_off(insight):
            yield Offer(insight, guess_usd=usd)
        elif (
            fix := own_fix(insight, instructions) if place < _MOST_FIXES else None
        ) and fix.form is Form.NONE:
            yield Offer(insight)
        elif fix and fix.prevents_waste:
            upkeep = latest.prefix_usd * (tokens_in(fix.rule) + (_SKILL_TOKENS if fix.files else 0))
            avoided = latest.waste[insight.id]
            saving = Saving.between(
                saved_at(end, latest.history, (), avoided) - upkeep for end in (LOW, HIGH)
            )
            yield Offer(insight, saving, fix=fix, avoided=avoided, upkeep_usd=upkeep)
        else:  # a habit may not change at all
            instead = fix.summary if fix and fix.disregarded else ""
            yield Offer(insight, Saving.between((0, usd)), suggestion=instead)


def with_promises(offer: Offer, latest: LatestDays) -> Offer:
    """Keep what was offered. The levers go as soon as runs show a setting, which may be marked much later."""
    promises = msgspec.convert(offer.insight.offered, list[Promise])
    if offer.levers or (promises and not offer.stopped):
        promises = with_offer(promises, offer.levers, offer.saving, latest.history)
    return offer._replace(promises=promises)


def with_suggestion(offer: Offer, latest: LatestDays) -> Offer:
    """Advise the levers or, with none, what suits the versions of the latest runs."""
    if offer.levers:
        return offer._replace(suggestion=fix_with(offer.levers).summary)
    if (make := suggestion_maker(offer.insight.kind)) and (evidence := evidence_of(offer.insight)):
        return offer._replace(suggestion=make(evidence, latest.claude_versions))
    return offer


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
