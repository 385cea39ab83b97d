"""Answer the API's requests from the store on this machine, with no server."""

import json
import os
import threading
from functools import cache

from django.core.exceptions import ImproperlyConfigured
from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, QueryDict
from django.urls import resolve

from insights.disk.home import data_path
from insights.mcp.api import Api, Reply, Unanswered
from insights.mcp.projects import NO_RUNS
from insights.upkeep.startup import open_store

_UPGRADED = "The store has yet to be brought up to this release. Run `wheelspin report` once, and ask again."

_turn = threading.Lock()  # calls come in threads, and the first one sets Django up
_open_once = cache(open_store)


def _send(path: str, query: str) -> Reply:
    """Call a route's view with the rights that every command has. It makes no data folder."""
    if not (data_path().exists() or os.environ.get("WHEELSPIN_DATABASE_URL")):
        raise Unanswered(NO_RUNS)
    try:
        with _turn:
            _open_once()
            return _view(path, query)
    except (DatabaseError, ImproperlyConfigured, OSError) as error:
        raise Unanswered(f"The store could not be read: {' '.join(str(error).split())}") from None


def _view(path: str, query: str) -> Reply:
    from insights.accounts.access import LOCAL
    from insights.models import Redaction

    request = HttpRequest()
    request.method, request.path, request.GET = "GET", path, QueryDict(query)
    request.META["HTTP_HOST"] = "localhost"
    vars(request).update(viewer=LOCAL)
    view, _, arguments = resolve(path, "insights.api.urls")
    try:
        if not Redaction.is_hidden():  # a server would wait for its worker, and here there may be none
            raise Unanswered(_UPGRADED)
        response = view(request, **arguments)
    finally:
        connection.close()
    if hasattr(response, "render"):
        response.render()
    return Reply(response.status_code, json.loads(response.content))


API = Api(_send)
