"""Judge an insight's fix, and say what the verdict means: by how often its problem shows, or by cost."""

from datetime import datetime

from django.db.models import QuerySet, Sum
from msgspec import Struct

from ingest.models import Run
from insights.models import Insight, Status
from insights.models.inbox import SettingProof
from insights.pipeline.proving import runs_for
from insights.pipeline.trials import Trial, trials
from insights.pipeline.verdict import Sample, Verdict, clean_runs_needed, interval
from insights.proving.force import Force
from insights.proving.outcomes import Check, Outcome, Share
from insights.text.amounts import money
from insights.text.phrases import plural

_WHY_NOT_IN_FORCE = (
    "The change may not be merged or pulled yet, a personal or managed setting may override it, "
    "or the agent may be too old for it or not trust the folder."
)


class Rate(Struct, frozen=True):
    runs: int
    affected: int
    rate: float | None
    low: float
    high: float


class Setting(Struct, frozen=True):
    """A setting's proof. Savings are parts of what its runs would have cost without it."""

    force: Force
    checks: tuple[Check, ...]
    since: (
        datetime  # runs that began later are measured. It is before the fix if they had the setting by then
    )
    runs_before: int
    runs_after: int
    predicted_low: float
    predicted_high: float
    measured: Share | None


class Proof(Struct, frozen=True, kw_only=True):
    verdict: Verdict
    explanation: str
    fixed_at: datetime
    reopened_at: datetime | None
    before: Rate
    after: Rate
    straddling_runs: int  # they began before the fix and had the problem after it, which counts for neither
    runs_needed: int | None  # roughly, while it is too early; null if no number of runs could show it
    saved_usd: float | None  # nothing unless it worked; null where there is no price
    saved_tokens: int
    setting: Setting | None
    script_runs: int | None = None  # runs since the fix that called its script, if it has one


def judged(insight: Insight) -> Proof | None:
    """Compare the runs before an insight's fix with those after. None if it was never marked as fixed."""
    if insight.fixed_at is None:
        return None
    (trial,) = trials([insight])
    before, after = trial.sample(trial.before), trial.sample(trial.after)
    saved: tuple[float | None, int] = 0.0, 0
    if stored := insight.setting_proof():
        verdict, needed = _verdict_on(stored.outcome), stored.outcome.runs_needed
        explanation = _of_setting(stored.outcome, verdict, insight.status == Status.REGRESSED)
        if verdict is Verdict.WORKED:
            spent = later_runs(insight, stored).aggregate(usd=Sum("cost_usd"))["usd"] or 0
            saved = spent * stored.saved_per_dollar, 0
    else:
        verdict = trial.verdict()
        needed = clean_runs_needed(before, after) if verdict is Verdict.TOO_EARLY else None
        explanation = _of_rate(trial, verdict, needed)
        if verdict is Verdict.WORKED:
            saved = trial.saved(trial.after)
    return Proof(
        verdict=verdict,
        explanation=explanation,
        fixed_at=insight.fixed_at,
        reopened_at=insight.reopened_at,
        before=_rate(before),
        after=_rate(after),
        straddling_runs=trial.straddling,
        runs_needed=needed if verdict is Verdict.TOO_EARLY else None,
        saved_usd=saved[0],
        saved_tokens=saved[1],
        setting=_setting(stored) if stored else None,
    )


def in_short(proof: Proof) -> str:
    """Sum a proof up for the insight's history."""
    verdict = proof.verdict.replace("-", " ").capitalize()
    saved = f" It saved {money(proof.saved_usd)}." if proof.saved_usd else ""
    if proof.setting is None:
        before, after = (
            f"{each.affected:,} of {plural(each.runs, 'run')}" for each in (proof.before, proof.after)
        )
        return f"{verdict}: in {before} before, and {after} after.{saved}"
    titles = "; ".join(check.title for check in proof.setting.checks)
    if (measured := proof.setting.measured) is None:
        return f"{verdict}: {titles}."
    return f"{verdict}: {titles}. The measured saving was {measured.low:.0%} to {measured.high:.0%}.{saved}"


