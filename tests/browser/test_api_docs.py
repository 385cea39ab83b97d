import shlex

import pytest
from playwright.sync_api import expect

from tests.insights.web.samples import error_loop
from tests.people import person, sign_in
from tests.stored import put


def call(page, command):
    """Make the request that a curl command makes, with none of the browser's cookies."""
    program, *options, url = shlex.split(command)
    assert program == "curl" and set(options[::2]) <= {"-H", "-d"}
    pairs = list(zip(options[::2], options[1::2], strict=True))
    headers = dict(value.split(": ") for option, value in pairs if option == "-H")
    data = dict(pairs).get("-d")
    page.context.clear_cookies()
    answer = page.request.fetch(url, method="POST" if data else "GET", headers=headers, data=data)
    assert answer.status == 200
    return answer.json()


def test_the_viewer_calls_a_route_under_the_security_policy_in_either_theme(page, live_server, accessible):
    page.context.add_cookies([{"name": "theme", "value": "dark", "url": live_server.url}])
    assert "script-src 'self'" in page.goto("/api/v1/docs/").headers["content-security-policy"]
    route = page.locator("#operations-runs-runs_list")
    route.locator(".opblock-summary-control").click()
    expect(route.locator(".api-example").first).to_be_visible()
    # The other routes are drawn alike, and would take axe seconds.
    others = page.locator(".opblock-tag-section:not(:has(#operations-tag-runs)), .models")
    others.evaluate_all("all => all.forEach(each => each.style.display = 'none')")
    accessible(page)

    route.get_by_role("button", name="Try it out").click()
    route.get_by_role("button", name="Execute").click()
    expect(route.locator(".live-responses-table")).to_contain_text('"results": []')

    heading = page.locator("#operations-tag-runs")
    on_dark = heading.evaluate("heading => getComputedStyle(heading).color")
    page.locator("[data-theme-switch]").click()
    expect(heading).not_to_have_css("color", on_dark)


def test_the_navigation_leads_to_an_example_that_works_as_copied(page, live_server):
    put(error_loop())
    page.goto("/help/")
    page.get_by_role("navigation").get_by_role("link", name="API").click()
    command = page.locator("[data-example]").inner_text()
    assert live_server.url in command
    assert "make deploy" in call(page, command)["results"][0]["title"]


@pytest.mark.parametrize(("scope", "field"), [("read", "results"), ("send", "verdict")])
def test_a_new_token_comes_with_an_example_that_its_scope_allows(page, live_server, scope, field):
    sign_in(page, live_server, person("ann"))
    page.goto("/account/")
    expect(page.locator("[data-example]")).to_contain_text("Bearer $WHEELSPIN_TOKEN")
    expect(page.get_by_role("link", name="API docs")).to_have_attribute("href", "/api/v1/docs/")
    page.get_by_label("What it is for").fill("script")
    page.get_by_label("Scope").select_option(scope)
    page.get_by_role("button", name="Make token").click()
    expect(page.locator("#secret")).to_be_visible()
    assert field in call(page, page.locator("[data-example]").inner_text())


def test_a_reader_who_is_signed_out_is_asked_to_sign_in(page):
    person("ann")
    page.goto("/api/v1/docs/")
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
