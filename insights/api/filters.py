"""Query parameters, checked. A bad one is a 400 that names it."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from insights.detectors.base import Theme
from insights.detectors.registry import DETECTORS
from insights.models import Severity, Status
from insights.queries.filters import Filter
from insights.text.days import TIME_FORMATS

MAX_TEXT = 1000  # longer than any name, and short enough for a database's patterns
MAX_ID = 2**63 - 1
_DAY_FORMATS = ["iso-8601", *TIME_FORMATS]


class Input(serializers.Serializer[None]):
    """What a caller sends, in a query or a body."""

    @classmethod
    def read(cls, data: Any) -> dict[str, Any]:
        given = cls(data=data)
        given.is_valid(raise_exception=True)
        return dict(given.validated_data)


class AnyOf(serializers.ListField):
    """Some of these choices: the parameter repeated, or with commas."""

    def __init__(self, choices: list[str]) -> None:
        super().__init__(child=serializers.ChoiceField(choices), required=False)

    def to_internal_value(self, data: Any) -> list[str]:
        return [self.child.run_validation(each) for given in data for each in given.split(",") if each]


def text(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, max_length=MAX_TEXT, help_text=help_text)


class FilterQuery(Input):
    """Extend it for a route that has more parameters."""

    since = serializers.DateField(required=False, input_formats=_DAY_FORMATS, help_text="The first day.")
    until = serializers.DateField(required=False, input_formats=_DAY_FORMATS, help_text="The last day.")
    project = text("A project's name.")
    agent = text("An agent's name, such as `claude-code`.")
    kind = AnyOf(list(DETECTORS))
    theme = AnyOf([theme.value for theme in Theme])
    severity = AnyOf(Severity.values)
    status = AnyOf(Status.values)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "since" in attrs and "until" in attrs and attrs["since"] > attrs["until"]:
            raise serializers.ValidationError({"since": "It is after until."})
        if themes := attrs.get("theme"):
            kinds = attrs.get("kind") or DETECTORS
            attrs["kind"] = [kind for kind in kinds if DETECTORS[kind].theme.value in themes]
            if not attrs["kind"]:
                raise serializers.ValidationError({"theme": "It has none of these kinds."})
        return attrs


def as_filter(query: Mapping[str, Any]) -> Filter:
    """From what `FilterQuery.read` gave."""
    return Filter(
        since=query.get("since"),
        until=query.get("until"),
        project=query.get("project"),
        agent=query.get("agent"),
        kinds=tuple(query.get("kind", ())),
        severities=tuple(query.get("severity", ())),
        statuses=tuple(query.get("status", ())),
    )


def filter_of(request: Request) -> Filter:
    return as_filter(FilterQuery.read(request.query_params))
