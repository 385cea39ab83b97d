import pytest
from django.db import OperationalError, connection

from tests.people import browser_of, person

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("fault", "status", "heading"),
    [(OperationalError, 503, "The database is not available"), (ValueError, 500, "Something went wrong")],
)
def test_a_page_tells_an_absent_database_from_a_fault_of_ours(fault, status, heading):
    def fail(*_):
        raise fault("no route to db.internal")

    client = browser_of(person("ann"))
    client.raise_request_exception = False
    with connection.execute_wrapper(fail):
        response = client.get("/")
    assert response.status_code == status
    assert f"<h1>{heading}</h1>" in response.text and "db.internal" not in response.text


def test_a_refusal_keeps_the_navigation_for_those_who_are_signed_in(client):
    refused = browser_of(person("ann")).get("/settings/").text
    assert "You do not have access to this" in refused and 'href="/spend/"' in refused
    assert 'href="/spend/"' not in client.get("/join/?key=used").text
