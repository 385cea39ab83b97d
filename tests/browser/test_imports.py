from playwright.sync_api import expect

from ingest.models import Run
from insights.upkeep.erase import erase_run
from tests.ingest.sources.test_unpack import tarred, zipped
from tests.insights.web.test_imports import log_of
from tests.stored import work


def drop(page, files):
    page.goto("/imports/")
    page.locator("#file").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    )
    with page.expect_navigation():
        page.get_by_role("button", name="Upload", exact=True).click()


def imported(page, files):
    """Drop files, have them read, and show the list of imports."""
    drop(page, files)
    page.goto("about:blank")  # so that it does not poll the database meanwhile
    work()
    page.goto("/imports/")


def test_101_files_are_taken_and_notes_that_begin_with_a_bracket_are_no_broken_json(page):
    notes = {"README.md": b"[![CI](a.svg)](b)", "ruff.toml": b"[lint]\n", "cut.json": b'[\n{"role": "us'}
    imported(page, {"a.jsonl": log_of("a"), **notes, **{f"{n}.log": b"[INFO] Started" for n in range(97)}})
    expect(page.locator("[data-row]")).to_contain_text("1 file read")
    page.get_by_role("link", name="100 skipped").click()
    expect(page.get_by_role("heading", name="101 files")).to_be_visible()
    expect(page.get_by_text("Not a known trace format")).to_have_count(99)
    expect(page.locator(".row", has_text="Broken JSON")).to_contain_text("cut.json")


def test_past_the_limit_and_under_a_wrong_name_a_styled_page_says_what_to_do(page, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 2
    drop(page, dict.fromkeys("abc", b"x"))
    expect(page.get_by_role("main")).to_contain_text("Pack them into one zip or tar")
    settings.ALLOWED_HOSTS = []
    page.goto("/")
    expect(page.get_by_role("main")).to_contain_text("WHEELSPIN_URL")
    expect(page.locator(".top")).to_have_css("display", "flex")
    page.problems.clear()


def test_a_cut_archive_says_that_it_ended_early_and_what_was_kept(page, accessible):
    whole = zipped({name: log_of(name) for name in "abc"})
    imported(page, {"logs.zip": whole[: whole.rindex(b"PK\3\4")]})
    for address in ("/imports/", page.locator(".row-title").get_attribute("href")):
        page.goto(address)
        expect(page.locator(".badge", has_text="Ended early")).to_be_visible()
        expect(page.get_by_text("This import kept 2 runs")).to_be_visible()
        expect(page.locator(".badge", has_text="Done")).to_have_count(0)
    expect(page.locator(".row").first).to_contain_text("the archive ended early; kept 2 whole files")
    accessible(page)


def test_an_import_says_that_its_run_was_deleted(page):
    imported(page, {"logs.tar": tarred({"kept.jsonl": log_of("a"), "private.jsonl": log_of("b")})})
    erase_run(Run.objects.get(source_id="b"))
    page.reload()
    expect(page.locator("[data-row]")).to_contain_text("1 file read 1 run was deleted")
    page.get_by_role("link", name="logs.tar").click()
    expect(page.get_by_role("link", name="Read 1")).to_be_visible()
    page.get_by_role("link", name="Deleted 1").click()
    expect(page.locator(".row")).to_contain_text(["Its run was deleted"])
    assert "private" not in page.content() and "(deleted)" not in page.content()
