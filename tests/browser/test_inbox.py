from playwright.sync_api import expect

from ingest.models import Import
from insights.models import Insight
from tests.builder import RunBuilder
from tests.insights.web.samples import HOSTILE, error_loop, release, small_loop
from tests.stored import put, work


def test_a_lead_finds_the_worst_problem_checks_it_and_marks_it_fixed(page, accessible):
    put(*(error_loop(days=days) for days in range(1, 11)), error_loop("cargo publish"), small_loop())
    page.goto("/")
    accessible(page)
    page.locator(".column").nth(-2).hover()
    expect(page.locator("#tip")).to_contain_text("Stuck: $")
    for key in ("j", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_contain_text("make deploy")
    accessible(page)

    expect(page.locator(".case")).to_have_count(8)
    page.get_by_role("link", name="Show older runs").click()
    expect(page.locator(".case")).to_have_count(10)
    page.get_by_role("link", name="Step 2").first.click()
    expect(page.locator("#step-2")).to_be_in_viewport()
    page.go_back()

    page.get_by_role("button", name="Mark fixed").click()
    expect(page.get_by_role("button", name="Reopen")).to_be_visible()
    accessible(page)
    page.goto("/")
    page.keyboard.type("jx")
    page.get_by_role("button", name="Mute").click()
    expect(page.get_by_role("link", name="Muted 1")).to_be_visible()
    work()
    page.reload()
    expect(page.get_by_text("Nothing costly")).to_be_visible()
    assert sorted(Insight.objects.filter(listed=True).values_list("status", flat=True)) == [
        "fixed",
        "muted",
        "open",
    ]


def test_filters_live_in_the_address_and_back_undoes_them(page):
    put(error_loop(), error_loop("cargo publish", cwd="/home/dev/attic"))
    page.goto("/")
    page.get_by_label("Project").select_option("attic")
    expect(page).to_have_url("/?project=attic")
    expect(page.locator(".insight-row")).to_have_count(1)
    expect(page.get_by_role("link", name="Runs", exact=True)).to_have_attribute(
        "href", "/runs/?project=attic"
    )
    page.go_back()
    expect(page.locator(".insight-row")).to_have_count(2)
    expect(page.get_by_label("Project")).to_have_value("")


def test_filters_and_actions_work_without_javascript(live_server, transactional_db, open_page):
    put(error_loop(), error_loop("cargo publish", days=100))
    page = open_page(live_server.url, java_script_enabled=False)
    page.goto("/")
    page.get_by_text("Dates").click()
    page.get_by_label("To", exact=True).fill("2001-01-01")
    page.get_by_role("button", name="Show these days").click()
    expect(page.get_by_text("No runs match")).to_be_visible()
    page.get_by_label("Period").select_option("all")
    page.get_by_role("button", name="Apply").click()
    page.get_by_text("1 problem that has stopped").click()
    page.get_by_role("checkbox", name="cargo publish").check()
    page.get_by_role("button", name="Mute").click()
    assert "cargo publish" in Insight.objects.get(status="muted").title


def test_the_page_fills_as_an_import_proceeds(page, accessible):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/")
    accessible(page)
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == "wheelspin import path/to/logs"
    Import.objects.create(name="logs", status="running", files_expected=2)
    put(error_loop())
    expect(page.locator(".insight-row")).to_be_visible(timeout=20_000)
    expect(page.get_by_text("0 of 2 files read")).to_be_visible()


def test_hostile_text_stays_text_and_keeps_the_layout(page, accessible):
    long = HOSTILE + "x" * 1_000_000
    command = f"make '{HOSTILE}{'y' * 500}'"
    where = {"cwd": "/home/dev/<b>" + "שלום" * 40, "agent": HOSTILE, "title": long}
    run = error_loop(command, result=f"fatal: {HOSTILE}", **where).prompt(long)
    for number in range(5):
        run.tool(HOSTILE + "z" * 500, {"page": number}, long if number == 0 else str(number))
    put(run)
    insight = Insight.objects.get(kind="error-loop").get_absolute_url()
    for address in ("/", insight, "/patterns/"):
        page.goto(address)
        expect(page.locator("main")).to_contain_text("<script>")
        expect(page.locator("main :is(script, img, b, [href^='javascript'])")).to_have_count(0)
        assert not {"\x1b", "\u202e"} & set(page.locator("main").inner_text())
        assert len(page.content()) < 100_000
        accessible(page)


def test_routines_patterns_and_help_are_accessible_in_either_theme(page, accessible):
    put(*map(release, range(3)), RunBuilder(batch=1).reply("so it goes " * 20))
    routine = Insight.objects.get(kind="routine").get_absolute_url()
    for address in (routine, "/patterns/", "/help/", "/help/routine/"):
        page.goto(address)
        accessible(page)
    page.get_by_role("button", name="light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
