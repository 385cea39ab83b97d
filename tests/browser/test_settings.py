import pytest
from playwright.sync_api import expect

from tests.builder import MODEL
from tests.insights.web.long_runs import reading
from tests.stored import put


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
    expect(page.get_by_role("cell", name="$7.0")).to_have_count(2)
