"""The pages that lie off the way from an upload to a fix."""

from playwright.sync_api import expect

from tests.insights.web.samples import error_loop
from tests.people import person
from tests.stored import put


def test_each_page_of_an_empty_store_leads_to_imports(page, accessible):
    for name in ("spend", "runs", "patterns", "report", "guard", "settings"):
        page.goto(f"/{name}/")
        expect(page.get_by_role("link", name="Import logs")).to_have_attribute("href", "/imports/")
        accessible(page)


def test_a_trip_of_the_guard_leads_to_its_step(page, accessible):
    [run] = put(error_loop())
    page.goto("/guard/")
    accessible(page)
    page.get_by_role("link", name="make deploy").click()
    expect(page.locator(".step.is-current")).to_be_in_viewport()
    for address in (f"/runs/{run.id}/delete/", f"/settings/projects/{run.project_id}/delete/"):
        page.goto(address)
        accessible(page)


def test_a_wrong_address_leads_home(page, accessible):
    assert page.goto("/nowhere/").status == 404
    assert ["404" in problem for problem in page.problems] == [True]
    page.problems.clear()
    accessible(page)
    page.get_by_role("link", name="Go to Insights").click()
    expect(page).to_have_url("/")


def test_an_admin_signs_in_makes_a_token_and_invites_someone(page, accessible, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    person("admin", admin=True, password="a long walk home")
    page.goto("/account/")
    accessible(page)
    page.get_by_label("name").fill("admin")
    page.get_by_label("Password").fill("a long walk home")
    page.get_by_role("button", name="Sign in").click()
    page.locator("[name=label]").fill("laptop")
    page.get_by_role("button", name="Make token").dblclick(delay=20)
    expect(page.get_by_role("heading", name="Your new token")).to_be_visible()
    accessible(page)
    page.goto("/account/password/")
    accessible(page)
    page.go_back()
    page.reload()
    expect(page.get_by_role("button", name="Revoke")).to_have_count(1)
    expect(page.locator("#secret")).to_have_count(0)
    page.goto("/people/")
    page.get_by_role("button", name="Make a link").click()
    link = page.locator(".code pre").inner_text()
    accessible(page)
    page.context.clear_cookies()
    page.goto(link)
    expect(page.locator("[type=password]").first).to_be_visible()
    accessible(page)
