import pytest
from playwright.sync_api import expect

from insights.models import Tuning
from tests.builder import MODEL
from tests.insights.web.long_runs import looping, reading
from tests.stored import put, work


@pytest.fixture
def page(live_server, transactional_db, open_page):
    return open_page(live_server.url, java_script_enabled=False)


def test_a_price_for_a_model_that_no_run_has_is_saved_only_on_purpose(page):
    def price(model):
        for label, value in (("Model", model), ("Input", "1"), ("Output", "7")):
            page.get_by_label(label, exact=True).fill(value)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(f"No run has the model {model}")

    put(reading(1))
    page.goto("/settings/prices/")
    price("cluade")
    page.get_by_role("button", name=f"Use this name: {MODEL}").click()
    price("next-1")
    page.get_by_role("button", name="Save it anyway").click()
    expect(page.get_by_role("rowheader")).to_have_text([MODEL, "next-1 no run has it"])
    expect(page.get_by_role("cell", name="$7.00")).to_have_count(2)


def test_an_ignore_rule_shows_what_it_would_hide_before_it_is_saved(page):
    def preview(text):
        page.get_by_label("Findings that mention").fill(text)
        page.keyboard.press("Enter")
        shown = page.get_by_role("form", name="Preview")
        expect(shown).to_contain_text(f"{text} would hide")
        return shown

    [run] = put(looping(6))
    page.goto(f"/settings/projects/{run.project_id}/")
    expect(preview("ls")).to_contain_text("nothing now")
    page.get_by_role("button", name="Add the rule").click()
    expect(page.get_by_role("list", name="Saved rules")).to_contain_text("hides nothing now")
    hidden = f"1 finding of 1 insight, with ${run.findings.counted().get().waste_usd:.2f} of waste"
    expect(preview("port 80")).to_contain_text(hidden)
    expect(page.get_by_role("link", name="make deploy")).to_be_visible()
    assert Tuning.of(run.project_id).ignore == [{"kind": "", "text": "ls"}]
    page.get_by_role("button", name="Add the rule").click()
    expect(page.get_by_text("Saved the ignore rule port 80")).to_be_visible()
    work()
    page.reload()
    page.get_by_text(f"Hides {hidden}").click()
    expect(page.get_by_text("make deploy keeps failing")).to_be_visible()
    assert not run.findings.counted()
