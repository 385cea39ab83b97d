from django.contrib.auth.views import LogoutView
from django.urls import path

from insights.accounts.access import Need, needs
from insights.web.accounts import account, admin, entry, handover

public, own, admins = needs(Need.PUBLIC), needs(Need.ACCOUNT), needs(Need.ADMIN)

urlpatterns = [
    path("login/", public(entry.Login.as_view()), name="login"),
    path("logout/", public(LogoutView.as_view(next_page="login")), name="logout"),
    path("join/", public(entry.join), name="join"),
    path("account/", own(account.account), name="account"),
    path("account/password/", own(account.password), name="password"),
    path("account/tokens/<int:token>/revoke/", own(account.revoke), name="revoke-token"),
    path("people/", admins(admin.everyone), name="people"),
    path("people/hand-over/", admins(handover.page), name="hand-over"),
    path("people/<int:person>/", admins(admin.change), name="change-person"),
    path("people/<int:person>/reset/", admins(admin.reset), name="reset-password"),
    path("people/invitations/<int:invitation>/withdraw/", admins(admin.withdraw), name="withdraw-link"),
]
