import pytest

from ingest.store.database import pack
from insights.models import Insight, Signal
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
