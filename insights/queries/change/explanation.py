"""The change in spend from the period before, by cause, with the project that leads each."""

from collections import defaultdict
from typing import NamedTuple, TypedDict

from django.utils import timezone

from ingest.models import Project
from insights.accounts.access import Viewer
from insights.ledger.ledger import usd
from insights.pipeline import rolled
from insights.queries import visible
from insights.queries.change import wording
from insights.queries.change.causes import Calls, Cause, Work, split
from insights.queries.change.wording import Portion, ProjectChange
from insights.queries.filters import Filter
from insights.queries.sums import sums
from insights.text.days import day_in_words
from insights.text.phrases import plural

_NOISE_USD = 1e-6  # what sums of floats and stored roundings can differ by
_PENDING_SHARE = 0.1  # of the largest part: with more spend unanalysed, another part may be the largest
_FIGURES = (
    *("model_calls", "unpriced_calls", "usd", "tokens", "first_usd", "carried_usd", "miss_usd"),
    *(f"{part}_{unit}" for part in ("fresh", "output", "rebuilt", "opening") for unit in ("tokens", "usd")),
)


class Part(TypedDict):
    """`project` had most of it, and `detail` gives that project's figures."""

    cause: str
    usd: float
    project: str | None
    detail: str


class SpendChange(TypedDict):
    """The parts add up to `usd`, which is `cost_usd` less `previous_usd`."""

    previous_usd: float
    cost_usd: float
    usd: float
    summary: str
    parts: list[Part]
    notes: list[str]


class _Period(NamedTuple):
    usd: float  # as the report has it
    unpriced_calls: int
    work: dict[int, Work]  # by project, of the runs that have a profile


def explain(chosen: Filter, viewer: Viewer) -> SpendChange | None:
    """Explain the change. None with no period before, or no spend in either."""
    if not (before := chosen.before(timezone.localdate())):
        return None
    (old, old_unpriced, old_work), (new, new_unpriced, new_work) = (
        _period(each, viewer) for each in (before, chosen)
    )
    if not (old or new):
        return None
    projects = _projects(old_work, new_work, viewer)
    dollars = {cause: sum(each.split.parts[cause] for each in projects) for cause in Cause}
    pending = [
        old - sum(each.before.whole.usd for each in projects),
        new - sum(each.after.whole.usd for each in projects),
    ]
    if (unanalysed := sum(map(abs, pending))) >= 0.005:
        dollars[Cause.PENDING] = pending[1] - pending[0]
    else:
        unanalysed = 0
        del dollars[Cause.PENDING]
    dollars = {cause: usd(each) or 0.0 if abs(each) > _NOISE_USD else 0.0 for cause, each in dollars.items()}
    largest = max(dollars, key=lambda cause: abs(dollars[cause]))
    dollars[largest] = usd(dollars[largest] + new - old - sum(dollars.values())) or 0.0

    cents = dict(zip(dollars, wording.in_cents(list(dollars.values()), old, new), strict=True))
    total = sum(cents.values())
    portions = {cause: _portions(cause, projects, each) for cause, each in cents.items()}
    if unanalysed > _PENDING_SHARE * max(map(abs, dollars.values())):
        summary = f"{wording.moved(total)}. The cause will show once all runs are analysed."
    else:
        summary = _summary(total, cents, portions)
    return SpendChange(
        previous_usd=old,
        cost_usd=new,
        usd=usd(new - old) or 0.0,
        summary=summary,
        parts=[_part(cause, dollars[cause], cents[cause], portions[cause]) for cause in dollars],
        notes=_notes(before, chosen, old_unpriced + new_unpriced, viewer),
    )


