"""Your own prices for models, in dollars for a million tokens."""

import math
from typing import Any, TypedDict

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from insights import pipeline
from insights.accounts.access import viewer_of
from insights.api.filters import Input
from insights.api.paging import PageQuery, page, page_of
from insights.queries.prices import own_prices, unused_prices

_MOST_DOLLARS = 1_000_000  # a dollar a token


class PriceRecord(TypedDict):
    model: str
    input: float
    cache_read: float
    cache_write_5m: float
    cache_write_1h: float
    output: float


class SavedPrice(PriceRecord):
    in_use: bool


class _Dollars(serializers.FloatField):
    def __init__(self) -> None:
        super().__init__(min_value=0, max_value=_MOST_DOLLARS)

    def to_internal_value(self, data: Any) -> float:
        if math.isnan(dollars := super().to_internal_value(data)):
            self.fail("invalid")
        return dollars


class ModelName(Input):
    model = serializers.CharField(max_length=200)

    def validate_model(self, name: str) -> str:
        return str(self.fields["model"].run_validation(name.lower()))  # in lower case it can be longer


class OwnPrice(ModelName):
    input = _Dollars()
    cache_read = _Dollars()
    cache_write_5m = _Dollars()
    cache_write_1h = _Dollars()
    output = _Dollars()


class Prices(APIView):
    @extend_schema(operation_id="prices_list", parameters=[PageQuery], responses=page_of(PriceRecord))
    def get(self, request: Request) -> Response:
        """The prices that take the place of list prices."""
        return page(request, own_prices(viewer_of(request)).values(*PriceRecord.__annotations__), list)

    @extend_schema(request=OwnPrice, responses={200: SavedPrice})
    def post(self, request: Request) -> Response:
        """Set a model's price. A worker then prices its history again. `in_use` says if any run has it."""
        rates = OwnPrice.read(request.data)
        model = rates.pop("model")
        pipeline.set_price(model, rates)
        return Response({"model": model, **rates, "in_use": not unused_prices([model], viewer_of(request))})

    @extend_schema(parameters=[ModelName], responses={204: None})
    def delete(self, request: Request) -> Response:
        """Go back to a model's list price."""
        price = get_object_or_404(own_prices(viewer_of(request)), **ModelName.read(request.query_params))
        pipeline.set_price(price.model, None)
        return Response(status=204)
