import pytest

from ingest.models import Project
from ingest.store import writing
from ingest.store.database import pack
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.models import Insight, PatternTotals, Signal
from insights.pipeline.removal import remove
from insights.queries.filters import Filter
from insights.queries.patterns import export
from tests.builder import RunBuilder
from tests.insights.pipeline.samples import stumbling
from tests.stored import put

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    "damage",
    [b"", b"not compressed", pack([1, 2]), pack("text")[:-2]],
    ids=["empty", "bytes", "shape", "cut"],
)
def test_damaged_signals_break_no_page_before_their_run_is_set_aside(client, caplog, damage):
    bad, *_ = put(*map(stumbling, "abc"))
    calls = client.get("/api/v1/patterns/export/").json()["event_count"]
    Signal.objects.filter(run=bad).update(data=damage)
    PatternTotals.objects.update(data=damage)

    insight = Insight.objects.get(kind="recurring-error").id
    shared = ("runs/", f"runs/{bad.id}/", f"insights/{insight}/", "patterns/", "report/", "imports/")
    for page in (
        *(f"{root}{path}" for root in ("/", "/api/v1/") for path in shared),
        *("/", "/guard/", "/healthz", "/api/v1/report/team/", f"/api/v1/patterns/export/?run={bad.id}"),
    ):
        assert client.get(page).status_code == 200, page
    assert client.get("/api/v1/patterns/export/").json()["event_count"] == calls * 2 / 3 > 0
    assert client.get(f"/api/v1/runs/{bad.id}/").json()["features"] is None
    assert f"The stored patterns of run {bad.id} are damaged" in caplog.text


def once_through(project):
    return RunBuilder(cwd=f"/home/dev/{project}").prompt("go").read("a.py").edit("a.py").bash("make")


def test_the_export_joins_projects_without_reading_their_runs():
    put(once_through("shop"), once_through("blog"))
    Signal.objects.all().delete()
    assert [each["runs"] for each in export(Filter(), LOCAL)["patterns"]] == [2]
    assert export(Filter(project="shop"), LOCAL)["patterns"] == []


def test_the_export_does_not_wait_for_a_project_to_be_summed_again(monkeypatch):
    first, *_ = put(*map(once_through, ("shop", "blog", "docs")))
    monkeypatch.setattr("insights.pipeline.merging.refresh", lambda _: None)
    pipeline.merge_projects(Project.objects.get(name="blog"), Project.objects.get(name="docs"))
    assert [export(Filter(project=name), LOCAL)["event_count"] for name in (None, "docs")] == [9, 6]
    with writing():
        remove([first.id])
    assert export(Filter(), LOCAL)["event_count"] == 6
