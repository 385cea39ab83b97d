import re
from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from insights.accounts.access import LOCAL
from insights.queries.filters import Filter
from insights.reports.formats import render
from tests.insights.web.samples import error_loop, without_times
from tests.stored import put
from tests.team_history import calm, stuck


def test_the_report_follows_the_filter_and_downloads_what_it_shows(page, accessible):
    put(stuck(day=1), stuck(day=8, command="npm test", cwd="/home/dev/blog"), calm(day=9))
    page.goto("/report/?since=2026-03-09&until=2026-03-15")
    assert page.get_by_role("heading", name="New").is_visible()
    accessible(page)

    page.get_by_label("Project", exact=True).select_option("blog")
    page.get_by_text("15 Mar 2026 · blog").first.wait_for()
    with page.expect_download() as download:
        page.get_by_role("link", name="Markdown").click()
    text = download.value.path().read_text("utf-8")
    assert "`npm test`" in text and "shop" not in text
    assert f"Spend: {page.locator('.stat-value').first.inner_text()}" in text


def test_the_last_quarter_is_chosen_and_downloaded(page):
    today = timezone.localdate()
    last_day = today.replace(month=today.month - (today.month - 1) % 3, day=1) - timedelta(days=1)
    put(error_loop("cargo publish", days=(today - last_day).days + 10), error_loop(days=0))
    page.goto("/report/")
    page.get_by_label("Period").select_option(label="Last quarter")
    expect(page.get_by_role("link", name="HTML")).to_have_attribute("href", re.compile(f"until={last_day}"))
    expect(page.get_by_role("link", name="cargo publish").first).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="HTML").click()
    assert download.value.suggested_filename.endswith(f"-{last_day}.html")
    text = download.value.path().read_text("utf-8")
    assert "cargo publish" in text and "make deploy" not in text


def test_a_period_says_that_it_leaves_out_runs_with_no_times(page):
    put(error_loop(), without_times(error_loop("cargo publish")))
    page.goto("/report/?period=7")
    note = page.get_by_text("1 run has no times, so this period leaves it out.")
    with page.expect_download() as download:
        page.get_by_role("link", name="Markdown").click()
    assert "1 run has no times" in download.value.path().read_text("utf-8")
    note.get_by_role("link", name="all time").click()
    expect(page.get_by_role("link", name="cargo publish").first).to_be_visible()
    expect(note).to_have_count(0)


def test_the_file_is_accessible_and_makes_no_request(page, accessible):
    put(stuck(), calm(day=9))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_content(render("html", Filter(), LOCAL))
    assert page.get_by_role("heading", name="By project").is_visible()
    assert requests == []
    accessible(page)
