import pytest

from ingest.models import Run
from tests.builder import RunBuilder
from tests.people import browser_of, person
from tests.stored import put

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("rights", "sender", "may"),
    [
        ({}, "self", True),
        ({}, "colleague", False),
        ({}, "nobody", False),
        ({"sees_people": True}, "colleague", False),
        ({"sees_people": True}, "nobody", False),
        ({"admin": True}, "nobody", True),
        ({"admin": True}, "colleague", True),
        ({"admin": True, "sees_people": True}, "colleague", True),
    ],
)
def test_the_button_the_page_and_the_api_agree_on_who_may_delete_a_run(rights, sender, may):
    user = person("ada", **rights)
    owner = {"self": user.id, "colleague": person("bob").id, "nobody": None}[sender]
    first, second = put(*(RunBuilder().prompt(text).reply("Yes") for text in ("One", "Two")), person=owner)
    browser, address = browser_of(user), f"/runs/{first.id}/delete/"

    page = browser.get(f"/runs/{first.id}/")
    assert (address in page.text) == (may and page.status_code == 200)
    assert browser.post(address).status_code == (302 if may else 403)
    refusal = 403 if page.status_code == 200 else 404
    assert browser.delete(f"/api/v1/runs/{second.id}/").status_code == (204 if may else refusal)
    assert Run.objects.count() == (0 if may else 2)
