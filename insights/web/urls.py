from django.urls import path

from insights.web import help, inbox, insight, patterns, report, triage

urlpatterns = [
    path("", inbox.inbox, name="inbox"),
    path("insights/<str:insight_id>/", insight.insight_page, name="insight"),
    path("triage/", triage.triage, name="triage"),
    path("patterns/", patterns.patterns, name="patterns"),
    path("help/", help.help_index, name="help"),
    path("help/<str:kind>/", help.help_page, name="help-page"),
    path("report/", report.page),
]
