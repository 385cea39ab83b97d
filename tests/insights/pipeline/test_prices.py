import csv
import io

import pytest

from ingest.models import ModelCall, Run, Usage
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.cli import terminal
from insights.fixes import brief, exports, fix_for
from insights.models import Finding, Insight, StageRecord
from insights.notices import messages
from insights.pipeline.replay import REPLAY
from insights.pipeline.runner import run_due
from insights.queries.filters import Filter
from insights.queries.report import build
from insights.queries.team import team_report
from insights.reports.formats import render
from insights.text.days import monday_of
from insights.text.prices_used import PricesUsed
from tests.builder import MODEL, RunBuilder
from tests.price_lists import model, price_list
from tests.stored import put, work

pytestmark = pytest.mark.django_db

NEWER = "claude-sonnet-19-1"


def looping(model, times=8, **fields):
    builder = RunBuilder().prompt("Build it").repeat(times, "make", "error: no rule", 2)
    for call in builder.run.calls:
        call.model = model
        for name, value in fields.items():
            setattr(call, name, value)
    return builder


def by_model():
    return {each["name"]: each for each in team_report(Filter(), LOCAL)["breakdowns"]["model"]}


def places_that_say_assumed(client, capsys):
    run, insight = Run.objects.get(), Insight.objects.filter(listed=True).first()
    terminal.show_report(build(Filter(), LOCAL), PricesUsed())
    texts = {"terminal": capsys.readouterr().out} | {
        each: render(each, Filter(), LOCAL) for each in ("md", "html")
    }
    texts |= {
        "brief": brief.as_markdown(brief.brief_of(Filter(), LOCAL)),
        "alert": str(messages.alert([insight.id])),
        "digest": str(messages.digest(monday_of(run.started_at.date()))),
        "ticket": exports.as_ticket(insight, fix_for(insight), "http://localhost/", LOCAL),
    }
    run_due(REPLAY)
    pages = (
        "/?period=all",
        "/guard/?period=all",
        "/runs/?period=all",
        "/report/?period=all",
        "/imports/",
        "/settings/prices/",
    )
    texts |= {
        page: client.get(page).text for page in (*pages, f"/runs/{run.id}/", insight.get_absolute_url())
    }
    report, rows = (
        client.get("/api/v1/report/").json(),
        list(csv.DictReader(io.StringIO(render("csv", Filter(), LOCAL)))),
    )
    return {name: "assumed" in text for name, text in texts.items()} | {
        "totals": report["totals"].get("assumed_calls") == 8,
        "insights": report["insights"][0]["assumed_price"],
        "run": client.get(f"/api/v1/runs/{run.id}/").json()["assumed_calls"] == 8,
        "csv": (rows[0]["assumed_calls"], rows[1]["assumed_price"]) == ("8", "True"),
    }


def test_an_assumed_price_is_marked_everywhere_until_a_user_sets_the_real_one(client, capsys):
    [run] = put(looping(f"anthropic/{NEWER}"))
    assert (run.cost_usd > 0, run.unpriced_calls) == (True, 0)
    assert [name for name, said in places_that_say_assumed(client, capsys).items() if not said] == []
    assert f"/settings/prices/?model={NEWER}" in client.get("/imports/").text

    client.post("/settings/prices/", {"model": NEWER, "input": 1, "output": 1}, follow=True)
    work()
    assert Run.objects.get().cost_usd == pytest.approx(run.tokens / 1e6)
    assert [name for name, said in places_that_say_assumed(client, capsys).items() if said] == []


def test_a_worker_prices_history_and_its_waste_by_a_new_list(client):
    [run] = put(looping(NEWER))
    assert "those of genai-prices" in client.get("/settings/prices/").text
    data = price_list(model(NEWER, 1))
    assert (pipeline.set_price_list(data), pipeline.set_price_list(data)) == (True, False)
    work()
    totals = build(Filter(), LOCAL)["totals"]
    assert (totals["cost_usd"], totals.get("assumed_calls")) == (pytest.approx(run.tokens / 1e6), None)
    assert totals["waste_usd"] == pytest.approx(totals["waste_tokens"] / 1e6, rel=0.01)
    assert "were downloaded on" in client.get("/settings/prices/").text


def test_spellings_are_one_row_with_all_their_spend_and_waste():
    spellings = ("Claude-Sonnet-4.5", f"{MODEL}-20250929[1m]", f"us.anthropic.{MODEL}-20250929-v1:0")
    put(*map(looping, spellings), looping("claude-sonnet-4-6"))
    rows = by_model()
    assert {name: row["runs"] for name, row in rows.items()} == {MODEL: 3, "claude-sonnet-4-6": 1}
    assert rows[MODEL]["waste_tokens"] == 3 * rows["claude-sonnet-4-6"]["waste_tokens"] > 0


def test_a_store_that_was_priced_by_older_rules_ends_as_a_new_one():
    put(looping(f"{MODEL}-20250929"), looping(NEWER), looping("qwen3:8b", provider="ollama"))
    new = build(Filter(), LOCAL), by_model()
    ModelCall.objects.exclude(model__startswith=MODEL).update(cost_usd=None, assumed=False)
    for table in (Run, Usage):
        table.objects.update(model="as it was spelled", assumed_calls=0)
    StageRecord.objects.filter(stage="price").update(version="older")
    pipeline.settle()
    assert (build(Filter(), LOCAL), by_model()) == new


def test_a_wasted_call_wastes_its_search_fees_too():
    plain, searching = put(looping(MODEL), looping(MODEL, searches=2))
    assert searching.cost_usd - plain.cost_usd == pytest.approx(8 * 0.02)
    receipts = [Finding.objects.get(run=run, folded=False).receipt for run in (plain, searching)]
    assert receipts[1]["calls"][1] - receipts[0]["calls"][1] == pytest.approx(8 * 0.02)
    assert receipts[1].get("carry") == receipts[0].get("carry")


def test_a_local_model_is_free_and_its_waste_is_told_in_tokens(client, capsys):
    put(looping("qwen3:8b", times=20, provider="ollama"))
    report = build(Filter(), LOCAL)
    assert (report["totals"]["cost_usd"], report["totals"]["unpriced_calls"]) == (0, 0)
    assert report["insights"][0]["severity"] == "medium"  # by its tokens, as with no price
    terminal.show_report(report, PricesUsed())
    said = capsys.readouterr().out
    assert (said.count("$0.00"), "Spend $0.00" in said) == (1, True)
    assert "no price" not in (client.get("/?period=all").text + client.get("/imports/").text).lower()
