from playwright.sync_api import expect


def test_the_viewer_lists_the_routes_and_calls_one_under_the_content_security_policy(page):
    assert "script-src 'self'" in page.goto("/api/v1/docs/").headers["content-security-policy"]
    route = page.locator("#operations-runs-runs_list")
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Try it out").click()
    route.get_by_role("button", name="Execute").click()
    expect(route.locator(".live-responses-table")).to_contain_text('"results": []')
