"""Show nothing of the traces while what is stored has not been through today's redaction rules."""

import time

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from insights.accounts.access import Need, View, rule_of
from insights.accounts.refusals import refuse
from insights.models import Redaction

PATIENCE_SECONDS = 10  # in which a worker starts and does a laptop's store, so that most people never notice
_PAUSE_SECONDS = 0.2
_AGAIN_SECONDS = "5"
_WHY = (
    "This release hides more secrets than the last, and what is stored is being redacted again. "
    "Pages and exports are back as soon as that is done. Runs are accepted meanwhile."
)


class RedactingMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: View, *_: object) -> HttpResponse | None:
        rule = rule_of(view)
        if rule is None or rule.need(request.method) not in (Need.READ, Need.TRIAGE):
            return None
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not Redaction.is_hidden():
            if time.monotonic() >= deadline:
                response = refuse(request, 503, _WHY)
                response["Retry-After"] = response["Refresh"] = _AGAIN_SECONDS
                return response
            time.sleep(_PAUSE_SECONDS)
        return None
