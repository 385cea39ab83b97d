"""Figures say which prices they are at."""

import pytest
from django.utils import timezone

from insights.accounts.access import LOCAL
from insights.models import Insight
from insights.notices import messages
from insights.pipeline.tuning import set_price
from insights.queries.filters import Filter
from insights.queries.plans import whole_plan
from insights.queries.prices import prices_of_runs, prices_used
from insights.queries.what_if import what_if
from insights.replay.changes import Changes
from insights.reports.formats import render
from insights.text.days import monday_of
from tests.builder import MODEL
from tests.insights.web.samples import error_loop, text_of
from tests.plan_samples import long
from tests.stored import put, work

pytestmark = pytest.mark.django_db
OWN = {"input": 9, "cache_read": 1, "cache_write_5m": 9, "cache_write_1h": 9, "output": 40}


def run_on(model=MODEL, recorded_cost=None, **fields):
    builder = error_loop(**fields)
    for call in builder.run.calls:
        call.model, call.recorded_cost = model, recorded_cost
    return builder


def own_prices_for(*models):
    for model in models:
        set_price(model, OWN)
    work()


@pytest.mark.parametrize(
    ("calls", "own", "words"),
    [
        ([], [MODEL], "list prices"),
        ([(MODEL, None)], ["a-model-that-no-run-has"], "list prices"),
        ([(MODEL, None)], [f"anthropic/{MODEL.upper()}"], "your own prices"),
        ([(MODEL, None), ("unpriced", None)], [MODEL], "your own prices"),
        ([(MODEL, 0.5)], [], "the costs that the logs record"),
        ([(MODEL, 0.5)], [MODEL], "your own prices"),
        ([(MODEL, 0.5), (MODEL, None)], [], "list prices and the costs that the logs record"),
        ([(MODEL, None), ("ours", None)], ["ours"], "your own prices for ours, and list prices for the rest"),
        (
            [("a", None), ("b", None), ("c", None), (MODEL, 0.5)],
            ["a", "b", "c"],
            "your own prices for 3 models, and the costs that the logs record for the rest",
        ),
    ],
)
def test_only_prices_that_some_call_has_are_named(calls, own, words):
    runs = put(*(run_on(*call) for call in calls))
    own_prices_for(*own)
    assert prices_used(Filter(), LOCAL).words == prices_of_runs(runs, LOCAL).words == words


def test_a_project_and_a_run_name_their_own_models_prices(client):
    listed, _ = put(run_on(), run_on("ours", cwd="/home/dev/attic"))
    own_prices_for("ours")
    assert prices_used(Filter(project="attic"), LOCAL).words == "your own prices"
    assert prices_used(Filter(project="shop"), LOCAL).words == "list prices"
    assert "your own" not in text_of(client.get(f"/runs/{listed.id}/"))


def test_no_page_download_or_message_calls_an_own_price_a_list_price(client):
    run, _ = put(run_on(), long(cwd="/home/dev/attic"))
    own_prices_for(MODEL)
    pages = ["/", "/spend/", "/runs/", "/report/", "/guard/", f"/runs/{run.id}/"]
    pages.append(Insight.objects.get(kind="error-loop").get_absolute_url())
    texts = {page: text_of(client.get(page)) for page in pages}
    texts |= {each: render(each, Filter(), LOCAL) for each in ("md", "html")}
    texts["digest"] = str(messages.digest(monday_of(timezone.localdate(run.started_at))))
    texts["what-if"] = str(what_if([Changes(trim_prefix=1000)], Filter(), LOCAL))
    texts["plan"] = str(whole_plan(None, LOCAL))
    assert [name for name, text in texts.items() if "list price" in text or "own prices" not in text] == []
