import re
from datetime import timedelta

import pytest
from django.utils import timezone

from ingest.models import Run, StepPack
from ingest.trace import Tokens
from insights.models import Insight, Status
from insights.pipeline import lifecycle
from insights.text.amounts import money
from tests.builder import RunBuilder
from tests.insights.web.samples import error_loop, queries, release, text_of, without_times
from tests.people import person
from tests.stored import put

pytestmark = pytest.mark.django_db


def address(**wanted):
    return Insight.objects.get(listed=True, **wanted).get_absolute_url()


def test_evidence_quotes_the_first_and_last_steps_and_links_to_them(client):
    (run,) = put(error_loop(tries=120))
    response = client.get(address())
    links = re.findall(rf'href="/runs/{run.id}/\?step=(\d+)#step-\1">Step', response.text)
    assert links == ["1", "2", "3", "120"]
    text = text_of(response)
    assert "Step 1 Bash make deploy failed fatal: no route to the vault" in text
    assert "116 more steps Step 120 Bash make deploy failed Same result as step 1" in text
    assert 'href="/help/error-loop/"' in response.text


def test_the_newest_eight_runs_come_first_and_the_rest_on_demand(client):
    runs = put(*(error_loop(days=days) for days in range(1, 10)), without_times(error_loop()))
    pages = [client.get(f"{address()}?page={page}").context["evidence"].cases for page in (1, 2)]
    assert [[case.opened for case in cases] for cases in pages] == [runs[:8], runs[8:]]


def test_the_receipt_adds_up_to_the_waste(client):
    put(error_loop().reply("I give up."), error_loop(days=2))
    context = client.get(address()).context
    assert [line.name for line in context["receipt"]] == ["Model calls", "Carried results"]
    assert sum(line.usd for line in context["receipt"]) == pytest.approx(context["figures"].waste_usd)


def test_it_repeats_the_figure_from_the_list_beside_that_of_all_time(client):
    put(error_loop(days=1), error_loop(days=50))
    listed = client.get("/").context["rows"][0].figures.waste_usd
    assert f"Waste, last 30 days {money(listed)} {money(listed * 2)} in all" in text_of(client.get(address()))


def test_the_trend_marks_the_day_of_the_fix(client):
    put(error_loop(days=20))
    lifecycle.set_status(
        Insight.objects.get(listed=True), Status.FIXED, at=timezone.now() - timedelta(days=2)
    )
    trend = client.get(address()).context["trend"]
    assert trend.marks == [(trend.columns[-1].middle, "Fixed")]
    assert [bool(column.bars) for column in trend.columns] == [True] + [False] * 18


def test_a_routine_is_drawn_as_its_steps_and_linked_with_its_ask(client):
    put(*map(release, range(3)))
    routine, ask = address(kind="routine"), address(kind="repeated-ask")
    page = client.get(routine).text
    assert re.findall("<li><code>(.*?)</code>", page)[-4:] == [
        "npm version",
        "npm run build",
        "git tag",
        "git push",
    ]
    assert f'href="{ask}"' in page
    assert f'href="{routine}"' in client.get(ask).text


def test_a_colleague_sees_the_finding_but_nothing_else_of_the_run(client):
    ada = person("ada")
    (run,) = put(error_loop(title="Plans for the merger"), person=ada.id)
    for user, shown in ((ada, True), (person("bo"), False)):
        client.force_login(user)
        page = client.get(address()).text
        assert "tries failed" in page
        assert [each in page for each in ("merger", "Same result as step", f"/runs/{run.id}/")] == [shown] * 3


def test_a_lost_cache_is_shown_by_the_usage_of_the_calls_around_it(client):
    run = (
        RunBuilder()
        .prompt("Go")
        .reply("One.", tokens=Tokens(cache_read=79_000, cache_write_5m=1000))
        .wait(1200)
    )
    put(run.prompt("Next").reply("Two.", tokens=Tokens(cache_read=10_000, cache_write_5m=71_000)))
    text = text_of(client.get(Insight.objects.get(kind="cache-rebuild").get_absolute_url()))
    assert "The call before: 80.0k tokens in, 79.0k from the cache" in text
    assert "This model call: 81.0k tokens in, 10.0k from the cache" in text


def test_a_run_whose_text_has_expired_is_still_evidence(client):
    put(error_loop())
    StepPack.objects.all().delete()
    Run.objects.update(expired=True)
    assert "its text has expired" in text_of(client.get(address()))


def test_an_old_address_leads_to_the_successor(client):
    put(error_loop())
    heir = Insight.objects.get(listed=True)
    Insight.objects.create(id="0ld", project=heir.project, kind=heir.kind, successor=heir, stale=False)
    assert client.get("/insights/0ld/")["Location"] == heir.get_absolute_url()


@pytest.mark.parametrize("insight_id", ["abc", "%00", "é"])
def test_an_unknown_insight_is_not_found(client, insight_id):
    response = client.get(f"/insights/{insight_id}/")
    assert response.status_code == 404
    assert "Go to Insights" in response.text


def test_queries_do_not_grow_with_runs(client):
    put(error_loop())
    few = queries(client, address())
    put(*(error_loop(days=days) for days in range(2, 12)))
    assert queries(client, address()) == few
