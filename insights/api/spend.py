"""Where the money went, as `wheelspin spend` gives it."""

import msgspec
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from insights.accounts.access import viewer_of
from insights.api.filters import Input, filter_parameters, read_query
from insights.api.report import download
from insights.queries.spend import Key, Spend, spend
from insights.reports.formats import CONTENT_TYPES
from insights.reports.spend_figures import as_csv

_FILTERS = ("since", "until", "project", "agent")


class SpendQuery(Input):
    by = serializers.ChoiceField(
        [key.value for key in Key],
        default=Key.SOURCE.value,
        error_messages={"invalid_choice": f"There is no such key. Use one of {', '.join(Key)}."},
    )
    format = serializers.ChoiceField(["json", "csv"], default="json")


class SpendByKey(APIView):
    @extend_schema(
        parameters=[SpendQuery, *filter_parameters(_FILTERS)],
        responses={(200, "application/json"): Spend, (200, CONTENT_TYPES["csv"]): OpenApiTypes.STR},
    )
    def get(self, request: Request) -> HttpResponse:
        """Spend by one key, the dearest first. The rows add up to the total; what has no key is one row.

        `person` is for those who may see figures by person.
        """
        chosen, query = read_query(request, SpendQuery, _FILTERS)
        split = spend(Key(query["by"]), chosen, viewer_of(request))
        if query["format"] == "csv":
            return download(as_csv(split), "csv", chosen, f"spend-by-{split['by']}")
        return HttpResponse(msgspec.json.encode(split), content_type="application/json")
