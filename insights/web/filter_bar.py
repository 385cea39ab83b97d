"""The filter bar: from a page's address to its `Filter`.

    wanted, bar = filter_bar.chosen(request)

Put `bar` in the context, and `{% include "parts/filter_bar.html" %}` in the page.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import NamedTuple

from django.http import HttpRequest
from django.utils import timezone

from ingest.models import Project, Run
from insights.detectors.registry import DETECTORS
from insights.models import Severity, Status
from insights.queries.filters import Filter
from insights.text.days import period_in_words

SHARED = ("project", "agent")
DEFAULT_PERIOD = "30"
_DAYS = {"7": "Last 7 days", "30": "Last 30 days", "90": "Last 90 days", "365": "Last 365 days"}
_PERIODS = _DAYS | {"last-month": "Last month", "last-quarter": "Last quarter", "all": "All time"}
_YEARS = range(1970, 3000)  # so that arithmetic on the dates cannot overflow
_SHOWN_CHARACTERS = 60  # of a value that is refused


class Menu(NamedTuple):
    name: str
    options: Mapping[str, str]
    value: str


@dataclass(frozen=True)
class Bar:
    menus: list[Menu]
    since: date | None  # as typed; a named period comes first, and leaves both empty
    until: date | None
    period: str  # in words
    widened: bool  # the default period was empty, so all time is shown
    narrowed: bool  # the address holds a filter
    errors: list[str]
    hidden: list[tuple[str, str]]  # the page's own parameters, which a change of filter keeps


def chosen(request: HttpRequest, fields: Sequence[str] = SHARED, *, dated: bool = True) -> tuple[Filter, Bar]:
    """`fields` are among project, agent, kind, severity and status. A bad value is named and left out."""
    errors: list[str] = []
    menus = [_menu(request, name, _options(name), errors) for name in fields]
    values = {menu.name: menu.value for menu in menus if menu.value}
    kinds, severities, statuses = (
        (values[name],) if name in values else () for name in ("kind", "severity", "status")
    )
    wanted = Filter(None, None, values.get("project"), values.get("agent"), kinds, severities, statuses)
    since = until = None
    period, widened = _PERIODS["all"], False
    if dated:
        since, until = _dates(request, errors)
        menu = _menu(request, "period", _PERIODS, errors)
        if not menu.value and (since or until):
            wanted, period = replace(wanted, since=since, until=until), period_in_words(since, until)
            menu = Menu("period", {"": period} | _PERIODS, "")
        else:
            since = until = None
            recent = _within(wanted, DEFAULT_PERIOD)
            widened = not menu.value and not recent.usage().exists() and wanted.usage().exists()
            name = menu.value or ("all" if widened else DEFAULT_PERIOD)
            wanted, period = _within(wanted, name), _PERIODS[name]
            # The default stays out of the address, so that it can widen for another project.
            options = {key if menu.value or key != name else "": words for key, words in _PERIODS.items()}
            menu = Menu("period", options, menu.value)
        menus.insert(0, menu)
    own = {"since", "until", *(menu.name for menu in menus)}
    hidden = [(name, request.GET.get(name, "")) for name in request.GET if name not in {*own, "page"}]
    narrowed = any(request.GET.get(name) for name in own)
    return wanted, Bar(menus, since, until, period, widened, narrowed, errors, hidden)


def _options(name: str) -> dict[str, str]:
    match name:
        case "project":
            projects = Project.objects.filter(merged_into=None, blocked=False).values_list("name", flat=True)
            return {"": "All projects"} | {each: each for each in sorted(projects, key=str.casefold)}
        case "agent":
            agents = Run.objects.values_list("agent", flat=True).distinct()
            return {"": "All agents"} | {each: each for each in sorted(agents)}
        case "kind":
            return {"": "All kinds"} | {kind: kind for kind in sorted(DETECTORS)}
        case "severity":
            return {"": "Any severity"} | {value: str(label) for value, label in reversed(Severity.choices)}
        case _:
            return {"": "Any status"} | {value: str(label).capitalize() for value, label in Status.choices}


def pick(request: HttpRequest, name: str, options: Collection[str], errors: list[str]) -> str:
    """The option that a parameter names, in any case. Otherwise "", and the reason is added to `errors`."""
    asked = request.GET.get(name, "").strip()
    if not asked or asked in options:
        return asked
    value = next((key for key in options if key.casefold() == asked.casefold()), "")
    if not value and name == "project" and asked.isprintable():
        merged = Project.objects.filter(name__iexact=asked, merged_into__isnull=False)
        value = merged.values_list("merged_into__name", flat=True).first() or ""
    if not value:
        errors.append(f"There is no {name} “{asked[:_SHOWN_CHARACTERS]}”.")
    return value


def _menu(request: HttpRequest, name: str, options: Mapping[str, str], errors: list[str]) -> Menu:
    return Menu(name, options, pick(request, name, options, errors))


def _dates(request: HttpRequest, errors: list[str]) -> tuple[date | None, date | None]:
    days: dict[str, date] = {}
    for name in ("since", "until"):
        if not (asked := request.GET.get(name, "").strip()):
            continue
        try:
            day = date.fromisoformat(asked)
        except ValueError:
            day = date.min
        if day.year in _YEARS:
            days[name] = day
        else:
            errors.append(f"“{asked[:_SHOWN_CHARACTERS]}” is not a date. Write it like 2026-03-31.")
    if len(days) == 2 and days["since"] > days["until"]:
        errors.append("The period ends before it begins. Swap the two dates.")
        return None, None
    return days.get("since"), days.get("until")


def _within(wanted: Filter, period: str) -> Filter:
    today = timezone.localdate()
    if period in _DAYS:
        return replace(wanted, since=today - timedelta(days=int(period) - 1), until=today)
    if period == "all":
        return wanted
    months = 3 if period == "last-quarter" else 1
    until = today.replace(month=today.month - (today.month - 1) % months, day=1) - timedelta(days=1)
    return replace(wanted, since=until.replace(month=until.month - months + 1, day=1), until=until)
