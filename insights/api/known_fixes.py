"""The call that got earlier runs past an error."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from insights.accounts.access import viewer_of
from insights.api.filters import Input, filter_parameters, read_query
from insights.queries.known_fixes import KnownFix, known_fix

# Only its first and last 2,000 characters are read, and proxies refuse far shorter addresses.
_MOST_CHARACTERS = 20_000


class _Asked(Input):
    error = serializers.CharField(max_length=_MOST_CHARACTERS, help_text="What the failed call printed.")


class KnownFixOfError(APIView):
    @extend_schema(parameters=[_Asked, *filter_parameters(["project"])], responses={200: KnownFix})
    def get(self, request: Request) -> Response:
        """The call that worked after this error in earlier runs. `fix` is null if none is known."""
        chosen, asked = read_query(request, _Asked, ["project"])
        return Response(known_fix(asked["error"], chosen.project or "", viewer_of(request)))
