"""The filter bar: from a page's address to its `Filter`.

    wanted, bar = filter_bar.chosen(request)

Put `bar` in the context, and `{% include "parts/filter_bar.html" %}` in the page.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.http import urlencode

from insights.accounts.access import Viewer, viewer_of
from insights.detectors.registry import DETECTORS
from insights.models import Severity, Status
from insights.queries import names
from insights.queries.filters import Filter
from insights.queries.form import PERIODS, Refusal, StrictFilterForm, days_of, match
from insights.queries.runs import any_runs
from insights.text.days import period_in_words

SHARED = ("project", "agent")
DEFAULT_PERIOD = "30"
_DATED = ("since", "until", "period")
_PAGING = ("page", "start")
_LAYOUT = ("status", "sort", "ascending")  # a page's tab and order, which clearing its filters keeps
_YEARS = range(1970, 3000)  # so that a chart's arithmetic on the dates cannot overflow


class Menu(NamedTuple):
    name: str
    options: Mapping[str, str]
    value: str


@dataclass(frozen=True)
class FilterBar:
    menus: list[Menu]
    since: date | None  # as typed; a named period comes first, and leaves both empty
    until: date | None
    period: str  # in words
    widened: bool  # the default period was empty, so all time is shown
    narrowed: bool  # the address holds a filter
    errors: list[str]
    hidden: list[tuple[str, str]]  # the page's own parameters, which a change of filter keeps

    @property
    def in_force(self) -> list[str]:
        """The period and the other filters that are set, in words, for when the bar is folded away."""
        named = [menu.options[menu.value] for menu in self.menus if menu.value and menu.name != "period"]
        return [self.period, *named]

    @property
    def cleared(self) -> str:
        """The query of the page with no filter."""
        return _query([(name, value) for name, value in self.hidden if name in _LAYOUT])


class _BarForm(StrictFilterForm):
    """Keeps to the days that a page can draw, and names a project as its menu does."""

    def clean_since(self) -> date | None:
        return self._drawable("since")

    def clean_until(self) -> date | None:
        return self._drawable("until")

    def clean_project(self) -> str | None:
        if not (typed := super().clean_project()):
            return None
        if not (meant := names.projects(self.viewer, meant_by=typed)):  # it was deleted
            raise Refusal.NO_PROJECT.error("project", typed)
        return meant[0] if len(meant) == 1 else typed

    def _drawable(self, name: str) -> date | None:
        day: date | None = self.cleaned_data[name]
        if day and day.year not in _YEARS:
            raise Refusal.NOT_A_DAY.error(name, self.data[name].strip())
        return day


def chosen(
    request: HttpRequest, fields: Sequence[str] = SHARED, *, dated: bool = True
) -> tuple[Filter, FilterBar]:
    """Read the filter from a page's address. A bad value is named and left out.

    `fields` are among project, agent, kind, severity and status.
    """
    offered = (*fields, *_DATED) if dated else fields
    form = _BarForm(request.GET.dict(), offered, viewer_of(request))
    wanted = form.chosen().remembering()
    menus = [_menu(form, name) for name in fields]
    period: str = form.cleaned_data.get("period") or ""
    since = until = None
    in_words, widened = PERIODS["all"], False
    if wanted.dated and not period:
        since, until = wanted.since, wanted.until
        in_words = period_in_words(since, until)
        menus.insert(0, Menu("period", {"": in_words} | PERIODS, ""))
    elif dated:
        shown = period or _default_period(wanted, form.viewer)
        widened = not period and shown != DEFAULT_PERIOD
        wanted, in_words = _within(wanted, shown), PERIODS[shown]
        # The default stays out of the address, so that it can widen for another project.
        options = {key if period or key != shown else "": words for key, words in PERIODS.items()}
        menus.insert(0, Menu("period", options, period))
    own = {"since", "until", *offered}
    hidden = [(name, request.GET.get(name, "")) for name in request.GET if name not in {*own, *_PAGING}]
    narrowed = any(request.GET.get(name) for name in own)
    errors = list(form.problems().values())
    return wanted, FilterBar(menus, since, until, in_words, widened, narrowed, errors, hidden)


def pick(request: HttpRequest, name: str, options: Collection[str], errors: list[str]) -> str:
    """Read one of a page's own parameters. A bad value gives "", and its reason is added to `errors`."""
    typed = request.GET.get(name, "").strip()
    try:
        return match(name, typed, options) if typed else ""
    except ValidationError as error:
        errors += error.messages
        return ""


def unpaged(request: HttpRequest) -> str:
    """Give the query of a page's address without its paging, for a link that leads back to the same list."""
    return _query(
        [(name, value) for name, value in request.GET.dict().items() if value and name not in _PAGING]
    )


def _query(parameters: Sequence[tuple[str, str]]) -> str:
    return f"?{urlencode(parameters)}" if parameters else ""


def _menu(form: _BarForm, name: str) -> Menu:
    """Make a menu. A value that covers several of its options is added as one more."""
    options, cleaned = _options(form, name), form.cleaned_data.get(name) or ""
    value = cleaned if isinstance(cleaned, str) else ",".join(cleaned)
    options.setdefault(value, value)
    return Menu(name, options, value)


def _options(form: _BarForm, name: str) -> dict[str, str]:
    match name:
        case "project":
            return {"": "All projects"} | {each: each for each in names.projects(form.viewer)}
        case "agent":
            return {"": "All agents"} | {each: each for each in form.agents}
        case "kind":
            return {"": "All kinds"} | {kind: kind for kind in sorted(DETECTORS)}
        case "severity":
            return {"": "Any severity"} | {value: str(label) for value, label in reversed(Severity.choices)}
        case _:
            return {"": "Any status"} | {value: str(label).capitalize() for value, label in Status.choices}


def _default_period(wanted: Filter, viewer: Viewer) -> str:
    """Choose the last 30 days, or all time where there are only older or undated runs."""
    only_older = not any_runs(_within(wanted, DEFAULT_PERIOD), viewer) and any_runs(wanted, viewer)
    return "all" if only_older else DEFAULT_PERIOD


def _within(wanted: Filter, period: str) -> Filter:
    since, until = days_of(period)
    return replace(wanted, since=since, until=until)
