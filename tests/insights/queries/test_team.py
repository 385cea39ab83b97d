import random
from datetime import UTC, date, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from insights.accounts.access import LOCAL, Need, Viewer
from insights.models import Event, Insight, Status
from insights.pipeline import lifecycle
from insights.queries.filters import Filter
from insights.queries.team import team_report
from tests.builder import START, RunBuilder
from tests.people import person
from tests.stored import put
from tests.team_history import DAY, calm, stuck

pytestmark = pytest.mark.django_db
SECOND_WEEK = Filter(date(2026, 3, 9), date(2026, 3, 15))


def fix(command, day):
    insight = Insight.objects.get(title__contains=command, kind="error-loop")
    lifecycle.set_status(insight, Status.FIXED, at=datetime.fromtimestamp(START + day * DAY, UTC))


@pytest.fixture
def varied():
    """Two people, projects, agents and models, a run with no times, and a fix that worked."""
    zoe, ada = person("zoe"), person("Ada")
    unpriced, undated = stuck(day=3, command="npm test", agent="other", cwd="/home/dev/blog"), stuck()
    unpriced.run.calls[0].model = "a-model-with-no-price"
    for item in [*undated.run.steps, *undated.run.calls]:
        item.at = None
    put(*(stuck(day=n / 2, branch="main") for n in range(10)), person=zoe.id)
    put(unpriced, undated, person=ada.id)
    put(*(calm(day=8 + n, branch=f"topic-{n % 2}") for n in range(12)))
    fix("make build", day=7)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.builds(
        Filter,
        since=st.none() | st.dates(date(2026, 3, 1), date(2026, 3, 12)),
        until=st.none() | st.dates(date(2026, 3, 12), date(2026, 3, 25)),
        project=st.sampled_from([None, "shop", "blog"]),
        agent=st.sampled_from([None, "test-agent"]),
    )
)
def test_every_breakdown_adds_up_to_the_totals(varied, chosen):
    report = team_report(chosen, LOCAL)
    totals = report["totals"] | {"saved_usd": report["saved_usd"]}
    totals["tokens"] = sum(totals["tokens"].values())
    assert len(report["breakdowns"]) == 6
    for by, shares in [*report["breakdowns"].items(), ("insight", report["insights"])]:
        figures = ["waste_usd", "waste_tokens"]
        if by != "insight":
            figures += ["cost_usd", "saved_usd", "tokens", "model_calls"]
        if by not in ("insight", "week", "model"):
            figures.append("runs")
        for name in figures:
            assert sum(share[name] or 0 for share in shares) == pytest.approx(totals[name] or 0), (by, name)


def test_savings_go_to_the_runs_after_the_fix(varied):
    report = team_report(Filter(), LOCAL)
    saved = {share["name"]: share["saved_usd"] for share in report["breakdowns"]["branch"]}
    assert report["saved_usd"] > 0
    assert saved["main"] == 0
    assert saved["topic-0"] == saved["topic-1"] == pytest.approx(report["saved_usd"] / 2)


def test_a_run_that_the_fix_was_not_judged_on_gets_none_of_its_saving(varied):
    put(RunBuilder(at=START + 9 * DAY, branch="too-short").prompt("hello"))
    shares = team_report(Filter(), LOCAL)["breakdowns"]["branch"]
    assert {share["name"] for share in shares if share["saved_usd"]} == {"topic-0", "topic-1"}


def test_all_time_has_the_figures_of_a_period_that_holds_every_run():
    put(
        *(stuck(day=n / 2, branch=f"branch-{n % 3}") for n in range(10)),
        *(calm(day=8 + n) for n in range(12)),
    )
    fix("make build", day=7)
    ever, within = team_report(Filter(), LOCAL), team_report(Filter(since=date(2020, 1, 1)), LOCAL)
    assert ever["saved_usd"] == within["saved_usd"] > 0
    assert (ever["totals"], ever["breakdowns"]) == (within["totals"], within["breakdowns"])


