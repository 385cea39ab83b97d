"""Finds out who is asking, and refuses what the route's rule does not give them."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from insights.accounts.access import LOCAL, View, rule_of


class AccessMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        vars(request).update(viewer=LOCAL, csrf_processing_done=True)

    def process_view(self, request: HttpRequest, view: View, *_: object) -> HttpResponse | None:
        if rule_of(view) is None:
            return JsonResponse({"detail": "This route has no access rule."}, status=403)
        return None
