from django.urls import include, path

urlpatterns = [
    path("", include("insights.api.urls")),
    path("", include("insights.web.urls")),
]
