import re
import time

import pytest

from insights.accounts.access import LOCAL
from insights.fixes.brief import as_markdown, brief_of
from insights.models import Insight, Status
from insights.pipeline import lifecycle, settle_soon
from insights.queries.filters import Filter
from insights.text.amounts import money_range
from tests.builder import START
from tests.insights.web.samples import text_of
from tests.plan_samples import DAY, costly_loop, long, pausing, short
from tests.stored import put, work

pytestmark = pytest.mark.django_db


def test_the_plan_heads_the_inbox_and_nothing_is_replayed_for_it(client, monkeypatch):
    put(long(repository="team/a b'c"))
    monkeypatch.delattr("insights.replay.history.savings_under")
    text = text_of(client.get("/"))
    assert (
        text.index(money_range(*Insight.objects.get().saving))
        < text.index("Compact at")
        < text.index("Waste")
    )
    assert """wheelspin plan --write '--project=a b'"'"'c'""" in text


def test_a_plan_whose_change_was_muted_waits_for_the_worker(client, transactional_db):
    put(long())
    lifecycle.set_status(Insight.objects.get(), Status.MUTED)
    assert "being worked out again" in text_of(client.get("/"))
    work()
    assert "The plan is empty" in text_of(client.get("/"))
    settle_soon()  # which may yet find a change
    assert "The plan is empty" not in text_of(client.get("/"))


def test_the_page_and_the_brief_go_by_saving_and_the_report_by_waste(client):
    stopped = [pausing(day, seconds=5000) for day in range(6)]
    put(
        *stopped,
        *(short(day) for day in range(10, 16)),
        long(16),
        costly_loop(16),
        costly_loop(16, "lint all", 3),
    )
    response = client.get("/")
    assert [row.insight.kind for row in response.context["rows"]] == ["long-context", "error-loop"]
    folds = {fold.tab: [row.insight.kind for row in fold.rows] for fold in response.context["folds"]}
    assert folds == {"small": ["error-loop"], "stopped": ["cache-rebuild"]}
    assert "1 problem that has stopped" in text_of(response)
    assert len(client.get("/?status=stopped").context["rows"]) == 1
    assert client.get("/api/v1/report/").json()["insights"][0]["kind"] == "cache-rebuild"

    brief = as_markdown(brief_of(Filter(), LOCAL))
    assert brief.index("## The plan") < brief.index("## Loops") < brief.index("## Other insights")
    assert re.search(r"^- Insight \w+\. Call: `lint all`\. Count: 3 times", brief, re.MULTILINE)
    assert ("cache-rebuild" in brief, "Left out: 1 smaller insight" in brief) == (False, True)


def test_the_form_replays_the_runs_in_view_and_draws_the_curve(client):
    today = (time.time() - START) // DAY - 1
    put(long(today), long(today, cwd="/home/dev/blog"))
    assert "Would have" not in text_of(client.get("/spend/"))
    response = client.get("/spend/?project=shop&compact_at=150k")
    saving = client.get("/api/v1/what-if/?project=shop&compact_at=150k").json()["saving"]
    assert f"Would have saved {money_range(*saving.values())}" in text_of(response)
    assert len(response.context["what_if"]["chart"].strokes) == 8
    assert response.context["what_if"]["kept"] == [("project", "shop")]


def test_the_form_shows_a_loss_as_one_and_names_a_mistake(client):
    put(short())
    assert "Would have cost an extra $" in text_of(client.get("/spend/?cache_ttl=1h"))
    assert "Would have saved nothing" in text_of(client.get("/spend/?compact_at=150k"))
    mistaken = client.get("/spend/?compact_at=<b>")
    assert ("Give a number of tokens" in mistaken.text, "<b>" in mistaken.text) == (True, False)