def _period(chosen: Filter, viewer: Viewer) -> _Period:
    [(dollars, unpriced)] = sums(rolled.USAGE, (), ("cost_usd", "unpriced_calls"), chosen, viewer)
    work: dict[int, Work] = defaultdict(Work)
    for model, project, runs, *figures in sums(
        rolled.PRICED_CALLS, ("model", "project"), ("runs", *_FIGURES), chosen, viewer
    ):
        work[project].runs |= runs
        work[project].models[model] = _calls(dict(zip(_FIGURES, map(float, figures), strict=True)))
    return _Period(usd(dollars) or 0.0, unpriced, work)


def _calls(summed: dict[str, float]) -> Calls:
    context_usd = summed["first_usd"] + summed["carried_usd"] + summed["rebuilt_usd"]
    return Calls(
        calls=max(summed["model_calls"] - summed["unpriced_calls"], 1),
        usd=summed["usd"],
        first_tokens=summed["fresh_tokens"],
        first_usd=summed["fresh_usd"],
        resent_tokens=summed["tokens"] - summed["output_tokens"] - summed["fresh_tokens"],
        resent_usd=context_usd - summed["fresh_usd"] - summed["miss_usd"] - summed["opening_usd"],
        output_tokens=summed["output_tokens"],
        output_usd=summed["output_usd"],
        rebuilt_tokens=summed["rebuilt_tokens"],
        miss_usd=summed["miss_usd"],
        opening_tokens=summed["opening_tokens"],
        opening_usd=summed["opening_usd"],
    )


def _projects(old: dict[int, Work], new: dict[int, Work], viewer: Viewer) -> list[ProjectChange]:
    names = visible.shared(Project, viewer).order_by("name").values_list("id", "name")
    return [
        ProjectChange(name, old[project], new[project], split(old[project], new[project]))
        for project, name in names
        if project in old or project in new
    ]


def _portions(cause: Cause, projects: list[ProjectChange], cents: int) -> list[Portion]:
    """List what a cause did in each project where that comes to a cent."""
    moved = [each for each in projects if abs(each.split.parts[cause]) > _NOISE_USD]
    if len(moved) == 1:  # as its part is shown
        return [Portion(cause, moved[0], cents)] if cents else []
    portions = (Portion(cause, each, round(100 * each.split.parts[cause])) for each in moved)
    return [each for each in portions if each.cents]


def _leading(portions: list[Portion], sign: int) -> Portion | None:
    return max((each for each in portions if sign * each.cents > 0), key=lambda e: abs(e.cents), default=None)


def _part(cause: Cause, dollars: float, cents: int, portions: list[Portion]) -> Part:
    if not (lead := _leading(portions, cents)):
        return Part(cause=cause.value, usd=dollars, project=None, detail="")
    name = lead.project.name
    where = f"In {name}" if len(portions) == 1 else f"The part in {name} is {wording.signed(lead.cents)}"
    return Part(cause=cause.value, usd=dollars, project=name, detail=f"{where}: {lead.figures}")


def _summary(total: int, cents: dict[Cause, int], portions: dict[Cause, list[Portion]]) -> str:
    largest = max(cents, key=lambda cause: total * cents[cause])
    if not (lead := _leading(portions[largest], total)):
        return f"{wording.moved(total)}."
    every = [each for of_cause in portions.values() for each in of_cause]
    with_it = sum(each.cents for each in every if total * each.cents > 0)
    return wording.sentence(total, lead, with_it, _leading(every, -total))


def _notes(before: Filter, after: Filter, unpriced: int, viewer: Viewer) -> list[str]:
    """Say what makes the comparison unfair."""
    assert before.since
    notes = []
    dated = visible.usage(after.all_time(), viewer).filter(day__isnull=False)
    first = dated.order_by("day").values_list("day", flat=True).first()
    if first and first > before.since:
        notes.append(
            f"The earliest run is from {day_in_words(first)}, so the period before may be incomplete."
        )
    if after.until and after.until > timezone.localdate():
        notes.append("This period is not over yet.")
    if unpriced:
        notes.append(f"It leaves out {plural(unpriced, 'model call')} with no price.")
    return notes
