"""Why the bill changed, as the Spend page shows it: with spend by week, so that one can be chosen."""

from collections import defaultdict
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

from django.utils import timezone
from django.utils.http import urlencode

from insights.accounts.access import Viewer
from insights.queries import daily
from insights.queries.change.explanation import explain
from insights.queries.filters import Filter
from insights.reports.causes import WordedChange, worded_change
from insights.text.days import monday_of, period_in_words, sunday_of

WEEKS_SHOWN = 8  # the latest; the dearest is shown too


class Week(NamedTuple):
    monday: date
    sunday: date
    usd: float
    bar: str  # in percent of the dearest
    dearest: bool


class ChangeCard(NamedTuple):
    change: WordedChange
    period: str
    period_before: str
    of_dearest_week: bool  # since the period has none before it
    weeks: list[Week]  # the latest first
    earlier_weeks: list[Week]
    runs_link: str  # to the period's runs, the dearest first


def change_card(chosen: Filter, viewer: Viewer) -> ChangeCard | None:
    """Explain the period or, if it has no first day, its dearest week. None with no dated spend."""
    weeks = _weeks(chosen, viewer)
    dearest = next((week for week in weeks if week.dearest), None)
    period = chosen
    if not chosen.since and dearest:
        period = replace(chosen, since=dearest.monday, until=dearest.sunday)
    before, change = period.before(timezone.localdate()), explain(period, viewer)
    if not (before and change):
        return None
    weeks = weeks if len(weeks) > 1 else []
    shown = [week for index, week in enumerate(weeks) if index < WEEKS_SHOWN or week.dearest]
    earlier = [week for week in weeks[WEEKS_SHOWN:] if not week.dearest]
    return ChangeCard(
        worded_change(change),
        period_in_words(period.since, period.until),
        period_in_words(before.since, before.until),
        not chosen.since,
        shown,
        earlier,
        _runs_link(period),
    )


def _runs_link(period: Filter) -> str:
    query = {name: getattr(period, name) for name in ("since", "until", "project", "agent")}
    return f"/runs/?{urlencode({name: value for name, value in query.items() if value} | {'sort': 'cost'})}"


def _weeks(chosen: Filter, viewer: Viewer) -> list[Week]:
    """Sum the weeks that the period touches, each whole, as its link will show it."""
    since, until = chosen.since and monday_of(chosen.since), chosen.until and _last_day(chosen.until)
    sums: dict[date, float] = defaultdict(float)
    for day, dollars in daily.spend(replace(chosen, since=since, until=until), viewer).items():
        if dollars:
            sums[monday_of(day)] += dollars
    dearest = max(sorted(sums, reverse=True), key=sums.__getitem__, default=date.min)
    return [
        Week(monday, _last_day(monday), usd, f"{100 * usd / sums[dearest]:.1f}", monday == dearest)
        for monday, usd in sorted(sums.items(), reverse=True)
    ]


def _last_day(day: date) -> date:
    return sunday_of(day) if date.max - day > timedelta(weeks=1) else date.max
