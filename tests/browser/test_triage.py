import re
from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from insights.models import Insight, Status
from insights.pipeline import lifecycle
from tests.insights.web.samples import error_loop, small_loop
from tests.stored import put

PHONE = {"width": 380, "height": 700}


def test_enter_changes_nothing_and_a_muted_fix_is_in_its_tab_until_that_is_undone(
    live_server, transactional_db, open_page
):
    put(error_loop(days=50), error_loop("cargo publish"))
    fixed = Insight.objects.get(listed=True, title__contains="make deploy")
    lifecycle.set_status(fixed, Status.FIXED, at=timezone.now() - timedelta(days=40))
    page = open_page(live_server.url, java_script_enabled=False)
    page.goto("/")
    page.get_by_role("checkbox", name="cargo publish").check()
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Fixed 1").click()
    page.get_by_role("checkbox", name="make deploy").check()
    page.get_by_role("button", name="Mute").click()
    expect(page.get_by_role("link", name="Muted 1")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".insight-row")).to_contain_text("make deploy")
    states = Insight.objects.filter(listed=True).values_list("status", "fixed_at")
    assert set(states) == {("open", None), ("fixed", fixed.fixed_at)}


def test_a_false_alarm_keeps_its_severity_and_undo_outlasts_a_refresh(page):
    put(error_loop())
    page.goto(Insight.objects.get(listed=True).get_absolute_url())
    page.get_by_role("button", name="False alarm").click()
    expect(page.get_by_text("A false alarm is charged nothing")).to_be_visible()
    expect(page.locator(".severity")).to_contain_text("Medium")
    page.get_by_role("button", name="Undo").click()
    page.get_by_label("Breadcrumb").get_by_role("link", name="Insights").click()
    page.get_by_role("checkbox", name="make deploy").check()
    page.get_by_role("button", name="Mute").click()
    page.wait_for_load_state()  # until htmx has loaded, a filter is a plain form
    page.get_by_label("Period").select_option("all")  # replaces the page's content, as a refresh does
    expect(page).to_have_url("/?period=all")
    page.get_by_role("button", name="Undo").click()
    expect(page).to_have_url("/?period=all")
    expect(page.get_by_role("link", name="To fix 1")).to_be_visible()


def test_the_order_stays_in_the_address(page):
    put(error_loop(days=3), error_loop("cargo publish", days=2), small_loop())
    page.goto("/")
    first = page.locator(".insight-row").first
    page.get_by_role("link", name="Newest").click()
    expect(first).to_contain_text("make lint")
    page.wait_for_load_state()  # until htmx has loaded, a filter is a plain form
    page.get_by_label("Period").select_option("all")
    expect(page).to_have_url(re.compile(r"sort=first-seen&period=all"))
    page.get_by_role("link", name="All 3").click()
    first.get_by_role("link").click()
    page.get_by_label("Breadcrumb").get_by_role("link", name="Insights").click()
    page.get_by_role("link", name="Clear").click()
    expect(page).to_have_url("/?sort=first-seen&status=all")
    page.get_by_role("link", name="Waste", exact=True).click()
    expect(first).not_to_contain_text("make lint")
    page.go_back()
    expect(first).to_contain_text("make lint")


def test_a_phone_opens_on_what_to_do_with_the_filters_folded(live_server, transactional_db, open_page):
    put(error_loop(), error_loop("cargo publish", cwd="/home/dev/attic"))
    page = open_page(live_server.url, java_script_enabled=False, viewport=PHONE)
    page.goto("/")
    title = page.locator(".row-title").first.bounding_box()
    assert title["y"] + title["height"] < PHONE["height"]
    expect(page.get_by_label("Project")).to_be_hidden()
    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Project").select_option("attic")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".in-force")).to_have_text("Last 30 days · attic")
    expect(page.get_by_label("Project")).to_be_hidden()
