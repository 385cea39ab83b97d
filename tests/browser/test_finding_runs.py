import re

from playwright.sync_api import expect

from tests.builder import RunBuilder
from tests.insights.web.samples import days_ago, error_loop
from tests.people import browser_of, person
from tests.stored import put


def test_a_failing_sequence_leads_to_its_runs_and_steps_in_the_period(page, accessible):
    put(error_loop(title="Yesterday"), error_loop(days=20, tries=4, title="Weeks ago"))
    page.goto("/patterns/")
    counts = page.locator(".sequences td.num a")
    expect(counts).to_have_text(["6", "6", "2"])
    page.get_by_label("Period").select_option("7")
    expect(counts).to_have_text(["4", "4", "1"])
    counts.nth(1).click()
    expect(page.locator(".row-title")).to_have_text(["Yesterday"])
    expect(page.locator(".occurrences li")).to_have_count(4)
    accessible(page)
    page.get_by_role("link", name="6 failed").click()
    expect(page.locator("#step-6.is-current .result")).to_contain_text("no route to the vault")


def test_runs_show_their_person_and_a_readable_title_and_are_filtered_by_person(page, live_server):
    link = "https://example.com/shop/pull/12/files?diff=split"
    ada, bob = person("ada", sees_people=True), person("bob")
    put(RunBuilder(at=days_ago(1)).prompt("Count the stock"), person=ada.id)
    put(RunBuilder(at=days_ago(2)).prompt(f"Review **[the cart's fix]({link})**"), person=bob.id)
    cookies = browser_of(ada).cookies.values()
    page.context.add_cookies([{"name": c.key, "value": c.value, "url": live_server.url} for c in cookies])
    page.goto("/runs/")
    expect(page.locator(".whose bdi")).to_have_text(["ada", "bob"])
    page.get_by_label("Person").select_option("bob")
    expect(page).to_have_url(re.compile("person=bob"))
    expect(page.locator(".row-title")).to_have_text(["Review the cart's fix"])
    page.locator(".row-title").click()
    expect(page.locator("h1")).to_have_text("Review the cart's fix")
    expect(page).to_have_title("Review the cart's fix · Wheelspin")
    expect(page.locator(".whose bdi")).to_have_text("bob")