def test_queries_do_not_grow_with_the_projects_that_fixes_worked_in():
    def queries_after_a_fix_in(project):
        where = {"cwd": f"/home/dev/{project}"}
        put(*(stuck(day=n / 2, command=f"make {project}", **where) for n in range(10)))
        put(*(calm(day=8 + n, **where) for n in range(12)))
        fix(f"make {project}", day=7)
        with CaptureQueriesContext(connection) as captured:
            shares = team_report(Filter(), LOCAL)["breakdowns"]["project"]
        assert all(share["saved_usd"] for share in shares)
        return len(captured)

    assert queries_after_a_fix_in("shop") == queries_after_a_fix_in("blog")


def test_an_agent_with_a_name_too_long_for_an_index_is_still_counted():
    name = random.Random(1).randbytes(5000).hex()
    put(stuck(agent=name))
    (share,) = team_report(Filter(), LOCAL)["breakdowns"]["agent"]
    assert name.startswith(share["name"]) and share["runs"] == 1


def test_weeks_come_in_order_and_runs_with_no_date_last(varied):
    weeks = [share["name"] for share in team_report(Filter(), LOCAL)["breakdowns"]["week"]]
    assert weeks == ["2026-03-02", "2026-03-09", "2026-03-16", None]


def test_people_come_by_name_and_only_for_those_allowed(varied):
    shares = team_report(Filter(), Viewer(Need.READ, sees_people=True))["breakdowns"]["person"]
    assert [share["name"] for share in shares] == ["Ada", "zoe", None]
    assert shares[0]["cost_usd"] < shares[1]["cost_usd"]
    assert "person" not in team_report(Filter(), Viewer(Need.READ | Need.ADMIN))["breakdowns"]


def changes(chosen):
    entries = [entry for entry in team_report(chosen, LOCAL)["insights"] if entry["kind"] == "error-loop"]
    return {entry["title"].split("`")[1]: entry["change"] for entry in entries}


def test_insights_are_new_worse_or_fixed_against_the_period_before():
    put(
        *(stuck(day=day, command="make steady") for day in (1, 8)),
        *(stuck(day=day, command="make growing") for day in (1, 8, 9)),
        *(stuck(day=day, command="make shrinking") for day in (1, 2, 8)),
        stuck(day=9, command="make fresh"),
        stuck(day=9, command="make muted"),
        stuck(day=1, command="make mended"),
    )
    fix("make mended", day=8)
    lifecycle.set_status(Insight.objects.get(title__contains="make muted"), Status.MUTED)
    assert changes(SECOND_WEEK) == {
        "make steady": None,
        "make growing": "worse",
        "make shrinking": None,
        "make fresh": "new",
        "make muted": None,
        "make mended": "fixed",
    }
    assert team_report(SECOND_WEEK, LOCAL)["previous"]["since"] == date(2026, 3, 2)


def test_what_came_back_in_the_period_is_worse_however_small():
    put(stuck(day=1, times=20))
    fix("make build", day=2)
    put(stuck(day=8, times=6))
    Event.objects.filter(what="regressed").update(at=datetime(2026, 3, 10, tzinfo=UTC))
    assert changes(SECOND_WEEK) == {"make build": "worse"}


def test_all_time_has_no_period_before_it():
    put(stuck())
    assert team_report(Filter(), LOCAL)["previous"] is None
    assert changes(Filter()) == {"make build": None}


def test_queries_do_not_grow_with_runs_or_projects():
    def queries():
        with CaptureQueriesContext(connection) as captured:
            team_report(SECOND_WEEK, LOCAL)
        return len(captured)

    put(stuck(day=8))
    few = queries()
    put(*(stuck(day=8, cwd=f"/home/dev/project-{n}", branch=f"branch-{n}") for n in range(4)))
    assert queries() == few
