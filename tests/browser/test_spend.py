from playwright.sync_api import expect

from tests.builder import START
from tests.spend_samples import working
from tests.stored import put


def test_the_graph_zooms_by_keyboard_to_a_step_and_back_works(page, accessible):
    put(working(), working(at=START + 7 * 86400, searches=3, title="The dear one", cwd="/home/dev/blog"))
    page.goto("/spend/")
    accessible(page)
    graph = page.get_by_role("group", name="Flame graph")
    for name in ("Tool results", "rg"):
        graph.get_by_role("link", name=name).first.press("Enter")
        expect(page.locator("#whole")).to_contain_text(name)
    graph.get_by_role("link", name="The dear one").press("Enter")
    expect(page.locator("#whole")).to_have_text("rg in this run")
    accessible(page)
    page.set_viewport_size({"width": 380, "height": 800})
    graph.get_by_role("link", name="Step 2").click()
    expect(page.locator("#step-2")).to_be_in_viewport()
    page.go_back()
    page.go_back()
    page.get_by_label("Project", exact=True).select_option("shop")
    expect(page.locator("#figures")).not_to_contain_text("The dear one")
    expect(page.locator("#whole")).to_have_text("rg under Bash only")
    page.get_by_text("Split by: Source").click()
    page.get_by_role("link", name="Day", exact=True).click()
    expect(page.locator("#figures")).to_contain_text("2 Mar 2026")
    accessible(page)
