"""What runs tell each other of their work, and the reports that rest on it."""

import random
from datetime import date

import pytest
from django.template.loader import render_to_string

from ingest import store
from ingest.models import Run
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.models import CallSpend, Finding, StoredLayout
from insights.pipeline.removal import remove
from insights.queries.breakdowns import By, breakdowns
from insights.queries.figures import totals
from insights.queries.filters import Filter
from insights.queries.pull_requests import pull_requests
from tests.builder import START
from tests.insights.ledger.work.samples import URL, begin, create, run
from tests.stored import emptied, put

pytestmark = pytest.mark.django_db
DAY = 86_400


def on(branch, name, day=0, **fields):
    return run(branch, source_id=name, at=START + day * DAY, **fields).reply("Looking")


def stored(*names):
    """Each run's distinct values of these columns."""
    found = {}
    for source_id, *values in CallSpend.objects.values_list("run__source_id", *names):
        found.setdefault(source_id, set()).add(tuple(values) if len(values) > 1 else values[0])
    return found


def delete(row):
    with store.writing():
        remove([row.id])
    pipeline.settle()


def family():
    parent = begin(on("main", "parent"), "cart").tool("Skill", {"skill": "review"})
    create(parent.tool("Task", {"subagent_type": "Explore"}, "Found", child="child"), 7)
    child = on(None, "child", parent_id="parent").tool(
        "Task", {"prompt": "Look"}, "Found", child="grandchild"
    )
    return [parent, child, on(None, "grandchild", parent_id="child", role="Plan")]


def test_runs_on_a_branch_join_its_pull_request_and_a_reused_name_goes_by_time():
    makers = [
        create(on("cart", "first", 10), 7),
        create(on("cart", "second", 30), 8),
        create(on("main", "fork"), 9),
    ]
    others = [
        on("cart", "before", 9),
        on("cart", "after", 12),
        on("cart", "late", 29),
        on("cart", "far", 200),
    ]
    put(*makers, *others, on("main", "on main"), on("cart", "elsewhere", 10, cwd="/home/dev/blog"))
    assert {name: key.removeprefix("acme/shop") for name, (key,) in stored("pull_request").items()} == {
        **dict.fromkeys(["first", "before", "after"], "#7"),
        **dict.fromkeys(["second", "late"], "#8"),
        **dict.fromkeys(["far", "on main", "elsewhere"], ""),
        "fork": "#9",
    }


def test_a_number_alone_takes_the_repository_of_the_projects_other_pull_requests():
    put(create(on("cart", "maker"), 7), on("tax", "viewer").bash("gh pr view --json number", '{"number":8}'))
    assert stored("pull_request")["viewer"] == {"acme/shop#8"}


def test_a_subagent_takes_the_work_and_the_type_of_the_step_that_started_it():
    put(*family())
    found = stored("branch", "pull_request", "skill", "subagent")
    assert found["child"] == {("cart", "acme/shop#7", "review", "Explore")}
    assert found["grandchild"] == {("cart", "acme/shop#7", "review", "Plan")}


def test_a_subagent_that_no_step_names_goes_by_time_and_one_on_another_branch_stays_there():
    parent = create(on("cart", "parent").tool("Task", {"subagent_type": "Explore"}, "Found"), 7)
    put(parent, on(None, "unnamed", 0.01, parent_id="parent"), on("tax", "apart", 0.01, parent_id="parent"))
    found = stored("branch", "pull_request", "subagent")
    assert (found["unnamed"], found["apart"]) == (
        {("cart", "acme/shop#7", "subagent")},
        {("tax", "", "subagent")},
    )


def test_any_order_of_import_and_any_deletion_end_the_same():
    builders = [*family(), on("cart", "later", 1), create(on("cart", "again", 3), 8)]
    columns = ("branch", "pull_request", "skill", "subagent")
    for seed, gone in enumerate([builders[0], builders[4]]):
        with emptied():
            put(*(each for each in builders if each is not gone))
            expected = stored(*columns)
        with emptied():
            for each in random.Random(seed).sample(builders, len(builders)):
                put(each)
            delete(Run.objects.get(source_id=gone.run.source_id))
            assert stored(*columns) == expected


def by_branch(chosen):
    shares, whole = breakdowns(chosen, LOCAL, [By.BRANCH], {})["branch"], totals(chosen, LOCAL)
    for name in ("cost_usd", "waste_usd", "model_calls"):
        assert sum(each[name] or 0 for each in shares) == pytest.approx(whole[name], abs=1e-5)
    return {each["name"]: (each["runs"], each["model_calls"], bool(each["waste_usd"])) for each in shares}


@pytest.mark.parametrize("chosen", [Filter(), Filter(since=date(2026, 3, 1))])
def test_the_report_splits_a_run_between_its_branches_once_it_is_profiled(chosen):
    looping = begin(on("main", "looping"), "cart").repeat(12, "make test", "error: no rule", 2)
    put(looping, on("HEAD", "detached"), run("idle", source_id="no calls"))
    assert by_branch(chosen) == {
        **{"main": (1, 2, False), "cart": (1, 12, True)},
        **{None: (1, 1, False), "idle": (1, 0, False)},
    }

    store.save(looping.reply("It grew").run, store.Origin("runs.jsonl", "imported", None))
    assert by_branch(chosen)["main"][:2] == (1, 15)
    for model in (CallSpend, StoredLayout):
        model.objects.all().delete()
    assert by_branch(chosen)["main"][:2] == (1, 15)


def test_a_subagents_waste_is_on_the_branch_that_it_was_handed():
    parent, child, _ = family()
    put(child.repeat(12, "make test", "error: no rule", 2))
    assert set(Finding.objects.values_list("branch", flat=True)) == {""}
    put(parent)
    assert set(Finding.objects.values_list("branch", flat=True)) == {"cart"}


def test_a_pull_request_that_the_period_cuts_is_given_whole_beside_its_part():
    builders = [
        create(on("cart", "a"), 7),
        on("cart", "b", 5),
        create(on("tax", "c", 5), 8),
        on("main", "d", 5),
    ]
    a, b, c, d, _ = (row.cost_usd for row in put(*builders, create(on("old", "e"), 1)))
    found = pull_requests(Filter(since=date(2026, 3, 5)), LOCAL)
    assert [(each.key, each.branch, each.project, each.runs, each.is_cut) for each in found.dearest] == [
        ("acme/shop#7", "cart", "shop", 2, True),
        ("acme/shop#8", "tax", "shop", 1, False),
    ]
    assert (found.dearest[0].usd, found.dearest[0].period_usd) == pytest.approx((a + b, b))
    assert (found.number, found.median_usd, found.without_usd) == pytest.approx((2, (a + b + c) / 2, d))

    page = render_to_string("spend/_pull_requests.html", {"pull_requests": found, "request": None})
    assert f'href="{URL}7"' in page
    assert 'href="/spend/?by=pull-request&amp;key=acme%2Fshop%237"' in page
    assert " ".join(page.split()).count("of it in this period") == 1


def test_with_no_pull_request_all_spend_is_without_one():
    [row] = put(on("main", "alone"))
    assert pull_requests(Filter(), LOCAL) == ([], 0, None, pytest.approx(row.cost_usd), pytest.approx(1))
