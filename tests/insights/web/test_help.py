import pytest
from django.template.loader import render_to_string

from insights.detectors.registry import DETECTORS

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("kind", DETECTORS)
def test_each_detector_has_a_page_with_its_headings_and_thresholds(client, kind):
    assert f'href="/help/{kind}/"' in client.get("/help/").text
    page = client.get(f"/help/{kind}/").text
    for heading in ("Finds", "Costs", "Stays silent", "Example", "What to do", "Severity"):
        assert f"<h2>{heading}</h2>" in page
    for name in DETECTORS[kind].thresholds.__struct_fields__:
        assert f">{name}</td>" in page


def test_an_unknown_kind_has_none(client):
    assert client.get("/help/gremlin/").status_code == 404


def test_the_server_error_page_needs_no_request_or_database(django_assert_num_queries):
    with django_assert_num_queries(0):
        assert "Something went wrong" in render_to_string("500.html")