def later_runs(insight: Insight, proof: SettingProof) -> QuerySet[Run]:
    """Give the runs in which a setting is taken to have saved."""
    runs = runs_for(insight, proof.outcome.promise)
    return runs.filter(started_at__gt=proof.since).exclude(id__in=insight.runs_ahead)


def _rate(sample: Sample) -> Rate:
    return Rate(sample.runs, sample.affected, sample.rate if sample.runs else None, *interval(sample))


def _setting(proof: SettingProof) -> Setting:
    outcome, promise = proof.outcome, proof.outcome.promise
    runs = outcome.runs_before, outcome.runs_after
    return Setting(
        outcome.force, outcome.checks, proof.since, *runs, promise.low, promise.high, outcome.measured
    )


def _verdict_on(outcome: Outcome) -> Verdict:
    if outcome.force is Force.NOT_IN_FORCE:
        return Verdict.NOT_IN_FORCE
    return (
        Verdict.WORKED if outcome.worked else Verdict.NO_EFFECT if outcome.fell_short else Verdict.TOO_EARLY
    )


def _of_setting(outcome: Outcome, verdict: Verdict, came_back: bool) -> str:
    if verdict is Verdict.NOT_IN_FORCE:
        check = next(each for each in outcome.checks if each.force is Force.NOT_IN_FORCE)
        broke = f"{check.runs - check.kept} of the latest {plural(check.runs, 'run')} that could show it"
        return f"The setting is not in force: {broke} did not keep to it. {_WHY_NOT_IN_FORCE}"
    if outcome.force is Force.UNKNOWN:
        state = "Too few later runs could show whether the setting is in force."
    elif came_back:
        state = "It came back because the setting was not in force for a while, but it is now."
    else:
        state = "The setting is in force."
    if verdict is Verdict.WORKED:
        return f"{state} The same work costs less, by more than chance would give."
    if verdict is Verdict.NO_EFFECT:
        is_dearer = outcome.measured and outcome.measured.high < 0
        found = (
            "The same work costs more" if is_dearer else "It has clearly not saved half of what was predicted"
        )
        return f"{state} {found}, so consider undoing it."
    if outcome.measured and outcome.measured.low > 0:
        return f"{state} The same work costs less, but it takes a few that do to put that down to it."
    if outcome.runs_needed:
        return f"{state} Measuring its saving takes about {plural(outcome.runs_needed, 'more run')}."
    return (
        f"{state} The {plural(outcome.runs_before, 'run')} before it cannot show a saving of the predicted "
        "size, however many follow. What later runs do show is whether it is in force."
    )


def _of_rate(trial: Trial, verdict: Verdict, needed: int | None) -> str:
    before, after = trial.sample(trial.before), trial.sample(trial.after)
    since = f"{after.affected:,} of {plural(after.runs, 'comparable run')} since"
    if verdict is Verdict.WORKED:
        if not (after.affected or trial.insight.status == Status.REGRESSED):
            return "The fall is more than chance would give."
        return (
            f"The fix made it rarer, but did not end it: it came back in {since}, against "
            f"{before.affected:,} of {before.runs:,} before. That fall is more than chance would give."
        )
    if verdict is Verdict.NO_EFFECT:
        return "No fall is shown, and the rate has clearly not halved."
    if needed and trial.insight.reopened_at:
        return f"It was reopened about {plural(needed, 'run')} too soon to tell a fall from chance."
    if needed:
        return f"Telling a fall from chance takes about {plural(needed, 'more run')} without the problem."
    if after.affected:
        seen = f"It has shown again in {since}, so the fix has not ended it."
    else:
        runs = plural(after.runs, "comparable run")
        seen = f"It has not shown in the {runs} since." if after.runs else "No comparable run has come since."
        if trial.insight.status == Status.FIXED:
            seen += " It is marked as come back if one has it."
    had = f"only {plural(before.affected, 'run')}" if before.affected else "no run"
    return f"No number of later runs can prove a fall, as {had} just before the fix had the problem. {seen}"
