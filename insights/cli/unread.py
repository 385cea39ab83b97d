"""Answer the requests that waitress refuses before Django sees them, as Django would have."""

from typing import Any

from django.http import HttpRequest
from waitress.task import ErrorTask

from ingest.trace import limits
from insights.accounts.perimeter import HEADERS
from insights.accounts.refusals import MALFORMED, refuse

_DETAILS = {
    413: f"An upload takes up to {limits.FILE_BYTES // limits.GB} GB in all, so nothing was imported. "
    "Compress it, or send it in parts.",
    431: "The address or its headers are too long. Shorten it, or clear this site’s cookies.",
    500: "Wheelspin failed. The server's log says why.",
}


class Refusal(ErrorTask):
    def execute(self) -> None:
        sent: Any = self.request
        request = HttpRequest()
        request.path = getattr(sent, "path", "/")  # it has none if its first line made no sense
        request.META = {f"HTTP_{name}": value for name, value in sent.headers.items()}
        response = refuse(request, sent.error.code, _DETAILS.get(sent.error.code, MALFORMED))
        self.status = f"{response.status_code} {response.reason_phrase}"
        self.response_headers = [*response.items(), *HEADERS.items()]
        self.set_close_on_finish()
        self.content_length = len(response.content)
        self.write(response.content)
