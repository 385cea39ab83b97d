import pytest

from ingest.models import Project, Run
from tests.people import bearer, person
from tests.stored import put
from tests.team_history import calm, stuck

pytestmark = pytest.mark.django_db


def test_the_teams_report_has_the_reports_totals_and_the_breakdowns_asked_for(client):
    put(stuck(), calm(day=8))
    team = client.get("/api/v1/report/team/?by=week,project").json()
    assert team["totals"] == client.get("/api/v1/report/").json()["totals"]
    assert list(team["breakdowns"]) == ["week", "project"]
    refusal = client.get("/api/v1/report/team/?by=colour")
    assert refusal.status_code == 400 and "by" in refusal.json()


@pytest.mark.parametrize(
    "query", ["since=0001-01-01", "since=9999-12-31", "until=0001-01-01", "until=9999-12-31"]
)
@pytest.mark.parametrize("path", ["team/?", "?format=html&"])
def test_the_ends_of_the_calendar_are_periods_too(client, path, query):
    put(stuck())
    assert client.get(f"/api/v1/report/{path}{query}").status_code == 200


@pytest.mark.parametrize("path", ["/report/", "/api/v1/report/team/", "/api/v1/report/?format=csv"])
def test_nobody_is_named_to_those_who_may_not_see_people(client, path):
    put(stuck(), person=person("adalovelace").id)
    for name, allowed in (("admin", False), ("lead", True)):
        client.force_login(person(name, admin=not allowed, sees_people=allowed))
        assert ("adalovelace" in client.get(path).text) is allowed


def test_asking_for_people_without_leave_is_forbidden(client):
    assert (
        client.get("/api/v1/report/team/?by=person", headers=bearer(person("ada"), "read")).status_code == 403
    )


def test_people_delete_their_own_and_admins_anyones(client):
    ada, bob = person("ada"), person("bob", sees_people=True)
    first, second, _ = put(calm(), calm(), calm(), person=ada.id)
    put(calm(), person=bob.id)

    def delete(by, path):
        client.force_login(by)
        return client.delete(f"/api/v1/{path}/").status_code

    assert client.delete(f"/api/v1/runs/{first.id}/", headers=bearer(ada, "triage")).status_code == 403
    assert [delete(bob, path) for path in (f"runs/{first.id}", "people/ada/data", "projects/shop")] == [
        403,
        404,
        403,
    ]
    assert delete(person("eve"), f"runs/{first.id}") == 404
    assert Run.objects.count() == 4

    admin = person("admin", admin=True)
    assert [delete(ada, f"runs/{first.id}"), delete(admin, f"runs/{second.id}")] == [204, 204]
    assert delete(ada, "people/ada/data") == 204
    assert Run.objects.get().person == bob
    assert [delete(admin, f"projects/{name}") for name in ("no%00where", "shop")] == [404, 204]
    assert Project.objects.get().blocked and not Run.objects.exists()
