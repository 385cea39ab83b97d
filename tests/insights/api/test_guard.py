from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.utils import timezone

from insights.accounts.access import Viewer
from insights.api import breakers
from insights.live import Breaker
from insights.models import LiveRun, LiveTrip

pytestmark = pytest.mark.django_db
STEP = {"run": "a", "text": "Let me check the order again.", "tokens": 400}


def post(body, route="observe"):
    return Client().post(f"/api/v1/guard/{route}/", body, "application/json", headers={"host": "localhost"})


def observe(**fields):
    response = post(STEP | fields)
    assert response.status_code == 200, response.content
    return response.json()


def test_it_answers_as_the_library_does_and_stays_open_until_a_reset():
    breaker = Breaker()
    for _ in range(5):
        expected, given = breaker.observe(STEP["text"], 400), observe()
        assert given == expected._asdict() | {"is_open": breaker.is_open}
    assert (given["verdict"], given["action"], LiveTrip.objects.count()) == ("tripped", "reject", 1)
    assert observe(run="b")["streak"] == 0
    assert observe(text="Something else entirely")["is_open"]
    assert post({"run": "a"}, "reset").status_code == 204
    afresh = observe()
    assert (afresh["delta"], afresh["is_open"]) == (1, False)


def test_a_trip_keeps_no_secret_even_where_its_quotation_is_cut():
    secret = "DB_PASSWORD_PROD=Zq7xK2mVw9LpT4bRn8Hc"
    for _ in range(4):
        observe(run=secret, text=f"Let me check the order again, as I was told, with {secret}")
    trip = LiveTrip.objects.get()
    assert "Zq7x" not in trip.run + trip.reason


def test_a_new_result_is_progress_whatever_it_holds():
    assert {observe(result=f"order {n} \0 \ud83d")["verdict"] for n in range(5)} == {"progressing"}


def test_settings_stay_with_the_run():
    observe(window=1, min_tokens=0, action="inject")
    assert STEP["text"] in observe()["message"]


def test_vectors_must_keep_their_length():
    step = {"run": "v", "tokens": 1, "vector": [1, 0.5]}
    assert [post(step).json()["streak"] for _ in range(2)] == [0, 1]
    assert post(step | {"vector": [1]}).status_code == 400


@pytest.mark.parametrize(
    "fields",
    [
        *({"tokens": bad} for bad in (True, "5", -1, 1.5, None, 10**13, float("nan"))),
        *({"text": bad} for bad in (5, None, ["a"], "x" * 1_000_001)),
        *({"run": bad} for bad in (7, "", "x" * 201, "a\0")),
        *({"epsilon": bad} for bad in (True, 3, "0.1", float("nan"), 10**400)),
        {"result": {}},
        {"changed": 1},
        {"action": "explode"},
        {"history": 0},
        {"windw": 2},
        {"vector": [1.0]},
        {"nearest": 0.5},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_bad_input_is_refused_and_changes_nothing(fields):
    assert post(STEP | fields).status_code == 400
    assert not LiveRun.objects.exists()


def test_a_silent_run_expires():
    observe(), observe(run="b")
    LiveRun.objects.update(seen_at=timezone.now() - breakers.IDLE)
    assert (observe()["tokens"], LiveRun.objects.count()) == (400, 1)


def test_two_people_with_one_name_for_a_run_do_not_share_it():
    ann, bob = (Viewer(person=User.objects.create(username=name).id) for name in ("ann", "bob"))

    def streak(sender):
        return breakers.observe_text(sender, "a", {}, "again", 1, None, False)[0].streak

    assert [streak(ann), streak(ann), streak(bob)] == [0, 1, 0]
    breakers.reset(bob, "a")
    assert streak(ann) == 2


@pytest.mark.django_db(transaction=True)
def test_parallel_calls_are_all_counted():
    def step(_):
        try:
            return observe()["streak"]
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(step, range(18))) == list(range(18))
    assert LiveTrip.objects.count() == 1
