"""Hold fixes and exports back while what is stored has not been through today's redaction rules."""

import time
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponseBase

from insights.accounts.access import View
from insights.accounts.refusals import refuse
from insights.models import Redaction

PATIENCE_SECONDS = 20  # in which a worker starts and does a laptop's store, so that most people never notice
_PAUSE_SECONDS = 0.2
_AGAIN_SECONDS = "5"
_WHY = (
    "This release hides more secrets than the last, and what is stored is being redacted again. "
    "Fixes and exports are back as soon as that is done."
)


def once_redacted(view: View) -> View:
    @wraps(view)
    def waiting(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not Redaction.is_hidden():
            if time.monotonic() >= deadline:
                response = refuse(request, 503, _WHY)
                response["Retry-After"] = _AGAIN_SECONDS
                return response
            time.sleep(_PAUSE_SECONDS)
        return view(request, *args, **kwargs)

    return waiting
