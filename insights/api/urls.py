from django.urls import include, path

from insights.accounts.access import Need, View, needs
from insights.api import (
    budgets,
    deletion,
    fixes,
    guard,
    imports,
    insights,
    knowledge,
    known_fixes,
    patterns,
    prices,
    report,
    runs,
    savings,
    schema,
    spend,
    team,
    traces,
)
from insights.api.redacting import once_redacted

_read = needs(Need.READ)
_triage = needs(Need.READ, write=Need.TRIAGE)


def _export(view: View) -> View:
    return _read(once_redacted(view))


_v1 = [
    path("imports/", needs(Need.READ, write=Need.SEND)(imports.Imports.as_view())),
    path("imports/<int:id>/", needs(Need.READ | Need.SEND)(imports.OneImport.as_view())),
    path("imports/<int:id>/files/", _read(imports.ImportFiles.as_view())),
    path("insights/", _triage(insights.Insights.as_view())),
    path("insights/<str:id>/", _triage(insights.OneInsight.as_view())),
    path("insights/<str:id>/fix/", _export(fixes.OneFix.as_view())),
    path("insights/<str:id>/fix/download/", _export(fixes.FixDownload.as_view()), name="api-fix-download"),
    path("insights/<str:id>/proof/", _read(fixes.OneProof.as_view())),
    path("known-fix/", _export(known_fixes.KnownFixOfError.as_view())),
    path("runs/", _read(runs.Runs.as_view())),
    path("runs/<int:id>/", needs(Need.READ, write=Need.ACCOUNT)(deletion.DeletableRun.as_view())),
    path("runs/<int:id>/steps/", _read(runs.RunSteps.as_view())),
    path("patterns/", _read(patterns.Patterns.as_view())),
    path("patterns/export/", _export(patterns.PatternExport.as_view())),
    path("report/", _export(report.Report.as_view())),
    path("report/team/", _export(team.Team.as_view())),
    path("spend/", _export(spend.SpendByKey.as_view())),
    path("what-if/", _read(savings.Replay.as_view())),
    path("plan/", _export(savings.Plan.as_view())),
    path("projects/<path:name>/", needs(Need.ADMIN)(deletion.OneProject.as_view())),
    path("people/<str:name>/data/", needs(Need.ACCOUNT)(deletion.PersonData.as_view())),
    path("prices/", needs(Need.READ, write=Need.ADMIN)(prices.Prices.as_view())),
    path("budgets/", _read(budgets.Budgets.as_view())),
    path("guard/knowledge/", _export(knowledge.GuardKnowledge.as_view())),
    path("guard/observe/", needs(Need.SEND)(guard.Observe.as_view())),
    path("guard/reset/", needs(Need.SEND)(guard.Reset.as_view())),
    path("schema/", _read(schema.document), name="api-schema"),
    path("docs/", _read(schema.viewer)),
]

urlpatterns = [
    path("api/v1/", include(_v1)),
    path(traces.ROUTE, needs(Need.SEND)(traces.receive)),
    path(traces.LOGS_ROUTE, needs(Need.SEND)(traces.receive), {"logs": True}),
]
