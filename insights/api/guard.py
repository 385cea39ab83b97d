"""The breaker, for agent loops in any language."""

from typing import Any, TypedDict

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from insights.accounts.access import viewer_of
from insights.api import breakers
from insights.api.filters import Input
from insights.live.breaker import MAX_COUNT, MAX_TEXT, Action
from insights.timeline.similarity import Verdict

MAX_RUN = 200  # characters
# Below the library's limits, since all of a run's vectors are read and written at each of its steps.
MAX_HISTORY = 256
MAX_DIMENSIONS = 4_096
_SETTINGS = ("epsilon", "window", "min_tokens", "action", "history")


class _Exact(serializers.Field[Any, Any, Any, Any]):
    """A field that takes only its own types. DRF would take "5" or true for a number."""

    types: tuple[type, ...]

    def run_validation(self, data: Any = serializers.empty) -> Any:
        if data is not serializers.empty and data is not None and type(data) not in self.types:
            self.fail("invalid", input=data)
        return super().run_validation(data)


class _Text(_Exact, serializers.CharField):
    types = (str,)


class _Whole(_Exact, serializers.IntegerField):
    types = (int,)


class _Number(_Exact, serializers.FloatField):
    types = (int, float)


class _Flag(_Exact, serializers.BooleanField):
    types = (bool,)


class _Output(_Text):
    """A tool's output, which may hold a NUL or half an emoji. It is never stored as it is."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_TEXT, allow_blank=True, trim_whitespace=False, **options)
        self.validators = self.validators[:1]


class GuardRun(Input):
    run = _Text(max_length=MAX_RUN, help_text="Your own name for the run.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if unknown := [ascii(name[:MAX_RUN])[1:-1] for name in self.initial_data if name not in self.fields]:
            raise serializers.ValidationError(dict.fromkeys(unknown, "There is no such field."))
        return attrs


class GuardStep(GuardRun):
    text = _Output(required=False, help_text="A reply, thought or call. Give this or `vector`.")
    tokens = _Whole(min_value=0, max_value=MAX_COUNT, help_text="What the step used.")
    result = _Output(required=False, allow_null=True, help_text="What the call got back.")
    changed = _Flag(required=False, help_text="The call changed something, which is progress.")
    vector = serializers.ListField(child=_Number(), min_length=1, max_length=MAX_DIMENSIONS, required=False)
    nearest = _Number(required=False, allow_null=True, help_text="The vector's best cosine in your store.")

    epsilon = _Number(min_value=0, max_value=2, required=False)
    window = _Whole(min_value=1, max_value=MAX_COUNT, required=False)
    min_tokens = _Whole(min_value=0, max_value=MAX_COUNT, required=False)
    action = serializers.ChoiceField([action.value for action in Action], required=False)
    history = _Whole(min_value=1, max_value=MAX_HISTORY, required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        super().validate(attrs)
        if ("text" in attrs) == ("vector" in attrs):
            raise serializers.ValidationError({"text": "Give a text or a vector, and not both."})
        for name, partner in (("result", "text"), ("changed", "text"), ("nearest", "vector")):
            if attrs.get(name) is not None and partner not in attrs:
                raise serializers.ValidationError({name: f"It goes with a {partner}."})
        return attrs


class GuardVerdict(TypedDict):
    verdict: Verdict
    delta: float
    streak: int
    tokens: int
    action: Action | None
    message: str | None
    is_open: bool


class Observe(APIView):
    @extend_schema(request=GuardStep, responses={200: GuardVerdict})
    def post(self, request: Request) -> Response:
        """Judge one step of a run. Settings stay with the run until others are given.

        A trip is answered with 200 too. A gateway should turn `reject` into 403, since SDKs retry a 429.
        """
        step = GuardStep.read(request.data)
        run = viewer_of(request), step["run"], {name: step[name] for name in _SETTINGS if name in step}
        try:
            if "text" in step:
                seen, is_open = breakers.observe_text(
                    *run, step["text"], step["tokens"], step.get("result"), step.get("changed", False)
                )
            else:
                seen, is_open = breakers.observe_vector(
                    *run, step["vector"], step["tokens"], step.get("nearest")
                )
        except ValueError as error:
            raise serializers.ValidationError(
                {"text" if "text" in step else "vector": [str(error)]}
            ) from None
        return Response(seen._asdict() | {"is_open": is_open})


class Reset(APIView):
    @extend_schema(request=GuardRun, responses={204: None})
    def post(self, request: Request) -> Response:
        """Close a run's breaker, and forget its streak, vectors, results and tokens."""
        breakers.reset(viewer_of(request), GuardRun.read(request.data)["run"])
        return Response(status=204)
