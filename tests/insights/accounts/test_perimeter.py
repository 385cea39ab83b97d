import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as property_settings
from hypothesis import strategies as st

from tests.people import bearer, person

API = "/api/v1/insights/"
MISSING = f"{API}0000000000/"


def test_a_foreign_host_is_refused_with_the_setting_named(client):
    for path in ("/", API, "/healthz", "/static/missing.css"):
        response = client.get(path, headers={"Host": "rebound.example"})
        assert response.status_code == 400
        assert "WHEELSPIN_URL" in response.text


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "http://localhost:8765.other.example"},
        {"Origin": "null"},
        {"Origin": "http://["},
        {"Referer": "http://other.example/localhost:8765"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_may_link_here_but_not_write(client, headers):
    headers = {"Host": "localhost:8765", **headers}
    assert client.get(API, headers=headers).status_code == 200
    assert client.patch(MISSING, headers=headers).status_code == 403
    assert client.post("/v1/traces", headers=headers).status_code == 403
    assert client.post("/v1/logs", headers=headers).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "http://localhost:8765", "Sec-Fetch-Site": "same-origin"},
        {"Referer": "http://localhost:8765/runs/"},
        {"Authorization": "Bearer left-over-from-another-server"},
    ],
)
def test_scripts_and_our_own_pages_may_write_on_loopback(client, headers):
    headers = {"Host": "localhost:8765", **headers}
    assert client.patch(MISSING, {"status": "muted"}, "application/json", headers=headers).status_code == 404


@pytest.mark.parametrize(
    "meta",
    [
        {"HTTP_X_FORWARDED_FOR": "127.0.0.1"},
        {"HTTP_X_FORWARDED_PROTO": "https"},
        {"HTTP_FORWARDED": "for=192.0.2.1"},
        {"HTTP_VIA": "1.1 proxy"},
        {"HTTP_X_REAL_IP": "192.0.2.1"},
        {"SERVER_PROTOCOL": "HTTP/1.0", "HTTP_CONNECTION": "close"},
        {"REMOTE_ADDR": "192.0.2.1"},
    ],
)
def test_a_request_from_elsewhere_never_goes_without_a_login(client, meta):
    for path in ("/account/", API):
        response = client.get(path, **meta)
        assert response.status_code == 403
        assert "wheelspin user add" in response.text


def test_a_shared_server_stays_shut_when_its_last_account_is_deleted(client, settings):
    settings.SHARED = True
    assert client.get(API).status_code == 403


def test_the_first_account_turns_login_on_at_once(client):
    assert client.get(API).status_code == 200
    person("ada")
    assert client.get(API).status_code == 401


def test_a_lapsed_session_reloads_the_page_instead_of_swapping_in_the_login_form(client):
    person("ada")
    response = client.get("/account/", headers={"HX-Request": "true"})
    assert (response.status_code, response["HX-Refresh"]) == (401, "true")


def test_a_large_body_gets_413(client):
    assert client.patch(MISSING, "x" * 3_000_000, "application/json").status_code == 413


def test_each_token_has_a_rate_limit_of_its_own(client, settings):
    settings.RATE_LIMIT = 2
    ada = person("ada")
    busy = bearer(ada, "read")
    answers = [client.get(API, headers=busy) for _ in range(5)]  # the minute may turn once among them
    refused = next(answer for answer in answers if answer.status_code == 429)
    assert answers[1].status_code == 200
    assert 0 < int(refused["Retry-After"]) <= 60
    assert client.get(API, headers=bearer(ada, "read")).status_code == 200


def test_no_made_up_authorization_header_gets_in(client):
    real = bearer(person("ada"), "read")["Authorization"]

    @property_settings(suppress_health_check=[HealthCheck.too_slow])
    @given(st.sampled_from(["", "Bearer", "Bearer ", "Basic ", real[:-1], real + "0"]), st.text(max_size=30))
    def check(start, rest):
        if (start + rest).strip() != real:
            assert client.get(API, headers={"Authorization": start + rest}).status_code == 401

    check()
    assert client.get(API, headers={"Authorization": real.replace("Bearer", "bearer")}).status_code == 200
