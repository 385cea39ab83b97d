from playwright.sync_api import expect

from tests.insights.pipeline.test_cold_starts import resumed
from tests.insights.web.samples import error_loop
from tests.people import person, sign_in
from tests.stored import put


def test_a_member_is_told_of_others_trips_and_led_to_their_own_cold_start(page, live_server):
    ann, bob = person("ann"), person("bob")
    put(error_loop(), person=ann.id)
    put(resumed("long", 100_000), person=bob.id)
    sign_in(page, live_server, bob)
    page.goto("/guard/?period=all")
    trips = page.get_by_role("region", name="Where it would have tripped")
    expect(trips).to_have_text("Where it would have tripped Only in 1 run that you may not open.")
    page.get_by_role("region", name="cold start").get_by_role("link").click()
    expect(page.locator(".step.is-current")).to_contain_text("Go on")
