"""Signing in, and joining by a link."""

import logging

from django.contrib import auth
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from ingest.store import writing
from insights.accounts import invitations, throttle
from insights.accounts.access import viewer_of
from insights.accounts.refusals import refuse, too_many

log = logging.getLogger(__name__)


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
    invitation = invitations.find(request.GET.get("key", ""))
    if invitation is None:
        return _dead_link(request)
    data = request.POST if request.method == "POST" else None
    form: SetPasswordForm[User] | UserCreationForm[User] = (
        SetPasswordForm(invitation.person, data)
        if invitation.person
        else UserCreationForm(data, instance=User(is_superuser=invitation.admin))
    )
    if not form.is_valid():
        return render(request, "accounts/join.html", {"form": form, "person": invitation.person})
    person = form.save(commit=False)  # hashing is slow, so it is done before the store is locked
    with writing():
        if not invitations.spend(invitation):
            return _dead_link(request)
        person.save(update_fields=["password"] if invitation.person else None)
    log.info("%s chose a password by a link, from %s", person, address_of(request))
    auth.login(request, person)
    return redirect("account")


def _dead_link(request: HttpRequest) -> HttpResponse:
    return refuse(request, 404, "This link has been used or has expired. Ask an admin for a new one.")
