"""What `push` fetches for the guard's hook."""

from django.utils.decorators import method_decorator
from django.views.decorators.http import conditional_page
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from insights.accounts.access import viewer_of
from insights.live.guard.copies import Knowledge
from insights.pipeline.guarding import knowledge_for


@method_decorator(conditional_page, name="dispatch")
class GuardKnowledge(APIView):
    @extend_schema(responses={200: Knowledge, 304: None})
    def get(self, request: Request) -> Response:
        """Each project's known errors, and its thresholds and ignore rules for the kinds that the guard has.

        It takes a token whose scope is `send-read`, `read` or `triage`. With the `ETag` of an earlier answer
        in `If-None-Match`, the answer is 304 if nothing has changed.
        """
        return Response(knowledge_for(viewer_of(request)))
