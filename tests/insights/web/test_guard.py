import re

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from insights.accounts.access import Viewer
from insights.api import breakers
from tests.builder import RunBuilder
from tests.insights.live.guard.agents import Agent
from tests.insights.pipeline.test_cold_starts import resumed
from tests.stored import put

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _own_data_folder(settings, tmp_path):
    settings.DATA_FOLDER = tmp_path


def looping(command="docker ps"):
    return RunBuilder().repeat(5, command, "web")


def page(user=None):
    client = Client(headers={"Host": "localhost"})
    if user:
        client.force_login(user)
    response = client.get("/guard/")
    assert response.status_code == 200
    return " ".join(response.text.split())


def trip_live(folder, person=None):
    for _ in range(4):
        Agent("codex", folder / "guard").run("ls hooked", "a")
        breakers.observe_text(Viewer(person=person), "ticket-7", {}, "once more", 500, None, False)


def test_an_empty_store_says_what_to_do():
    assert "No runs to replay" in page()
    assert "wheelspin guard install" in page()


def test_it_links_to_each_trip_and_keeps_its_text_as_text():
    row, _ = put(looping('echo "< b>"'), RunBuilder().bash("ls"))
    html = page()
    assert f"/runs/{row.id}/?step=2#step-2" in html
    assert "50% of 2 runs" in html
    assert "&lt; b&gt;" in html


def test_it_lists_the_live_trips_of_hooks_and_the_api(tmp_path):
    trip_live(tmp_path)
    html = page()
    assert "ls hooked" in html
    assert "ticket-7" in html


def test_a_member_sees_the_teams_totals_and_only_their_own_trips(tmp_path):
    ann, bob = (User.objects.create(username=name) for name in ("ann", "bob"))
    put(looping("cat anns.txt"), person=ann.id)
    put(looping("cat bobs.txt"), person=bob.id)
    trip_live(tmp_path, ann.id)
    html = page(bob)
    assert "100% of 2 runs" in html
    assert "bobs.txt" in html
    assert not any(text in html for text in ("anns.txt", "ticket-7", "ls hooked"))


@pytest.mark.parametrize(
    ("owners", "statement"),
    [
        ([], "It would not have tripped"),
        (["ann"], "Only in 1 run that you may not open"),
        (["ann", "bob"], "Also in 1 run that you may not open"),
        (["bob"], None),
    ],
)
def test_a_member_reads_one_true_statement_of_whose_runs_tripped(owners, statement):
    people = {name: User.objects.create(username=name) for name in ("ann", "bob")}
    put(RunBuilder().bash("ls"), person=people["bob"].id)
    for name in owners:
        put(looping(), person=people[name].id)
    said = re.findall(
        r"It would not have tripped|\w+ in \d+ runs? that you may not open", page(people["bob"])
    )
    assert said == ([statement] if statement else [])


def test_cold_starts_are_listed_dearest_first_and_others_only_counted():
    ann, bob = (User.objects.create(username=name) for name in ("ann", "bob"))
    put(resumed("hers", 200_000), person=ann.id)
    assert "Only in runs that you may not open" in page(bob)
    put(resumed("his", 45_000, 100_000, 150_000), person=bob.id)
    html = page(bob)
    assert re.findall(r'row-figure">(\S+)<', html) == ["$1.50", "$1.00"]
    assert "And 1 more, in runs that you may not open" in html
    assert "Could have saved" not in html and "Went on to pass" not in html


def test_its_queries_do_not_grow_with_the_runs():
    counts = []
    for runs in (1, 6):
        put(*(looping() for _ in range(runs)))
        with CaptureQueriesContext(connection) as queries:
            page()
        counts.append(len(queries))
    assert counts[0] == counts[1]
