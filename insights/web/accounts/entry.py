"""Signing in, and joining by a link."""

import logging
from datetime import timedelta

from django.contrib import auth, messages
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from ingest.store import writing
from insights.accounts import invitations, repeats, throttle
from insights.accounts.access import viewer_of
from insights.accounts.refusals import is_script, refuse, too_many
from insights.accounts.tokens import new_secret
from insights.accounts.way_back import referring_page
from insights.models import Invitation

log = logging.getLogger(__name__)

SECOND_CLICK = timedelta(minutes=5)  # the first may have waited for the store, or for a slow network
_DEAD_LINK = (
    "This link has been used or has expired. If you used it, sign in. If not, ask an admin for a new one."
)


def address_of(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))


def refuse_guessing(request: HttpRequest, name: str) -> HttpResponse | None:
    wait = throttle.password_wait(name, address_of(request))
    return too_many(request, wait, "There were too many wrong passwords.") if wait else None


class Login(LoginView):
    template_name = "accounts/login.html"

    def get(self, request: HttpRequest, *args: object, **kwargs: object) -> HttpResponse:
        return super().get(request) if viewer_of(request).accounts else redirect("/")

    def post(self, request: HttpRequest, *args: object, **kwargs: object) -> HttpResponse:
        return refuse_guessing(request, self._name()) or super().post(request)

    def _name(self) -> str:
        """Read the name as the form will, so that another spelling buys no more tries."""
        return self.get_form().fields["username"].to_python(self.request.POST.get("username")) or ""

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        throttle.forgive(self._name(), address_of(self.request))
        log.info("%s signed in from %s", form.get_user(), address_of(self.request))
        self.request.session.clear_expired()
        return super().form_valid(form)

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        # Without the name, which is sometimes a password typed too early.
        log.warning("A sign-in from %s failed", address_of(self.request))
        return super().form_invalid(form)


@never_cache
def join(request: HttpRequest) -> HttpResponse:
    """Let a link's holder choose a password. The same form again from the same browser only signs in."""
    invitation = invitations.find(request.GET.get("key", ""))
    data = request.POST if request.method == "POST" else None
    # A browser that drops the first answer still has the CSRF cookie that it sent the first time.
    sent = repeats.fingerprint(request, request.META.get("CSRF_COOKIE") or new_secret())
    if invitation:
        form: SetPasswordForm[User] | UserCreationForm[User] = (
            SetPasswordForm(invitation.person, data)
            if invitation.person
            else UserCreationForm(data, instance=User(is_superuser=invitation.admin))
        )
        if form.is_valid():
            _use(invitation, form, sent)
        # The name may be taken by the first of two clicks.
        if not form.is_valid() and invitations.find(request.GET["key"]):
            return render(request, "accounts/join.html", {"form": form, "person": invitation.person})
    if (person := _who_chose(sent)) is None:
        return refuse(request, 404, _DEAD_LINK)
    log.info("%s signed in by a link, from %s", person, address_of(request))
    auth.login(request, person)
    return redirect("account")


def _use(invitation: Invitation, form: "SetPasswordForm[User] | UserCreationForm[User]", sent: str) -> None:
    person = form.save(commit=False)  # hashing is slow, so it is done before the store is locked
    with writing():
        if not invitation.person and User.objects.filter(username__iexact=person.username).exists():
            form.add_error("username", "Someone has just taken that name.")
        elif invitations.spend(invitation):
            person.save(update_fields=["password"] if invitation.person else None)
            chosen = {"person": str(person.id), "password": person.get_session_auth_hash()}
            repeats.note(sent, chosen, SECOND_CLICK)
            log.info("%s chose a password by a link", person)


def _who_chose(sent: str) -> User | None:
    """Find who has just chosen a password by this very form, if it would still let them in."""
    if (chosen := repeats.recall(sent)) is None:
        return None
    person = User.objects.filter(id=chosen["person"], is_active=True).first()
    return person if person and person.get_session_auth_hash() == chosen["password"] else None


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Refuse a form whose token is wrong. Signing in does that to every page that was open before."""
    if is_script(request) or repeats.CSRF_FIELD not in request.POST:
        return refuse(
            request, 403, f"{reason} Go back, reload the page and try again. A script needs a token."
        )
    if onward := _already_done(request):
        return HttpResponseRedirect(onward)
    if request.COOKIES and (page := referring_page(request)):  # the message travels in a cookie
        messages.warning(request, "That page had expired, so nothing was changed. Send the form again.")
        return HttpResponseRedirect(page)
    return render(request, "403_csrf.html", status=403)


def _already_done(request: HttpRequest) -> str | None:
    """Say where a form for signing in, signing out or joining leads, if this browser is already past it."""
    name = viewer_of(request).name
    if not name:
        return reverse("login") if request.path == reverse("logout") else None
    if request.path == reverse("login") and request.POST.get("username", "").strip() == name:
        return Login(request=request).get_success_url()
    if request.path == reverse("join") and not invitations.find(request.GET.get("key", "")):
        return reverse("account")
    return None
