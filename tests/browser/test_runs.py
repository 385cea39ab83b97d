import re
import zipfile

from playwright.sync_api import expect

from ingest.trace import Outcome
from tests.builder import RunBuilder
from tests.insights.web.long_runs import looping, reading
from tests.logs import claude_code_log
from tests.stored import put, work

HOSTILE = (
    "<script>alert(1)</script><img src=x onerror=alert(1)>\n\n![a](https://example.com/a.png) "
    "[b](javascript:alert(1)) \x1b[31mred\x1b[0m \u202eשלום עולם "
)


def test_an_uploaded_archive_leads_from_an_insight_to_its_step(page, accessible, tmp_path):
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        archive.writestr("shop/run.jsonl", claude_code_log(looping().run))
        archive.writestr("shop/notes.txt", "Buy milk")
    page.goto("/imports/")
    page.set_input_files("[type=file]", tmp_path / "logs.zip")
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    work()
    expect(page.get_by_text("Done", exact=True)).to_be_visible()
    accessible(page)
    page.get_by_role("link", name="1 skipped").click()
    expect(page.get_by_text("notes.txt")).to_be_visible()
    accessible(page)
    page.get_by_role("link", name="See the insights").click()
    page.get_by_role("link", name=re.compile("make deploy")).first.click()
    page.locator("a[href*='#step-']:visible").first.click()
    expect(page.locator(".step.is-current")).to_be_in_viewport()
    expect(page.locator(".step.is-current .result")).to_contain_text("port 80 is in use")
    accessible(page)


def test_a_link_lands_on_step_1000_inside_a_loop(page, open_page, live_server):
    [run] = put(reading(2_000, loop=range(950, 1_046)))
    plain = open_page(live_server.url, java_script_enabled=False)
    for tab, link in ((plain, "?step=1000#step-1000"), (page, "#step-1000")):
        tab.goto(f"/runs/{run.id}/{link}")
        expect(tab.locator("#step-1000.is-current .result")).to_be_in_viewport()
        assert tab.locator(".step").count() < 300
    plain.locator("#step-1002 summary").click()
    plain.locator("#step-1002").get_by_role("link", name="Show this step").click()
    expect(plain.locator("#step-1002 .result")).to_have_text("clean")

    expect(page.locator("#step-1000 summary")).to_be_focused()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("#step-1001 .result")).to_have_text("clean")
    page.get_by_role("link", name="Show later steps").last.scroll_into_view_if_needed()
    page.locator("#step-1200 summary").click()
    expect(page.locator("#step-1200 .result")).to_have_text("text of file 1200")
    page.keyboard.press("p")
    expect(page.locator("#step-950.is-current")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("#step-1000.is-current")).to_be_attached()


def test_a_search_leads_to_a_step_and_repeats_and_subagents_open(page, accessible):
    put(
        looping(source_id="parent").tool("Task", {"description": "Free the port"}, "Freed", child="child"),
        RunBuilder("child", parent_id="parent").edit("ports.py", "80", "8080"),
    )
    page.goto("/runs/")
    page.keyboard.press("/")
    page.keyboard.type("free the port\n")
    expect(page.locator("mark")).to_have_text("Free the port")
    accessible(page)
    page.locator(".hit").click()
    page.locator(".subagent summary").click()
    expect(page.locator(".subagent ins")).to_have_text("8080")
    accessible(page)
    page.locator(".repeat > summary").click()
    expect(page.locator(".repeat .step")).to_have_count(96)
    page.locator(".strip .column").nth(50).click()
    expect(page.locator("#step-50.is-current")).to_be_in_viewport()
    page.locator("#costliest a").first.click()
    expect(page.locator("#step-1.is-current .step-parts")).to_be_in_viewport()


def test_hostile_text_stays_text_and_keeps_the_layout(page, accessible):
    long = HOSTILE + "x" * 1_000_000
    builder = RunBuilder(title=HOSTILE, branch=HOSTILE, cwd=f"/{'w' * 300}").prompt(long).reply(long)
    builder.tool(HOSTILE + "t" * 5000, {HOSTILE: long}, long, Outcome.ERROR).edit(
        HOSTILE + "p" * 5000, HOSTILE, long
    )
    [run] = put(builder)
    page.goto("/runs/?q=alert")
    accessible(page)
    page.goto(f"/runs/{run.id}/?step=2")
    page.locator("#step-3 summary").click()
    expect(page.locator("#step-3 .diff")).to_contain_text("<script>alert(1)</script>")
    expect(page.locator("#step-1")).to_contain_text("[image: a]")
    assert page.locator("main :is(script, img, [href^=javascript])").count() == 0
    assert not {"\x1b", "\u202e"} & set(page.locator("main").text_content())
    assert len(page.content()) < 200_000
    accessible(page)


def test_settings_are_saved_from_accessible_forms(page, accessible):
    put(looping(3), reading(1, cwd="/home/dev/fork"))
    page.goto("/settings/")
    accessible(page)
    page.get_by_role("link", name="shop").click()
    page.get_by_label("Tries at one thing").fill("7")
    page.get_by_role("button", name="Save the thresholds").click()
    expect(page.get_by_text("Saved the thresholds")).to_be_visible()
    accessible(page)
    page.goto("/settings/prices/?model=house-1")
    page.get_by_label("Input").fill("0.5")
    page.get_by_label("Output").fill("2")
    page.get_by_role("button", name="Save the price").click()
    expect(page.get_by_role("cell", name="$2.0")).to_be_visible()
    accessible(page)
