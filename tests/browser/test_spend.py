from playwright.sync_api import expect

from tests.builder import START
from tests.plan_samples import long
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
    page.set_viewport_size({"width": 1280, "height": 800})
    page.wait_for_load_state()  # until htmx has loaded, a filter is a plain form
    page.get_by_label("Project", exact=True).select_option("shop")
    expect(page.locator("#figures")).not_to_contain_text("The dear one")
    expect(page.locator("#whole")).to_have_text("rg under Bash only")
    page.set_viewport_size({"width": 380, "height": 800})
    page.get_by_text("Split by: Source").click()
    page.get_by_role("link", name="Day", exact=True).click()
    expect(page.locator("#figures")).to_contain_text("2 Mar 2026")
    accessible(page)


def test_the_plan_leads_to_its_insight_and_the_form_replays_in_place(page, accessible):
    put(long())
    page.goto("/")
    accessible(page)
    page.get_by_role("link", name="Compact at").click()
    expect(page.get_by_text("Acting would save")).to_be_visible()
    page.goto("/spend/?project=shop")
    page.get_by_label("Compact at").fill("150k")
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_role("img", name="Saving by the size")).to_be_visible()
    expect(page.locator("#what-if")).to_be_in_viewport()
    assert "project=shop&compact_at=150k" in page.url
    accessible(page)
