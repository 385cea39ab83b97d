import random
import shutil

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ingest import store
from ingest.models import Place, Project, Run
from ingest.store.places import upgrade
from ingest.store.projects import Ambiguous, named, one_named
from ingest.trace.projects import _checkout
from insights import pipeline
from insights.models import Analysis, Insight, Tuning
from insights.pipeline.rollups import ROLL_UP
from insights.pipeline.runner import run_due
from insights.upkeep.erase import erase_project
from tests.builder import RunBuilder
from tests.checkouts import PAYMENTS, SEARCH, checkout
from tests.people import person
from tests.stored import by_hand, emptied

pytestmark = pytest.mark.django_db
RULE = {"kind": "", "text": "make deploy"}


def save(name, cwd=None, repository=None, by=None, local=False, steps=1, **fields):
    builder = RunBuilder(name, cwd=cwd, repository=repository, **fields).repeat(steps, "ls")
    return store.save(builder.run, store.Origin("runs.jsonl", "imported", by, local))


def shown():
    return dict(Run.objects.values_list("source_id", "project__name"))


def state():
    return shown(), set(Project.objects.filter(retired=False).values_list("key", "name"))


def project_of(name):
    return Run.objects.get(source_id=name).unmerged_project


def as_stored_by_the_first_release():
    """Leave what its migrated store holds: a project for each short name, and no keys or places."""
    names = dict(Run.objects.values_list("id", "clue_name"))
    newer = list(Project.objects.values_list("id", flat=True))
    for project in newer:
        Project.objects.filter(id=project).update(name=f"Newer {project}")
    for run, name in names.items():
        old, _ = Project.objects.get_or_create(name=name)
        for model in (Analysis, Insight):
            model.objects.filter(project__runs=run).update(project=old)
        with by_hand():
            Run.objects.filter(id=run).update(project=old, unmerged_project=old, place=None, clue_name="")
    Place.objects.all().delete()
    run_due(ROLL_UP)
    Project.objects.filter(id__in=newer).delete()


def test_a_folder_joins_its_repository_until_a_second_has_that_name():
    save("folder", "/home/ann/backend")
    first = project_of("folder")
    save("payments", "/app", PAYMENTS)
    assert shown() == {"folder": "backend", "payments": "backend"}
    save("search", "/app", SEARCH)
    assert shown() == {"folder": "backend", "payments": "payments/backend", "search": "search/backend"}
    assert (project_of("payments").id, project_of("payments").key) == (
        first.id,
        "github.com/payments/backend",
    )


def test_owner_and_name_join_the_one_repository_that_has_them():
    save("benchmark", "/testbed", "payments/backend")
    save("github", None, PAYMENTS)
    assert Project.objects.get().key == "github.com/payments/backend"
    save("gitlab", None, "https://gitlab.com/payments/backend")
    assert shown() == {
        "benchmark": "payments/backend",
        "github": "github.com/payments/backend",
        "gitlab": "gitlab.com/payments/backend",
    }


@pytest.mark.parametrize(
    "cwd",
    [
        "/home/ann/pay/backend",
        "/home/ann/pay/backend/services/billing",
        "/home/ann/pay/backend/tmp",
        "/home/ann/pay/backend/.claude/worktrees/otter",
        "/home/ann/pay/backend-worktrees/login/docs",
    ],
)
def test_a_subfolder_or_worktree_belongs_to_the_repository_recorded_there(cwd):
    save("folder", cwd)
    save("search", "/home/ann/search/backend", SEARCH)
    save("payments", "/home/ann/pay/backend/src", PAYMENTS)
    assert shown()["folder"] == "payments/backend"
    assert {name for _, name in state()[1]} == {"payments/backend", "search/backend"}


def test_the_nearest_checkout_counts_and_one_that_held_two_repositories_does_not():
    save("outer", "/home/ann/all", "acme/all")
    save("inner", "/home/ann/all/shop", "acme/shop")
    save("inside", "/home/ann/all/shop/web")
    assert shown()["inside"] == "shop"
    save("other", "/home/ann/all/shop", "acme/blog")
    assert shown()["inside"] == "web"


@pytest.mark.parametrize(
    "folder", ["/", "/home/ann", "/home/ann/code", "/tmp", "/workspace", "/app", "/testbed"]
)
def test_a_home_folder_or_a_sandbox_captures_nothing(folder):
    save("recorded", folder, PAYMENTS)
    save("same", folder, service="bot")
    save("below", f"{folder}/blog", service="blog")
    assert shown() == {"recorded": "backend", "same": "bot", "below": "blog"}


def test_a_checkout_with_an_inner_folders_name_does_not_capture_its_neighbours():
    save("recorded", "/home/ann/clients/lib", "acme/lib")
    save("neighbour", "/home/ann/clients/blog")
    assert shown()["neighbour"] == "blog"


