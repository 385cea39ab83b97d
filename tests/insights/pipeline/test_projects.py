"""What becomes of insights when projects split, join or get a longer name."""

import pytest

from ingest.models import Project
from insights import pipeline
from insights.models import Insight, Status
from insights.pipeline import lifecycle
from tests.checkouts import PAYMENTS, SEARCH
from tests.ingest.store.test_places import as_stored_by_the_first_release
from tests.insights.pipeline.samples import looping
from tests.stored import put

pytestmark = pytest.mark.django_db


def listed():
    return {each.project.name: each for each in Insight.objects.filter(listed=True)}


def state_of(insight):
    return insight.status, insight.owner, sorted(insight.events.values_list("what", "at"))


def muted(insight):
    lifecycle.set_status(insight, Status.MUTED)
    lifecycle.set_owner(insight, "billing")
    return Insight.objects.get(id=insight.id)


def test_an_insight_keeps_its_id_when_its_folder_proves_to_be_a_repository():
    put(looping("folder", cwd="/home/ann/backend"))
    before = listed()["backend"]
    put(looping("recorded", cwd="/home/bob/pay", repository=PAYMENTS))
    after = listed()["backend"]
    assert (after.id, after.findings.count()) == (before.id, 2)


def test_a_namesake_gets_its_own_insight_and_the_first_answers_to_its_old_id(client):
    put(looping("payments", cwd="/home/ann/pay", repository=PAYMENTS))
    before = muted(listed()["backend"])
    state = state_of(before)
    put(looping("search", cwd="/home/bob/find", repository=SEARCH))
    payments, search = listed()["payments/backend"], listed()["search/backend"]
    assert (state_of(payments), search.status, search.owner) == (state, "open", "")
    assert client.get(f"/api/v1/insights/{before.id}/", follow=True).json()["id"] == payments.id
    assert client.get(before.get_absolute_url())["Location"] == payments.get_absolute_url()


def test_both_halves_of_a_project_that_an_upgrade_splits_keep_what_people_set():
    runs = put(*(looping(name, cwd=f"/home/{name}/backend") for name in ("ann", "bob")))
    before = muted(listed()["backend"])
    for run, remote in zip(runs, (PAYMENTS, SEARCH), strict=True):
        run.repository = remote
        run.save()
    as_stored_by_the_first_release()
    pipeline.settle()
    assert {name: each.status for name, each in listed().items()} == {
        "payments/backend": "muted",
        "search/backend": "muted",
    }
    assert Insight.find(before.id) in listed().values()


def test_an_ignore_rule_that_came_with_a_subfolder_holds_for_the_whole_repository():
    put(looping("subfolder", cwd="/home/ann/shop/web"), looping("shop", cwd=None, repository="acme/shop"))
    pipeline.tune(Project.objects.get(name="web"), {}, [{"kind": "", "text": "make deploy"}])
    pipeline.settle()
    assert list(listed()) == ["shop"]
    put(looping("recorded", cwd="/home/ann/shop", repository="acme/shop"))
    assert listed() == {}
