import time

from playwright.sync_api import expect

from ingest.trace import Outcome
from insights.upkeep.erase import erase_run
from tests.builder import RunBuilder
from tests.insights.web.long_runs import reading
from tests.stored import put

_TOP = "element => Math.round(element.getBoundingClientRect().top)"
_SELECT = "element => getSelection().selectAllChildren(element)"
# Notes each of the page's long pauses on it, and skips all but the longest.
_HURRIED = """
const wait = setTimeout;
setTimeout = (then, ms) => {
  if (ms >= 2000) document.documentElement.dataset.pause = ms;
  return wait(then, ms >= 2000 && ms < 60000 ? 0 : ms);
};
"""
PATIENCE = 30_000  # milliseconds, for a page that asks by itself if it missed the clock's jump


def watch(page, builder, query=""):
    [run] = put(builder)
    page.clock.install()
    page.goto(f"/runs/{run.id}/{query}")
    return run


def grown(page, builder):
    put(builder)
    page.clock.fast_forward(60_000)


def test_new_steps_and_late_results_appear_and_the_reader_keeps_their_place(page):
    builder = reading(40, at=time.time() - 200).tool("Bash", {"command": "make"}, None, Outcome.UNKNOWN)
    run = watch(page, builder)
    expect(page.get_by_text("still going")).to_be_visible()
    page.locator("#step-40 summary").click()
    expect(page.locator("#step-40")).to_contain_text("did not record its result")
    page.locator("#step-30 summary").click()
    page.locator("#step-30 .result pre").evaluate(_SELECT)
    top = page.locator("#step-30").evaluate(_TOP)

    builder.run.steps[40].result, builder.run.steps[40].outcome = "no rule to make it", Outcome.ERROR
    grown(page, builder.reply("It does not build.").read("Makefile", "all: shop"))
    expect(page.locator("#step-41")).to_contain_text("It does not build.", timeout=PATIENCE)
    expect(page.locator("#step-40 .result")).to_have_text("no rule to make it")
    expect(page.locator("#overview")).to_contain_text("42 tool calls, 1 failed")
    expect(page.locator("#step-30 summary")).to_be_focused()
    assert page.evaluate("getSelection().toString()").strip() == "text of file 30"
    assert page.locator("#step-30").evaluate(_TOP) == top
    page.locator("#step-42 summary").click()
    expect(page.locator("#step-42 .result")).to_have_text("all: shop")

    erase_run(run)
    page.clock.fast_forward(60_000)
    expect(page.get_by_text("This run has been deleted")).to_be_visible(timeout=PATIENCE)
    page.problems.clear()  # the 404 that told it so


def test_a_loop_folds_around_an_opened_step_and_grows(page):
    builder = RunBuilder().prompt("Deploy the shop").repeat(3, "make deploy", "port 80 is in use", 2)
    watch(page, builder)
    page.locator("#step-2 summary").click()
    page.locator("#step-2 .result pre").evaluate(_SELECT)
    grown(page, builder.repeat(4, "make deploy", "port 80 is in use", 2))
    expect(page.locator(".rounds")).to_have_text("× 7", timeout=PATIENCE)
    expect(page.locator("#step-2 summary")).to_be_focused()
    assert page.evaluate("getSelection().toString()").strip() == "port 80 is in use"

    page.locator(".repeat > summary").click()
    grown(page, builder.repeat(2, "make deploy", "port 80 is in use", 2))
    expect(page.locator(".rounds")).to_have_text("× 9", timeout=PATIENCE)
    expect(page.locator(".repeat .step")).to_have_count(9)
    expect(page.locator("#step-2")).to_be_hidden()


def test_a_folded_loop_opens_when_it_takes_in_the_step_that_is_being_read(page):
    builder = RunBuilder().repeat(5, "make deploy", "port 80 is in use", 2).reply("Once more.")
    watch(page, builder)
    page.get_by_text("Once more.", exact=True).first.evaluate(_SELECT)
    grown(page, builder.bash("make deploy", "port 80 is in use", 2))
    expect(page.locator(".repeat #step-5")).to_be_visible(timeout=PATIENCE)
    assert page.evaluate("getSelection().toString()").strip() == "Once more."


def test_a_run_that_is_long_over_is_soon_asked_about_only_once_a_minute(page):
    [run] = put(reading(1))
    page.add_init_script(_HURRIED)
    page.goto(f"/runs/{run.id}/")
    expect(page.locator("html")).to_have_attribute("data-pause", "60000", timeout=PATIENCE)


def test_the_end_of_a_long_run_grows_below_the_steps_that_are_loaded(page):
    builder = reading(150)
    watch(page, builder, "?step=149#step-149")
    grown(page, builder.reply("All read."))
    expect(page.locator("#step-150")).to_contain_text("All read.", timeout=PATIENCE)
    expect(page.locator(".step")).to_have_count(22)
    expect(page.locator("#step-149.is-current")).to_be_in_viewport()
    page.get_by_role("link", name="Show earlier steps").click()
    expect(page.locator(".step")).to_have_count(122)
