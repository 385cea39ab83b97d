from django.urls import include, path

from insights.site.health import healthz

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("", include("insights.accounts.urls")),
    path("", include("insights.api.urls")),
    path("", include("insights.web.urls")),
]
