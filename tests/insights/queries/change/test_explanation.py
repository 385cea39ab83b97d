import csv
import io
from dataclasses import replace
from datetime import date

import pytest

from ingest.trace import Tokens
from insights.accounts.access import LOCAL
from insights.cli import terminal
from insights.models import CallSpend
from insights.notices import channels, messages
from insights.queries.change.explanation import explain
from insights.queries.filters import Filter
from insights.queries.report import build
from insights.reports.causes import worded_change
from insights.reports.change import change_card
from insights.reports.formats import render
from insights.text.prices_used import PricesUsed
from tests.builder import RunBuilder
from tests.spending import march
from tests.stored import by_hand, put

pytestmark = pytest.mark.django_db
WEEK = Filter(date(2026, 3, 9), date(2026, 3, 15))
SAID = "Spend rose $1.16, mostly from larger contexts in shop (+$0.90: 191k tokens a call, up from 41.0k)."


def run(day, context, project="shop", calls=20):
    built = RunBuilder(cwd=f"/home/dev/{project}", at=march(day).timestamp()).prompt("Go on.")
    for number in range(calls):
        built.reply(f"Part {number}.", tokens=Tokens(cache_read=context, cache_write_5m=1000, output=100))
    return built


@pytest.fixture
def weeks():
    """In shop, each of 20 calls reads 150,000 more tokens at $0.30 a million. And blog is new."""
    unpriced = run(11, 150_000)
    for call in unpriced.run.calls:
        call.model = "home-made"
    return put(run(2, 40_000), run(10, 190_000), run(11, 25_000, "blog"), unpriced)


def parts(change):
    return {part["cause"]: part["usd"] for part in change["parts"] if part["usd"]}


def test_every_report_gives_the_same_cause(weeks, client, capsys):
    query = {"since": WEEK.since, "until": WEEK.until}
    report = client.get("/api/v1/report/team/", query).json()
    change = report["spend_change"]
    assert parts(change) == pytest.approx({"context": 0.9, "runs": 0.255})
    assert change["usd"] == pytest.approx(
        report["totals"]["cost_usd"] - report["previous"]["totals"]["cost_usd"]
    )
    assert change["notes"] == ["It leaves out 20 model calls with no price."]

    terminal.show_report(build(WEEK, LOCAL), PricesUsed(), change)
    texts = [client.get("/report/", query).text, channels.as_text(messages.digest(WEEK.since))]
    texts += [capsys.readouterr().out, *(render(format, WEEK, LOCAL) for format in ("md", "html", "csv"))]
    for text in texts:
        assert SAID in " ".join(text.replace("\\$", "$").split())
    rows = list(csv.DictReader(io.StringIO(texts[-1])))
    causes = [float(row["change_usd"]) for row in rows if row["section"] == "cause"]
    assert len(causes) == 5 and sum(causes) == pytest.approx(float(rows[0]["change_usd"]))


def test_one_projects_part_of_a_cause_is_named_as_a_part(weeks):
    put(run(12, 5000, "wiki"))
    details = {part["cause"]: part["detail"] for part in explain(WEEK, LOCAL)["parts"]}
    assert details["runs"].startswith("The part in blog is +$0.2")
    assert details["context"].startswith("In shop: ")


def test_a_period_with_no_spend_is_all_runs_and_two_are_nothing(weeks):
    first, after = (
        explain(WEEK.previous(), LOCAL),
        explain(Filter(date(2026, 3, 16), date(2026, 3, 22)), LOCAL),
    )
    assert (parts(first), parts(after)) == ({"runs": first["cost_usd"]}, {"runs": -after["previous_usd"]})
    assert [cause.name for cause in worded_change(first).causes] == ["More runs"]
    assert "The earliest run is from 2 Mar 2026" in first["notes"][0]
    assert after["summary"].startswith("Spend fell $1.50, mostly from fewer runs in shop (−$1.2")
    for nothing in (WEEK.previous().previous(), Filter(), replace(WEEK, project="none"), Filter(date.min)):
        assert explain(nothing, LOCAL) is None


def test_runs_with_no_profile_are_a_part_of_their_own_and_no_cause_is_guessed(weeks):
    with by_hand():
        CallSpend.objects.filter(run=weeks[0]).delete()
    change = explain(WEEK, LOCAL)
    assert sum(parts(change).values()) == pytest.approx(1.155)
    assert parts(change)["pending"] == pytest.approx(-0.345)
    assert change["summary"] == "Spend rose $1.16. The cause will show once all runs are analysed."


def test_all_time_explains_the_dearest_week_and_lists_the_others(weeks, client):
    put(run(17, 1000), run(9, 1000, calls=0))
    card = change_card(Filter(), LOCAL)
    assert (card.period, card.change.summary) == ("9 Mar 2026 to 15 Mar 2026", SAID)
    assert [(week.monday.day, week.dearest) for week in card.weeks] == [(16, False), (9, True), (2, False)]
    page = client.get("/spend/?period=all").text
    assert SAID in page and 'href="?since=2026-03-02&amp;until=2026-03-08#change"' in page
    assert "Set a budget" in page
    assert change_card(WEEK, LOCAL).weeks == []
    assert change_card(Filter(project="none"), LOCAL) is None


def opened(day, calls, prefix=30_000):
    built = RunBuilder(at=march(day).timestamp()).reply(
        "First.", tokens=Tokens(cache_write_5m=prefix, output=100)
    )
    for number in range(calls - 1):
        built.reply(f"Part {number}.", tokens=Tokens(cache_read=prefix, output=100))
    return built


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([(9,)], {"calls": 6 * (30_000 * 0.3 + 100 * 15) / 1e6}),
        ([(3,), (3,)], {"runs": (30_000 * (3.75 + 2 * 0.3) + 300 * 15) / 1e6}),
        ([(3, 40_000)], {"context": 10_000 * (3.75 + 2 * 0.3) / 1e6}),
    ],
)
def test_the_write_that_opens_a_run_is_not_spread_over_its_calls(later, expected):
    put(opened(3, 3), *(opened(10, *each) for each in later))
    assert parts(explain(WEEK, LOCAL)) == pytest.approx(expected)
