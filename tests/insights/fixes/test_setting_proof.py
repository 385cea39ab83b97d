from datetime import UTC, datetime

import pytest

from ingest.models import Run
from insights.fixes.proof import proof_of
from insights.models import Insight, Status
from insights.pipeline import lifecycle
from insights.pipeline.verdict import Verdict
from insights.queries.filters import Filter
from tests.builder import START, RunBuilder
from tests.insights.fixes.test_proof import savings
from tests.stored import put

pytestmark = pytest.mark.django_db
DAY = 86_400


def working(day, compact_at=None):
    """A run that takes in 12,000 tokens a call."""
    run = RunBuilder(at=START + day * DAY, agent="codex").prompt("go")
    for number in range(36 + day % 3):
        if compact_at and run.cached + run.fresh > compact_at:
            run.compact()
        run.edit(f"day{day}/part{number}.py")
        run.fresh += 12_000
    return run


def mark(insight, day):
    lifecycle.set_status(insight, Status.FIXED, at=datetime.fromtimestamp(START + day * DAY, UTC))


@pytest.fixture
def insight():
    put(*map(working, range(8)))
    return Insight.objects.get(kind="long-context")


def threshold(insight):
    return insight.chosen_levers()[0].changes.compact_at


def test_a_setting_that_is_marked_late_is_proved_by_what_was_promised(insight, client):
    levers, size, promised = insight.levers, threshold(insight), insight.offered[0]["low"]
    put(*(working(day, size) for day in range(10, 18)))
    mark(insight, 20)
    proof = proof_of(insight)
    assert (insight.status, insight.levers, proof.verdict) == (Status.FIXED, levers, Verdict.WORKED)
    assert (proof.setting.predicted_low, proof.setting.runs_after) == (promised, 8)
    costs = Run.objects.order_by("started_at").values_list("cost_usd", flat=True)
    # It is less than the bills differ by, as they lack the calls that wrote the summaries.
    assert 0.7 < proof.saved_usd / (sum(costs[:8]) - sum(costs[8:])) < 1
    assert savings(Filter()) == pytest.approx(proof.saved_usd) != 0
    assert savings(Filter(agent="another")) == 0
    assert "Measured saving" in client.get(insight.get_absolute_url()).text

    put(working(21))  # one person has yet to pull it
    insight.refresh_from_db()
    assert insight.status == Status.FIXED


def test_it_comes_back_when_runs_show_that_it_is_not_in_force(insight, client):
    mark(insight, 9)
    assert proof_of(insight).runs_needed == 8
    put(working(10), working(11))
    insight.refresh_from_db()
    proof = client.get(f"/api/v1/insights/{insight.id}/proof/").json()["proof"]
    assert (insight.status, proof["verdict"], proof["saved_usd"]) == (Status.REGRESSED, "not-in-force", 0)
    assert "2 of the latest 2 runs" in proof["explanation"]


def test_it_stays_listed_when_its_detector_no_longer_finds_it(insight, monkeypatch):
    mark(insight, 9)
    monkeypatch.setattr("insights.detectors.long_context.finding._best_size", lambda *_: None)
    put(working(10, threshold(insight)))
    insight.refresh_from_db()
    assert (insight.listed, proof_of(insight).setting.checks[0].kept) == (True, 1)
