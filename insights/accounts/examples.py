"""This server's address, and a first call of its API to copy into a shell."""

import shlex
from typing import NamedTuple

from django.conf import settings
from django.http import HttpRequest

from insights.accounts.access import viewer_of
from insights.models import Token

_STEP = '{"run": "trial", "text": "hello", "tokens": 1}'


class Example(NamedTuple):
    purpose: str
    command: str


def server_url(request: HttpRequest) -> str:
    return settings.URL or f"{request.scheme}://{request.get_host()}"


def server_option(request: HttpRequest) -> str:
    """Give what a command needs at its end to reach this server's insights from a member's laptop."""
    return f" --server {shlex.quote(server_url(request))}" if viewer_of(request).accounts else ""


def example_call(request: HttpRequest, token: str = "$WHEELSPIN_TOKEN", scope: str = "") -> Example:
    """Give a call that a token of this scope may make. Without accounts it has no token."""
    curl = f'curl -H "Authorization: Bearer {token}"' if viewer_of(request).accounts else "curl"
    api = f"{server_url(request)}/api/v1"
    if scope == Token.Scope.SEND:
        return Example(
            "This asks the guard about one step of a made-up run:",
            f'{curl} -H "Content-Type: application/json" -d \'{_STEP}\' "{api}/guard/observe/"',
        )
    return Example("This lists the first three insights:", f'{curl} "{api}/insights/?limit=3"')
