"""The one form that reads a `Filter` from typed text, for pages, the API and commands."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from enum import StrEnum, auto
from functools import cached_property
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.dateparse import parse_date

from insights.accounts.access import Viewer
from insights.detectors.base import Theme
from insights.detectors.registry import DETECTORS
from insights.models import Severity, Status
from insights.queries import names
from insights.queries.filters import Filter
from insights.text.days import DAY_FORMATS

PERIODS = {
    "7": "Last 7 days",
    "30": "Last 30 days",
    "90": "Last 90 days",
    "365": "Last 365 days",
    "last-month": "Last month",
    "last-quarter": "Last quarter",
    "all": "All time",
}
MAX_TEXT = 1000  # longer than any name, and short enough for a database's patterns


class Refusal(StrEnum):
    """Why a value was refused. A page, the API and a command each put it in their own words."""

    NOT_A_DAY = auto()
    BACKWARDS = auto()  # the period ends before it begins
    NOT_AN_OPTION = auto()
    NO_KINDS = auto()  # the theme has none of the kinds
    TOO_LONG = auto()
    UNSTORABLE = auto()  # a NUL, or half an emoji
    NO_PROJECT = auto()
    NO_AGENT = auto()

    def error(self, name: str, typed: str = "") -> ValidationError:
        """Make the error for what was typed in this field."""
        return ValidationError(_WORDS.get(self, _NO_SUCH), self, {"name": name, "typed": typed})


# As a page says them. `%(name)s` is the field, and `%(typed)s` its value.
_NO_SUCH = "There is no %(name)s “%(typed).60s”."
_WORDS = {
    Refusal.NOT_A_DAY: "“%(typed).60s” is not a date. Write it like 2026-03-31.",
    Refusal.BACKWARDS: "The period ends before it begins. Swap the two dates.",
    Refusal.NO_KINDS: "It has none of these kinds.",
}


def match(name: str, typed: str, options: Iterable[str], refusal: Refusal = Refusal.NOT_AN_OPTION) -> str:
    """Find the option that was typed, in any case. Raises `ValidationError` if there is none."""
    alike = [option for option in options if option.casefold() == typed.casefold()]
    if not alike:
        raise refusal.error(name, typed)
    return typed if typed in alike else alike[0]


class _Optional(forms.Field):
    def __init__(self, label: str, help_text: str = "") -> None:
        super().__init__(label=label, help_text=help_text, required=False)


class Day(_Optional):
    """A day in ISO 8601. A time stands for its day."""

    def to_python(self, value: Any) -> date | None:
        if not (typed := (value or "").strip()):
            return None
        with suppress(ValueError):
            if day := parse_date(typed):
                return day
        for pattern in DAY_FORMATS:
            with suppress(ValueError):
                return datetime.strptime(typed, pattern).date()
        raise Refusal.NOT_A_DAY.error(str(self.label), typed)


class Name(_Optional):
    """Any text that a database can look for."""

    def to_python(self, value: Any) -> str | None:
        typed: str = (value or "").strip()
        if len(typed) > MAX_TEXT:
            raise Refusal.TOO_LONG.error(str(self.label), typed)
        if "\0" in typed or typed.encode(errors="replace").decode() != typed:
            raise Refusal.UNSTORABLE.error(str(self.label), typed)
        return typed or None


class AnyOf(_Optional):
    """Some of these options: the parameter repeated, or with commas."""

    widget = forms.MultipleHiddenInput

    def __init__(self, label: str, options: Iterable[str]) -> None:
        super().__init__(label)
        self.options = list(options)

    def to_python(self, value: Any) -> tuple[str, ...]:
        typed = ",".join([value] if isinstance(value, str) else value or [])
        words = filter(None, map(str.strip, typed.split(",")))
        return tuple(match(str(self.label), word, self.options) for word in words)


class FilterForm(forms.Form):
    """Reads the fields that a surface offers, and ignores the others. An unknown name matches nothing."""

    period = Name("period", "A period that ends today or lately. It takes the place of the two days.")
    since = Day("since", "The first day.")
    until = Day("until", "The last day.")
    project = Name("project", "A project's name.")
    agent = Name("agent", "An agent's name, such as `claude-code`.")
    kind = AnyOf("kind", DETECTORS)
    theme = AnyOf("theme", [theme.value for theme in Theme])
    severity = AnyOf("severity", Severity.values)
    status = AnyOf("status", Status.values)

    def __init__(self, data: Mapping[str, Any], offered: Sequence[str]) -> None:
        super().__init__(data)
        self.fields = {name: self.fields[name] for name in offered}

    def clean_period(self) -> str | None:
        typed = self.cleaned_data["period"]
        return match("period", typed, PERIODS) if typed else None

    def clean(self) -> None:
        values = self.cleaned_data
        if values.get("since") and values.get("until") and values["since"] > values["until"]:
            self.add_error("since", Refusal.BACKWARDS.error("since"))
            del values["until"]
        if themes := values.get("theme"):
            kinds = values.get("kind") or DETECTORS
            if of_themes := tuple(kind for kind in kinds if DETECTORS[kind].theme.value in themes):
                values["kind"] = of_themes
            else:
                self.add_error("theme", Refusal.NO_KINDS.error("theme"))

    def problems(self, words: Mapping[Refusal, str] | None = None) -> dict[str, str]:
        """Say why each refused value was refused, by field: in these words, or else in a page's."""
        return {
            name: (words or {}).get(Refusal(str(error.code)), error.message) % error.params
            for name, (error,) in self.errors.as_data().items()
        }

    def chosen(self) -> Filter:
        """Give the filter, less any value that was refused."""
        self.is_valid()
        values = self.cleaned_data
        period = values.get("period")
        since, until = days_of(period) if period else (values.get("since"), values.get("until"))
        return Filter(
            since=since,
            until=until,
            project=values.get("project"),
            agent=values.get("agent"),
            kinds=values.get("kind", ()),
            severities=values.get("severity", ()),
            statuses=values.get("status", ()),
        )


class StrictFilterForm(FilterForm):
    """Also refuses a project or an agent that the store does not have: a person has probably mistyped it."""

    def __init__(self, data: Mapping[str, Any], offered: Sequence[str], viewer: Viewer) -> None:
        super().__init__(data, offered)
        self.viewer = viewer

    @cached_property
    def agents(self) -> list[str]:
        return names.agents(self.viewer)

    def clean_project(self) -> str | None:
        typed: str | None = self.cleaned_data["project"]
        if typed and not names.is_project(typed, self.viewer):
            raise Refusal.NO_PROJECT.error("project", typed)
        return typed

    def clean_agent(self) -> str | None:
        typed = self.cleaned_data["agent"]
        return match("agent", typed, self.agents, Refusal.NO_AGENT) if typed else None


def days_of(period: str) -> tuple[date | None, date | None]:
    """Give the first and last day of one of `PERIODS`."""
    today = timezone.localdate()
    if period == "all":
        return None, None
    if period.isdecimal():
        return today - timedelta(days=int(period) - 1), today
    months = 3 if period == "last-quarter" else 1
    until = today.replace(month=today.month - (today.month - 1) % months, day=1) - timedelta(days=1)
    return until.replace(month=until.month - months + 1, day=1), until
