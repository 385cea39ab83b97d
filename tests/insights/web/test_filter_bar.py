from datetime import date

import pytest
from django.test import RequestFactory
from django.utils import timezone

from ingest.models import Project
from insights.accounts.access import LOCAL
from insights.queries.filters import Filter
from insights.web import filter_bar
from tests.insights.web.samples import error_loop, text_of
from tests.stored import put

pytestmark = pytest.mark.django_db


def chosen(query):
    request = RequestFactory().get(f"/?{query}")
    request.viewer = LOCAL
    return filter_bar.chosen(request, ("project", "agent", "kind", "status"))


@pytest.mark.parametrize(
    ("today", "query", "since", "until"),
    [
        ("2026-03-31", "", "2026-03-02", "2026-03-31"),
        ("2026-03-31", "period=7&since=2020-01-01", "2026-03-25", "2026-03-31"),
        ("2026-03-31", "period=last-month", "2026-02-01", "2026-02-28"),
        ("2026-01-01", "period=last-month", "2025-12-01", "2025-12-31"),
        ("2026-03-31", "period=last-quarter", "2025-10-01", "2025-12-31"),
        ("2026-07-01", "period=last-quarter", "2026-04-01", "2026-06-30"),
        ("2026-07-01", "period=&since=2026-01-05&until=2026-01-05", "2026-01-05", "2026-01-05"),
    ],
)
def test_a_period_includes_both_its_days(monkeypatch, today, query, since, until):
    monkeypatch.setattr(timezone, "localdate", lambda: date.fromisoformat(today))
    assert chosen(query)[0] == Filter(date.fromisoformat(since), date.fromisoformat(until))


def test_names_match_in_any_case_and_a_merged_project_leads_to_its_new_one():
    (run,) = put(error_loop())
    Project.objects.create(name="old-shop", merged_into=run.project)
    wanted, bar = chosen(
        "period=all&project=Old-Shop&agent=TEST-agent&kind=echo&status=muted&sort=cost&page=2"
    )
    assert wanted == Filter(project="shop", agent="test-agent", kinds=("echo",), statuses=("muted",))
    assert (bar.errors, bar.hidden) == ([], [("sort", "cost")])


def test_a_deleted_project_is_no_filter():
    Project.objects.create(name="attic", blocked=True)
    wanted, bar = chosen("project=attic")
    assert (wanted.project, bar.errors) == (None, ["There is no project “attic”."])


def test_the_default_widens_for_a_project_that_has_only_old_runs():
    put(error_loop(), error_loop(days=100, cwd="/home/dev/attic"))
    assert [chosen(f"project={name}")[1].widened for name in ("shop", "attic")] == [False, True]


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("since=yesterday", "“yesterday” is not a date"),
        ("until=9999-12-31", "“9999-12-31” is not a date"),
        ("since=2026-02-30", "is not a date"),
        ("since=2026-02-02&until=2026-02-01", "ends before it begins"),
        ("period=-1", "no period “-1”"),
        ("project=%00", "no project"),
        (f"project={'x' * 60_000}", "no project"),
        ("agent=%ED%A0%80", "no agent"),
        ("kind=<b>", "no kind “<b>”"),
        ("severity=dire", "no severity “dire”"),
        ("status=done", "no status “done”"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_filter_is_named_and_the_rest_of_the_page_is_shown(client, query, said):
    put(error_loop())
    text = text_of(client.get(f"/?{query}"))
    assert said in text
    assert "make deploy" in text
