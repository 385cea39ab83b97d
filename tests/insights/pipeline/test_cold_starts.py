import pytest

from ingest.trace import Tokens
from insights.accounts.access import LOCAL
from insights.pipeline.tuning import set_price
from insights.queries import guard
from insights.queries.filters import Filter
from tests.builder import RunBuilder
from tests.stored import put

pytestmark = pytest.mark.django_db


def resumed(name, *sizes, model="claude-opus-4-6"):
    run = RunBuilder(name, agent="claude-code").prompt("Begin")
    run.reply("Yes", tokens=Tokens(cache_write_1h=20_000))
    for size in sizes:
        run.reply("Done", tokens=Tokens(cache_write_1h=size)).wait(7_200).prompt("Go on").prompt("Please")
    for call in run.run.calls:
        call.model = model
    return run


def test_warnings_are_summed_above_any_amount_and_are_no_trips(client):
    put(resumed("long", 45_000, 100_000))
    put(resumed("long", 45_000, 100_000, 150_000), resumed("short"))
    assert guard.cold_starts(Filter(), LOCAL) == {
        "above_usd": 0.5,
        "warnings": 2,
        "runs": 1,
        "resume_usd": 2.5,
        "afresh_usd": 0.4,
        "unpriced": 0,
    }
    assert guard.cold_starts(Filter(), LOCAL, 0.25)["warnings"] == 3
    assert guard.summary(Filter(), LOCAL)["tripped_runs"] == 0
    assert "2 cold starts" in client.get("/guard/").text


def test_a_new_price_reaches_the_warnings():
    put(resumed("long", 100_000, model="own"))
    assert guard.cold_starts(Filter(), LOCAL)["unpriced"] == 1
    set_price("own", {"input": 1, "cache_read": 1, "cache_write_5m": 1, "cache_write_1h": 30, "output": 1})
    put()
    assert guard.cold_starts(Filter(), LOCAL)["resume_usd"] == 3
