from playwright.sync_api import expect

from tests.builder import MODEL
from tests.insights.web.samples import error_loop
from tests.stored import put, work


def test_figures_stop_saying_list_prices_once_a_price_is_set(page):
    put(error_loop())
    page.goto("/")
    expect(page.locator("main")).to_contain_text("Dollars are list prices")
    page.goto("/settings/prices/")
    for name, value in {"model": MODEL, "input": "9", "output": "40"}.items():
        page.locator(f"#price [name={name}]").fill(value)
    with page.expect_navigation():
        page.get_by_role("button", name="Save the price").click()
    work()
    for address in ("/", "/spend/"):
        page.goto(address)
        expect(page.locator("main")).to_contain_text("Dollars are your own prices.")
        expect(page.locator("main")).not_to_contain_text("list price")
