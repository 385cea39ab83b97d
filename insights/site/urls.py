from django.urls import include, path

from insights.api.health import healthz

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("", include("insights.web.accounts.urls")),
    path("", include("insights.api.urls")),
    path("", include("insights.web.urls")),
]

handler400 = "insights.api.errors.bad_request"
handler404 = "insights.api.errors.not_found"
handler500 = "insights.api.errors.server_error"