def test_what_one_person_sends_says_nothing_of_anothers_folders_or_subagents():
    save("ann", "/home/ann/shop/web", by=person("ann").id, parent_id="bob")
    save("bob", "/home/ann/shop", PAYMENTS, by=person("bob").id)
    assert shown() == {"ann": "web", "bob": "backend"}


def test_subagents_follow_their_parent_unless_they_recorded_a_repository():
    save("grandchild", "/tmp/scratch", parent_id="child")
    save("child", "/home/ann/notes", parent_id="parent")
    save("elsewhere", None, "acme/blog", parent_id="parent")
    save("parent")
    save("parent", None, PAYMENTS, steps=2)
    assert shown() == dict.fromkeys(["parent", "child", "grandchild"], "backend") | {"elsewhere": "blog"}
    assert {name for _, name in state()[1]} == {"backend", "blog"}


def test_runs_that_are_each_others_parents_are_stored_and_upgraded():
    save("one", "/home/ann/shop", parent_id="two")
    save("two", "/home/ann/shop", parent_id="one")
    as_stored_by_the_first_release()
    upgrade()
    assert shown() == {"one": "shop", "two": "shop"}


def test_a_growing_run_keeps_its_repository_when_its_checkout_has_gone(tmp_path):
    folder = checkout(tmp_path / "copy", origin=PAYMENTS)
    save("run", str(folder), local=True)
    save("run", str(folder), steps=2)
    assert project_of("run").key == "github.com/payments/backend"


def test_a_service_with_a_slash_keeps_its_whole_name():
    save("service", service="Team/Backend")
    save("payments", None, PAYMENTS)
    assert shown() == {"service": "team/backend", "payments": "backend"}
    assert one_named("backend") == project_of("payments")


def random_runs(chance):
    remotes = [
        PAYMENTS,
        SEARCH,
        "payments/backend",
        "https://b.com/payments/backend",
        "acme/web",
        "/srv/backend",
    ]
    folders = ["/home/ann/backend", "/home/ann/copy", "/home/bob/backend", "/home/ann", "/workspace"]
    below = ["", "", "/web", "/web/docs", "/.worktrees/one"]
    return [
        {
            "name": f"run-{number}",
            "cwd": chance.choice(folders) + chance.choice(below),
            "repository": chance.choice(remotes) if chance.random() < 0.35 else None,
            "parent_id": f"run-{chance.randrange(number)}" if number and chance.random() < 0.3 else None,
        }
        for number in range(9)
    ]


@pytest.mark.parametrize("seed", range(12))
def test_any_order_of_import_and_an_upgrade_give_the_same_projects(seed):
    chance = random.Random(seed)
    runs, states = random_runs(chance), []
    for upgraded in (0, 0, 5, len(runs)):
        chance.shuffle(runs)
        with emptied():
            for number, run in enumerate(runs, 1):
                save(**run)
                if number == upgraded:
                    as_stored_by_the_first_release()
            upgrade()
            states.append(state())
    assert all(each == states[0] for each in states)


def test_only_runs_that_move_or_are_renamed_are_analysed_again():
    def revisions():
        return dict(Run.objects.values_list("source_id", "revision"))

    save("folder", "/home/ann/backend")
    save("subfolder", "/home/ann/backend/web")
    before = revisions()
    save("payments", "/home/ann/backend", PAYMENTS)
    joined = revisions()
    assert joined["folder"] == before["folder"] and joined["subfolder"] > before["subfolder"]
    save("search", None, SEARCH)
    assert all(revisions()[name] > revision for name, revision in joined.items())


def test_the_work_for_a_run_does_not_grow_with_the_store():
    def queries(number):
        with CaptureQueriesContext(connection) as made:
            save(f"recorded-{number}", f"/home/ann/{number}/backend", PAYMENTS)
            save(f"folder-{number}", f"/home/bob/{number}/backend")
        return len(made)

    assert len({queries(number) for number in range(12)}) <= 2  # the first makes the project


def test_settings_and_a_merge_survive_a_join_a_rename_and_a_split():
    save("folder", "/home/ann/backend")
    save("shop", "/home/ann/shop")
    pipeline.tune(project_of("folder"), {"repeated-ask": {"min_runs": 4}}, [RULE])
    pipeline.merge_projects(project_of("folder"), project_of("shop"))
    save("payments", None, PAYMENTS)
    save("search", None, SEARCH)
    assert shown() == {"folder": "shop", "shop": "shop", "payments": "shop", "search": "search/backend"}
    assert project_of("folder") != project_of("payments")
    pipeline.settle()
    for name in ("folder", "payments"):
        tuning = Tuning.of(project_of(name).id)
        assert (tuning.thresholds, tuning.ignore) == ({"repeated-ask": {"min_runs": 4}}, [RULE])
    assert Tuning.of(project_of("search").id).ignore == []


