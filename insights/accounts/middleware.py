"""Finds out who is asking, and refuses what the route's rule does not give them."""

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from insights.accounts import throttle, tokens
from insights.accounts.access import LOCAL, SAFE_METHODS, STRANGER, Need, View, Viewer, rule_of, viewer_of
from insights.accounts.people import FIRST_ADMIN, accounts_exist
from insights.accounts.perimeter import is_local
from insights.accounts.refusals import ask_who, bearer_secret, explain, is_script, refuse, too_many
from insights.accounts.way_back import route_above
from insights.models import Clearance, Token

MEMBER = Need.PUBLIC | Need.SEND | Need.READ | Need.TRIAGE | Need.ACCOUNT
SCOPES: dict[str, Need] = {
    Token.Scope.SEND_READ: Need.PUBLIC | Need.SEND | Need.READ,
    Token.Scope.SEND: Need.PUBLIC | Need.SEND,
    Token.Scope.READ: Need.PUBLIC | Need.READ,
    Token.Scope.TRIAGE: Need.PUBLIC | Need.READ | Need.TRIAGE,
}


class AccessMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        if request.path == reverse("healthz"):  # it must answer while the database does not
            vars(request).update(csrf_processing_done=True)
            return
        viewer = _identify(request)
        # The CSRF token protects a session's cookie, which these two do not use.
        vars(request).update(viewer=viewer, csrf_processing_done=viewer is LOCAL or viewer.token is not None)

    def process_view(self, request: HttpRequest, view: View, *_: object) -> HttpResponse | None:
        rule, viewer = rule_of(view), viewer_of(request)
        if rule is None:
            return refuse(request, 403, "This route has no access rule.")
        need = rule.need(request.method)
        if not need & viewer.may:
            return _deny(request, viewer)
        if need is Need.READ and request.method not in SAFE_METHODS:
            response = refuse(request, 405, f"This route only reads: it takes no {request.method}.")
            response["Allow"] = ", ".join(SAFE_METHODS)
            return response
        if wait := throttle.request_wait(viewer):
            return too_many(request, wait, f"The limit is {settings.RATE_LIMIT:,} requests a minute.")
        # Routes that take runs have larger limits of their own.
        limit, length = settings.DATA_UPLOAD_MAX_MEMORY_SIZE, request.headers.get("Content-Length", "")
        if Need.SEND not in need and length.isdecimal() and int(length) > limit:
            return refuse(request, *explain(RequestDataTooBig()))
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        """Lead a browser that opens an address which only takes forms, as after signing in, to a page."""
        if response.status_code == 405 and request.method == "GET" and not is_script(request):
            return HttpResponseRedirect(route_above(request.path))
        return response


def _identify(request: HttpRequest) -> Viewer:
    if (secret := bearer_secret(request)) is not None:
        if token := tokens.find(secret):
            return _viewer(token.person, SCOPES[token.scope], token.id)
    elif isinstance(user := request.user, User):
        return _viewer(user, MEMBER | Need.ADMIN if user.is_superuser else MEMBER)
    return LOCAL if is_local(request) and not accounts_exist() else STRANGER


def _viewer(user: User, may: Need, token: int | None = None) -> Viewer:
    reads = Need.READ in may
    return Viewer(
        may=may,
        person=user.id,
        name=user.username,
        sees_people=reads and Clearance.objects.filter(person=user).exists(),
        sees_unowned=reads and user.is_superuser,
        token=token,
    )


def _deny(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if viewer.token:
        return refuse(request, 403, "This token's scope does not allow that.")
    if viewer.person:
        return refuse(request, 403, "Only an admin may do that.")
    if accounts_exist():
        return ask_who(request)
    return refuse(request, 403, f"Without accounts, Wheelspin answers only its own machine. {FIRST_ADMIN}")
