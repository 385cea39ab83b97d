import pytest

from insights.models import Insight
from tests.insights.web.samples import error_loop, text_of
from tests.people import person
from tests.stored import put


@pytest.fixture
def ids(db):
    put(error_loop("make deploy"), error_loop("cargo publish"), error_loop("npm audit"))
    return list(Insight.objects.filter(listed=True).order_by("id").values_list("id", flat=True))


def states():
    return list(Insight.objects.filter(listed=True).order_by("id").values_list("status", "owner"))


@pytest.mark.parametrize("status", ["fixed", "muted", "false-alarm"])
def test_several_insights_are_changed_at_once_and_can_be_reopened(client, ids, status):
    response = client.post("/triage/", {"insight": ids[:2], "status": status, "next": "/?period=90"})
    assert response["Location"] == "/?period=90"
    assert states() == [(status, ""), (status, ""), ("open", "")]
    client.post("/triage/", {"insight": ids, "status": "open"})
    assert states() == [("open", "")] * 3


def test_an_owner_with_no_account_is_pointed_out_where_there_are_accounts(client, ids):
    def is_warned(owner):
        page = client.post("/triage/", {"insight": ids[0], "owner": owner}, follow=True)
        assert states()[0] == ("open", owner)
        return "no account has that name" in text_of(page)

    assert not is_warned("Bo")
    client.force_login(person("ada"))
    assert [is_warned(owner) for owner in ("Ada", "Adda", "")] == [False, True, False]


def test_a_reopened_insight_is_not_listed_as_marked_fixed(client, ids):
    for status in ("fixed", "open"):
        client.post("/triage/", {"insight": ids[0], "status": status}, follow=True)
        assert ("marked fixed" in text_of(client.get("/?status=all"))) is (status == "fixed")


def test_history_says_who_did_what(client, ids):
    client.force_login(person("ada"))
    for change in ({"owner": " Bo "}, {"status": "muted"}, {"owner": ""}):
        client.post("/triage/", {"insight": ids[0], **change})
    text = text_of(client.get(f"/insights/{ids[0]}/"))
    lines = ["Owner removed by ada", "Muted by ada", "Assigned to Bo by ada", "First seen"]
    assert sorted(lines, key=text.index) == lines


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"status": "regressed"}, "not a status that can be set"),
        ({"owner": "x" * 151}, "up to 150 characters"),
        ({"owner": "a\0b"}, "Null characters"),
        ({"status": "fixed", "insight": []}, "Tick one or more"),
    ],
)
def test_a_bad_change_is_explained_and_changes_nothing(client, ids, change, said):
    assert said in text_of(client.post("/triage/", {"insight": ids, **change}, follow=True))
    assert states() == [("open", "")] * 3


@pytest.mark.parametrize(
    "elsewhere", ["//other.invalid/", "/\\other.invalid", "javascript:alert(1)", "/a\nb"]
)
def test_it_returns_only_to_a_page_of_ours(client, db, elsewhere):
    assert client.post("/triage/", {"next": elsewhere})["Location"] in ("/", "/a%0Ab")
