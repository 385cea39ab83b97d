"""Projects that are merged, and separated again."""

import random

import pytest

from ingest.models import Project, Run
from insights import pipeline
from insights.models import Budget, Insight, Status, Tuning
from insights.pipeline import lifecycle
from insights.upkeep.budgets import set_budget
from insights.upkeep.erase import erase_project
from tests.checkouts import PAYMENTS, SEARCH
from tests.insights.pipeline.samples import looping, report
from tests.stored import by_hand, put
from tests.team_history import stuck, tables_that_hold

pytestmark = pytest.mark.django_db


def project(name):
    return Project.objects.get(name=name)


def merge(name, into):
    pipeline.merge_projects(project(name), into and project(into))


def loops(*names):
    """Give each of these projects the same loop, each a day after the one before."""
    put(*(looping(name, day, cwd=f"/work/{name}") for day, name in enumerate(names)))


def insight(name):
    return Insight.objects.get(project__name=name, listed=True)


def state():
    return {
        each.id: (
            *(each.project.name, each.status, each.owner, each.fixed_at, each.reopened_at),
            sorted(each.events.values_list("at", "what", "note")),
            sorted(each.findings.values_list("run__source_id", "waste_usd")),
        )
        for each in Insight.objects.filter(listed=True)
    }


def statuses():
    return {name: (status, owner) for name, status, owner, *_ in state().values()}


def test_any_merges_undone_in_any_order_give_back_the_start():
    chance, names = random.Random(0), list("abcd")
    loops(*names)
    for each in Insight.objects.filter(listed=True).order_by("id"):
        for status in chance.sample(lifecycle.SETTABLE, chance.randrange(3)):
            lifecycle.set_status(each, status)
        lifecycle.set_owner(each, chance.choice(["", each.project.name]))
    pipeline.settle()
    start = state(), report()
    chance.shuffle(names)
    changes = [(name, chance.choice(names[number + 1 :])) for number, name in enumerate(names[:-1])]
    for name, into in changes + [(name, None) for name in chance.sample(names[:-1], 3)]:
        merge(name, into)
    pipeline.settle()
    assert (state(), report()) == start


def test_a_project_takes_back_what_was_merged_into_it_and_their_statuses(client):
    loops("a", "b", "c")
    lifecycle.set_status(insight("a"), Status.FALSE_ALARM)
    lifecycle.set_owner(insight("b"), "billing")
    pipeline.tune(project("b"), {"repeated-ask": {"min_runs": 4}}, [])
    set_budget(project("b").id, 10)
    merge("a", "b")
    together = state()
    merge("b", "c")
    assert statuses() == {"c": ("false-alarm", "billing")}
    page = client.post(f"/settings/projects/{project('b').id}/merge/", {"separate": ""}, follow=True)
    assert "is a project of its own again, with" in page.text
    assert state() == together
    assert (Budget.objects.get().project, Tuning.objects.get().project) == (project("b"),) * 2
    with pytest.raises(ValueError, match="itself"):
        merge("b", "a")


def test_what_is_set_or_arrives_while_merged_goes_to_the_projects_that_it_is_about():
    loops("a", "b")
    lifecycle.set_owner(insight("a"), "ann")
    merge("a", "b")
    lifecycle.set_status(insight("b"), Status.MUTED)
    put(stuck("late", cwd="/work/a"))
    late = Insight.objects.get(listed=True, findings__run__source_id="late")
    lifecycle.set_status(late, Status.FIXED)
    merge("a", None)
    assert sorted(each[:3] for each in state().values()) == [
        ("a", "fixed", ""),
        ("a", "muted", "ann"),
        ("b", "muted", ""),
    ]
    assert Insight.find(late.id).project.name == "a"


def test_a_fix_does_not_stay_come_back_for_the_runs_of_another_project():
    loops("a", "b")
    lifecycle.set_status(insight("a"), Status.FIXED, at=Run.objects.get(source_id="a").ended_at)
    start = state()
    merge("a", "b")
    assert statuses() == {"b": ("regressed", "")}
    merge("a", None)
    assert state() == start


@pytest.mark.parametrize("pair", [("backend", "shop"), ("shop", "backend")])
def test_either_project_may_be_renamed_while_merged(pair):
    put(looping("payments", cwd=None, repository=PAYMENTS), looping("shop"))
    before = insight("backend")
    lifecycle.set_status(before, Status.MUTED)
    lifecycle.set_owner(insight("shop"), "ann")
    merged = project(pair[0])
    merge(*pair)
    put(looping("search", cwd=None, repository=SEARCH))
    pipeline.merge_projects(merged, None)
    assert statuses() == {
        "payments/backend": ("muted", ""),
        "search/backend": ("open", ""),
        "shop": ("open", "ann"),
    }
    assert Insight.find(before.id) == insight("payments/backend")


def test_merges_that_the_first_release_made_are_undone_by_the_insights_history():
    loops("a", "b", "c")
    lifecycle.set_status(insight("a"), Status.MUTED)
    lifecycle.set_owner(insight("b"), "bob")
    lifecycle.set_owner(insight("c"), "cat")
    start = state()
    for moved, into in ((["a"], "b"), (["a", "b"], "c")):  # as that release did
        Project.objects.filter(name__in=moved).update(merged_into=project(into))
        with by_hand():
            Run.objects.filter(unmerged_project__name__in=moved).update(project=project(into))
        pipeline.detect.DETECT.request(Run.objects.values_list("id", flat=True))
        pipeline.settle()
    merge("b", None)
    assert statuses() == {"b": ("muted", "bob"), "c": ("open", "cat")}
    merge("a", None)
    assert state() == start


def test_deleting_a_merged_project_takes_what_was_merged_into_it_and_their_marks():
    loops("a", "b", "c")
    start = {key: each for key, each in state().items() if each[0] == "c"}
    lifecycle.set_owner(insight("a"), "zebra")
    merge("a", "b")
    merge("b", "c")
    assert erase_project(project("b")) == 2
    assert state() == start
    assert tables_that_hold("zebra") == set()
