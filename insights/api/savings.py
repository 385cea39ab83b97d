"""Replay and the plan, as `wheelspin what-if` and `wheelspin plan` give them."""

from django import forms
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from insights.accounts.access import viewer_of
from insights.api.filters import filter_parameters, read_query
from insights.queries.plans import WholePlan, whole_plan
from insights.queries.what_if import ChangesForm, WhatIf, what_if

_FILTERS = ("since", "until", "project", "agent")
_CHANGES = [
    OpenApiParameter(
        name,
        int if isinstance(field, forms.IntegerField) else str,
        description=f"{field.label}{', in tokens' if isinstance(field, forms.IntegerField) else ''}.",
        enum=["5m", "1h"] if isinstance(field, forms.ChoiceField) else None,
    )
    for name, field in ChangesForm.base_fields.items()
]


class Replay(APIView):
    @extend_schema(parameters=[*_CHANGES, *filter_parameters(_FILTERS)], responses={200: WhatIf})
    def get(self, request: Request) -> Response:
        """What the stored runs would have cost with these changes together. A saving below 0 is a loss."""
        chosen, _ = read_query(request, fields=_FILTERS)
        form = ChangesForm(request.query_params.dict())
        if not form.is_bound:
            raise ParseError(f"Give at least one change to replay: {', '.join(form.fields)}.")
        if not form.is_valid():
            raise serializers.ValidationError(
                {name: list(map(str, whys)) for name, whys in form.errors.items()}
            )
        return Response(what_if(form.changes(), chosen, viewer_of(request)))


class Plan(APIView):
    @extend_schema(parameters=filter_parameters(["project"]), responses={200: WholePlan})
    def get(self, request: Request) -> Response:
        """For each project, the few changes that would have saved most in its latest 30 days."""
        chosen, _ = read_query(request, fields=["project"])
        return Response(whole_plan(chosen.project, viewer_of(request)))
