import html
import random
import re
from datetime import date

import msgspec
import pytest

from ingest.store.database import pack, unpack
from ingest.trace import Outcome
from insights import pipeline
from insights.models import Signal, StageRecord
from insights.timeline.patterns import RunPatterns
from tests.builder import RunBuilder
from tests.insights.web.samples import days_ago, error_loop, text_of, without_times
from tests.people import browser_of, person
from tests.stored import put

pytestmark = pytest.mark.django_db
_COUNT = re.compile(r'href="(/patterns/runs/[^"]+)"\s*>\s*(\d+)')


def counts_on(response):
    return [(html.unescape(address), int(count)) for address, count in _COUNT.findall(response.text)]


def varied(chance, **fields):
    """A run of two sittings, ten days apart."""
    builder = RunBuilder(at=days_ago(chance.randrange(12, 16)), **fields).prompt("go")
    for _ in range(2):
        for _ in range(5):
            builder.bash(chance.choice(["make", "make", "make", "ls"]), "said", chance.randrange(2))
        builder.tool("Ask", {}, "no", Outcome.DECLINED).wait(10 * 86400)
    return builder


@pytest.mark.parametrize("query", ["period=all&project=shop", "period=7"])
def test_every_count_leads_to_a_list_of_that_length(client, query):
    chance = random.Random(3)
    places = [{}, {"agent": "other"}, {"cwd": "/home/dev/attic"}]
    put(*(varied(chance, **fields) for fields in places), without_times(varied(chance)))
    page = client.get(f"/patterns/?{query}")
    of_runs = {(to, each.runs) for each, to, _ in page.context["sequences"]}
    assert len(counts_on(page)) > 8
    for address, count in set(counts_on(page)):
        listed = client.get(address).context["listed"]
        assert [each.times for each in listed] == [len(each.shown) for each in listed]
        assert count == (len(listed) if (address, count) in of_runs else sum(each.times for each in listed))


def test_a_call_counts_on_its_own_day_in_the_api_and_the_export(client):
    put(error_loop(days=20).wait(18 * 86400).repeat(4, "make deploy", "done"), error_loop(agent="other"))
    lately = f"since={date.fromtimestamp(days_ago(7))}&agent=test-agent"

    def figures(query):
        [listed] = client.get(f"/api/v1/patterns/?{query}").json()["results"]
        export = client.get(f"/api/v1/patterns/export/?{query}").json()
        assert export["patterns"][0].items() <= listed.items()
        return listed["frequency"], listed["runs"], export["event_count"]

    assert [figures(query) for query in ("", "agent=other", lately)] == [(12, 2, 16), (4, 1, 6), (2, 1, 4)]
    assert figures("since=2001-01-01") == figures("")


def test_a_member_is_led_only_to_their_own_runs_and_told_of_the_rest():
    ada, bob = person("ada"), person("bob")
    put(error_loop(title="Of Ada"), person=ada.id)
    [others] = put(error_loop(tries=4, title="Of Bob"), person=bob.id)
    client = browser_of(ada)
    assert "The counts are the whole team’s" in text_of(client.get("/patterns/"))
    for query in ("", f"&run={others.id}"):
        said = text_of(client.get(f"/patterns/runs/?tool=Bash{query}"))
        assert "10 calls in 2 runs" in said
        assert "4 calls in 1 run that you may not open" in said
        assert ("Of Ada" in said, "Of Bob" in said) == (True, False)


def test_all_the_steps_of_a_long_run_can_be_reached(client):
    [run] = put(error_loop(tries=30))
    assert "Show all 30 in this run" in text_of(client.get("/patterns/runs/?tool=Bash"))
    assert client.get(f"/patterns/runs/?tool=Bash&run={run.id}").text.count("#step-") == 30
    assert "No run matches" in text_of(client.get("/patterns/runs/?sequence=%00&run=x&page=9"))


def test_a_run_whose_text_an_earlier_release_dropped_still_counts(client):
    put(error_loop())
    signal = Signal.objects.get(kind="patterns")
    signal.data = pack(msgspec.structs.replace(unpack(signal.data, RunPatterns), calls=[]))
    signal.save()
    StageRecord.objects.filter(stage="patterns").delete()
    pipeline.settle()
    assert [count for _, count in counts_on(client.get("/patterns/"))][-3:] == [4, 4, 1]
    assert "Which steps those were is not known" in text_of(client.get("/patterns/runs/?tool=Bash"))
