import pytest

from tests.builder import RunBuilder
from tests.insights.web.samples import text_of
from tests.people import browser_of, person
from tests.stored import put

pytestmark = pytest.mark.django_db


@pytest.fixture
def people():
    ada, bob = person("ada", sees_people=True), person("bob", admin=True)
    for owner, name in ((ada.id, "first"), (bob.id, "second"), (None, "third")):
        put(RunBuilder(title=name).prompt("Count the stock"), person=owner)
    return browser_of(ada), browser_of(bob)


@pytest.mark.parametrize("search", ["", "&q=stock"])
def test_whoever_sees_people_finds_runs_by_person(people, search):
    client, _ = people
    for name, found in (("bob", ("second", "bob")), ("(nobody)", ("third", None))):
        rows = client.get(f"/runs/?person={name}{search}").context["rows"]
        assert [(str(run), run.person_name) for run, _ in rows] == [found]
        records = client.get(f"/api/v1/runs/?person={name}{search}").json()["results"]
        assert [(each["title"], each["person"]) for each in records] == [found]
    assert "There is no person “eve”" in text_of(client.get("/runs/?person=eve"))


def test_anybody_else_gets_the_same_answer_for_any_name(people):
    _, client = people
    [page] = {text_of(client.get(f"/runs/?person={name}")) for name in ("ada", "bob", "eve", "(nobody)")}
    assert "Only those who may see people" in page
    assert "ada" not in page
    assert {client.get(f"/api/v1/runs/?person={name}").status_code for name in ("ada", "eve")} == {403}
    assert {each["person"] for each in client.get("/api/v1/runs/").json()["results"]} == {None}
