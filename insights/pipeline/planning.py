"""The stage that gives each of a project's insights its saving, and chooses the project's plan."""

from collections import Counter
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from ingest.models import Project
from ingest.store import key_of, writing
from insights.detectors.levers import record_beside
from insights.detectors.shared.instruction_files import usual_files
from insights.ledger.ledger import usd
from insights.models import UNRESOLVED, Insight, Plan, Status
from insights.models.plans import Change
from insights.pipeline.evidence import agents_of
from insights.pipeline.findings import mark_stale
from insights.pipeline.fixing import fix_with, settings_in_words
from insights.pipeline.latest_days import LatestDays
from insights.pipeline.offers import Offer, offers, with_promises, with_suggestion
from insights.pipeline.stage import Attempt, Stage, unrecorded
from insights.replay import bills
from insights.replay.changes import Changes, Saving
from insights.replay.savings import HIGH, LOW, saved_at
from insights.replay.wording import RULES_ASSUME, assumptions_of
from insights.text.phrases import code

VERSION = 6  # raise it when the same findings and bills give other savings or advice
MOST_CHANGES = 5
# What a change must surely save to be worth a minute: this part of the spend, within these dollars.
WORTH_SHARE, WORTH_USD = 0.005, (1, 5)
SMALL_SHARE, SMALL_USD = 0.01, 10  # an insight that at best saves less than both is small


def _version() -> str:
    return key_of(VERSION, bills.VERSION)


def worked_out(project_id: int) -> tuple[Plan, list[Offer]]:
    """Work out a project's plan and its insights' savings, and store nothing."""
    latest = LatestDays(project_id)
    listed = Insight.objects.filter(project=project_id, listed=True, status__in=(*UNRESOLVED, Status.MUTED))
    offered = [with_suggestion(with_promises(each, latest), latest) for each in offers(list(listed), latest)]
    chosen, saving = _choose(offered, latest)
    assumptions = assumptions_of(latest.history, _changes(chosen)) if chosen else []
    plan = Plan(
        project_id=project_id,
        since=latest.since,
        until=latest.until,
        spend_usd=usd(latest.spend_usd),
        changes=msgspec.to_builtins(_as_changes(chosen)),
        assumptions=assumptions + ([RULES_ASSUME] if any(offer.fix for offer in chosen) else []),
        **saving._asdict(),
    )
    return plan, offered


def _choose(offered: Sequence[Offer], latest: LatestDays) -> tuple[list[Offer], Saving]:
    """Take the changes by their low saving, each only if it adds enough to those before it."""
    least, most = WORTH_USD
    worth = min(max(WORTH_SHARE * (latest.spend_usd or 0), least), most)
    candidates = [
        (offer.saving, offer)
        for offer in offered
        if offer.saving and offer.saving.low_usd >= worth and offer.insight.status in UNRESOLVED
        if not offer.insight.experimental and (offer.fix or any(lever.settings for lever in offer.levers))
    ]
    chosen: list[Offer] = []
    total = Saving()
    for alone, offer in sorted(candidates, key=lambda pair: -pair[0].low_usd):
        if len(chosen) < MOST_CHANGES:
            together = (
                Saving.between(_total([*chosen, offer], latest, end) for end in (LOW, HIGH))
                if chosen
                else alone
            )
            # Both figures must gain: a change that only shifts when compactions come can raise one by luck.
            if min(together.low_usd - total.low_usd, together.high_usd - total.high_usd) >= worth:
                chosen, total = [*chosen, offer], together
    return chosen, total


def _changes(chosen: Sequence[Offer]) -> tuple[Changes, ...]:
    return tuple(lever.changes for offer in chosen for lever in offer.levers if lever.settings)


def _total(chosen: Sequence[Offer], latest: LatestDays, end: int) -> float:
    avoided = [each for offer in chosen for each in offer.avoided]
    return saved_at(end, latest.history, _changes(chosen), avoided) - sum(
        offer.upkeep_usd for offer in chosen
    )


def _as_changes(chosen: Sequence[Offer]) -> list[Change]:
    """Word the changes. Those with the same title are told apart by their insights."""
    changes = list(map(_as_change, chosen))
    titles = Counter(change.title for change in changes)
    return [
        replace(change, title=f"{change.title} ({offer.insight.title})")
        if titles[change.title] > 1
        else change
        for change, offer in zip(changes, chosen, strict=True)
    ]


def _as_change(offer: Offer) -> Change:
    assert offer.saving
    insight, fix = offer.insight, offer.fix or fix_with(offer.levers)
    if fix.settings:
        changed = dict.fromkeys(setting.file for setting in fix.settings)
        files, writes = [*changed, *map(record_beside, changed)], f"Sets {settings_in_words(fix.settings)}"
    else:
        told, own = usual_files(agents_of(insight)) if fix.rule else [], [file.path for file in fix.files]
        folders = dict.fromkeys(path.rpartition("/")[0] for path in own if path.endswith("/SKILL.md"))
        added = [f"a rule to {' and '.join(map(code, told))}"] if told else []
        if own:
            added.append(f"a {fix.form} in {' and '.join(code(folder, 200) for folder in folders)}")
        files, writes = [*told, *own], f"Adds {', and '.join(added)}"
    title = fix.title or f"Fix this: {insight.title}"
    return Change(insight.id, title, offer.saving, f"{writes}.", tuple(files), fix.cautions)


def _plan(attempt: Attempt) -> None:
    if not Project.objects.filter(id=attempt.id).exists():
        return
    plan, offered = worked_out(attempt.id)
    with writing():
        if attempt.is_overtaken() or not Project.objects.filter(id=attempt.id).exists():
            return
        plan.save()
        for offer in offered:
            _note(offer, plan.spend_usd or 0)
        attempt.finish()


def _note(offer: Offer, spend: float) -> None:
    """Store an insight's saving, levers and advice. One that was fixed meanwhile keeps those that it had."""
    insight, (low, high) = offer.insight, offer.saving or (None, None)
    small = offer.most_usd < min(SMALL_SHARE * spend, SMALL_USD)
    new = {
        "low_usd": low,
        "high_usd": high,
        "stopped": offer.stopped,
        "worth": round(offer.worth_usd, 6),
        "small": small,
        "suggestion": offer.suggestion or insight.suggestion,
    }
    changed: dict[str, object] = {
        name: value for name, value in new.items() if getattr(insight, name) != value
    }
    if offer.promises or insight.offered:
        changed["offered"] = msgspec.to_builtins(offer.promises)
    if offer.levers != insight.chosen_levers():
        changed["levers"] = msgspec.to_builtins(offer.levers)
        if not offer.suggestion:
            mark_stale([insight.id])  # for its own suggestion
    if changed:
        Insight.objects.filter(id=insight.id).exclude(status=Status.FIXED).update(**changed)


PLAN = Stage("plan", Project, _version, _plan, unrecorded)
