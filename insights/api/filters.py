"""Query parameters and bodies, checked. A bad one is a 400 that names it."""

from collections.abc import Sequence
from typing import Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.humanize_datetime import date_formats

from insights.queries import form
from insights.queries.filters import Filter
from insights.queries.form import Refusal
from insights.text.days import TIME_FORMATS

MAX_ID = 2**63 - 1
FILTER_FIELDS = ("since", "until", "project", "agent", "kind", "theme", "severity", "status")
# The words of DRF's own fields, which read every other parameter.
_DAY_FORMATS = date_formats(["iso-8601", *TIME_FORMATS])
_WORDS = {
    Refusal.NOT_A_DAY: f"Date has wrong format. Use one of these formats instead: {_DAY_FORMATS}.",
    Refusal.BACKWARDS: "It is after until.",
    Refusal.NOT_AN_OPTION: '"%(typed)s" is not a valid choice.',
    Refusal.TOO_LONG: f"Ensure this field has no more than {form.MAX_TEXT} characters.",
    Refusal.UNSTORABLE: "Null characters are not allowed.",
}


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


class AnyText(serializers.CharField):
    """Text that is never refused, whatever its length or its characters."""

    def __init__(self, help_text: str) -> None:
        super().__init__(required=False, allow_blank=True, help_text=help_text)
        self.validators = []


def text(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, max_length=form.MAX_TEXT, help_text=help_text)


def read_query(
    request: Request, own: type[Input] = Input, fields: Sequence[str] = FILTER_FIELDS
) -> tuple[Filter, dict[str, Any]]:
    """Read these fields of the filter, and the route's own parameters. One 400 names all that are bad."""
    filters, others = form.FilterForm(request.query_params, fields), own(data=request.query_params)
    others.is_valid()
    refused = {name: [why] for name, why in filters.problems(_WORDS).items()}
    if problems := refused | dict(others.errors):
        raise serializers.ValidationError(problems)
    return filters.chosen().remembering(), dict(others.validated_data)


def filter_parameters(fields: Sequence[str] = FILTER_FIELDS) -> list[OpenApiParameter]:
    """Describe these fields of the filter for the schema."""
    return [
        OpenApiParameter(name, _schema(field), description=str(field.help_text))
        for name, field in form.FilterForm({}, fields).fields.items()
    ]


def _schema(field: object) -> dict[str, Any]:
    if isinstance(field, form.Day):
        return {"type": "string", "format": "date"}
    if isinstance(field, form.AnyOf):
        return {"type": "array", "items": {"type": "string", "enum": field.options}}
    return {"type": "string", "minLength": 1, "maxLength": form.MAX_TEXT}
