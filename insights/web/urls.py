from django.urls import path

from insights.web import report

urlpatterns = [
    path("report/", report.page),
]