def test_a_subfolders_project_hands_over_its_settings_its_merges_and_its_address(client):
    save("subfolder", "/home/ann/shop/web")
    save("copy", "/home/ann/web-copy")
    save("shop", None, "acme/shop")
    web, shop = project_of("subfolder"), project_of("shop")
    pipeline.tune(web, {"repeated-ask": {"min_runs": 4}}, [RULE])
    pipeline.tune(shop, {"repeated-ask": {"min_runs": 5}}, [])
    pipeline.merge_projects(project_of("copy"), web)
    save("recorded", "/home/ann/shop", "acme/shop")
    assert set(shown().values()) == {"shop"}
    pipeline.settle()
    tuning = Tuning.of(shop.id)
    assert (tuning.thresholds, tuning.ignore) == ({"repeated-ask": {"min_runs": 5}}, [RULE])
    page = client.get(f"/settings/projects/{web.id}/", follow=True)
    assert page.redirect_chain == [(f"/settings/projects/{shop.id}/", 302)]
    assert "Retired" not in page.text + client.get("/settings/").text


def test_a_folder_that_somebody_merged_stays_where_they_put_it():
    save("subfolder", "/home/ann/shop/web")
    save("blog", "/home/ann/blog")
    pipeline.merge_projects(project_of("subfolder"), project_of("blog"))
    save("shop", "/home/ann/shop", "acme/shop")
    assert shown() == {"subfolder": "blog", "blog": "blog", "shop": "shop"}


def test_a_deleted_repository_turns_away_its_own_runs_and_not_its_namesakes():
    save("payments", "/home/ann/pay", PAYMENTS)
    save("folder", "/home/bob/backend")
    erase_project(project_of("payments"))
    assert save("by name", "/home/cat/backend") is store.Result.ERASED
    save("search", None, SEARCH)
    for cwd, repository in [
        (None, "payments/backend"),
        ("/home/ann/pay/web", None),
        ("/home/bob/backend", None),
    ]:
        assert save("later", cwd, repository) is store.Result.ERASED
    assert shown() == {"search": "search/backend"}


def test_a_project_deleted_by_the_first_release_turns_away_all_of_its_name():
    Project.objects.create(name="backend", blocked=True)
    save("shop", "/home/ann/shop", "acme/shop")
    for cwd, repository in [(None, PAYMENTS), (None, SEARCH), ("/home/ann/shop/backend", None)]:
        assert save("later", cwd, repository) is store.Result.ERASED
    assert sorted(Project.objects.values_list("name", flat=True)) == ["backend", "shop"]


def test_an_upgrade_splits_a_project_and_leaves_its_row_with_most_runs():
    for name, remote in [("one", SEARCH), ("two", SEARCH), ("three", PAYMENTS)]:
        save(name, None, remote)
    as_stored_by_the_first_release()
    old = Project.objects.get()
    Tuning.objects.create(project=old, ignore=[RULE])
    pipeline.settle()
    assert shown() == {"one": "search/backend", "two": "search/backend", "three": "payments/backend"}
    assert project_of("one") == old
    assert [tuning.ignore for tuning in Tuning.objects.all()] == [[RULE], [RULE]]


def test_an_upgrade_asks_local_checkouts_and_else_keeps_the_name_that_they_gave(tmp_path):
    for name, remote in [("payments", PAYMENTS), ("search", SEARCH), ("gone", "acme/shop")]:
        save(name, str(checkout(tmp_path / name, origin=remote)), local=True)
    before = shown()
    as_stored_by_the_first_release()
    shutil.rmtree(tmp_path / "gone")
    _checkout.cache_clear()
    upgrade()
    assert shown() == before == {"payments": "payments/backend", "search": "search/backend", "gone": "shop"}


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        (" Backend ", {"payments", "search", "folder"}),
        ("folder:backend", {"folder"}),
        ("payments/backend", {"payments"}),
        ("gitlab.com/search/backend", {"search"}),
        ("https://github.com/Payments/backend.git", {"payments"}),
        ("git@github.com:acme/shop.git", {"shop"}),
        ("billing", {"payments"}),
        *(
            (text, set())
            for text in ("other/backend", "b.com/search/backend", "folder:shop", "end", "", "\0")
        ),
    ],
)
def test_a_name_means_the_projects_that_it_fits(namesakes, text, runs):
    assert set(named(text)) == {project_of(name) for name in runs}


def test_where_one_project_is_needed_an_unclear_name_is_refused_with_the_choices(namesakes):
    with pytest.raises(Ambiguous, match="folder:backend, payments/backend, search/backend"):
        one_named("backend")
    with pytest.raises(Ambiguous, match="give payments/backend"):
        one_named("billing")
    assert one_named("search/backend") == project_of("search")
    assert one_named("blog") is None


@pytest.fixture
def namesakes():
    save("payments", "/home/ann/pay", PAYMENTS)
    save("subfolder", "/home/ann/pay/billing")
    save("search", None, SEARCH)
    save("folder", "/home/ann/backend")
    save("shop", None, "acme/shop")
