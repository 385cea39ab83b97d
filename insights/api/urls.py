from django.urls import include, path

from insights.accounts.access import Need, needs
from insights.api import imports, insights

_read = needs(Need.READ)
_triage = needs(Need.READ, write=Need.TRIAGE)

_v1 = [
    path("imports/", needs(Need.READ, write=Need.SEND)(imports.Imports.as_view())),
    path("imports/<int:id>/", _read(imports.OneImport.as_view())),
    path("imports/<int:id>/files/", _read(imports.ImportFiles.as_view())),
    path("insights/", _triage(insights.Insights.as_view())),
    path("insights/<str:id>/", _triage(insights.OneInsight.as_view())),
]

urlpatterns = [
    path("api/v1/", include(_v1)),
]
