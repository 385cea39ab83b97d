from django.urls import path

from insights.web import guard, help, imports, inbox, insight, patterns, report, run, runs, settings, triage

urlpatterns = [
    path("", inbox.inbox, name="inbox"),
    path("insights/<str:insight_id>/", insight.insight_page, name="insight"),
    path("triage/", triage.triage, name="triage"),
    path("patterns/", patterns.patterns, name="patterns"),
    path("help/", help.help_index, name="help"),
    path("help/<str:kind>/", help.help_page, name="help-page"),
    path("report/", report.page),
    path("guard/", guard.page, name="guard"),
    path("runs/", runs.runs, name="runs"),
    path("runs/<int:run_id>/", run.run, name="run"),
    path("runs/<int:run_id>/steps/", run.steps),
    path("runs/<int:run_id>/steps/<int:number>/", run.step),
    path("runs/<int:run_id>/steps/<int:number>/text/", run.step_text),
    path("runs/<int:run_id>/delete/", run.delete),
    path("imports/", imports.imports, name="imports"),
    path("imports/<int:import_id>/", imports.one_import),
    path("imports/jobs/<int:job_id>/", imports.failed_job),
    path("settings/", settings.projects, name="settings"),
    path("settings/prices/", settings.prices, name="prices"),
    path("settings/projects/<int:project_id>/", settings.project, name="project"),
    path("settings/projects/<int:project_id>/ignore/", settings.ignore),
    path("settings/projects/<int:project_id>/merge/", settings.merge),
    path("settings/projects/<int:project_id>/delete/", settings.delete),
    path("settings/projects/<int:project_id>/unblock/", settings.unblock),
]
