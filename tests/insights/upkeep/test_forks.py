"""Deleting runs whose history other runs hold too."""

import copy
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from ingest import store
from ingest.models import Run
from insights.accounts.access import LOCAL
from insights.cli.commands import delete
from insights.text.amounts import money
from insights.upkeep.forks import copies_of
from tests.builder import RunBuilder
from tests.people import browser_of, person

pytestmark = pytest.mark.django_db


def original(name="original", **fields):
    return RunBuilder(name, global_keys=True, **fields).prompt("Begin.").reply("Begun.")


def fork(of, name, **fields):
    """Copy a run, and go on later than it. Names that sort first make the store count the history here."""
    made = copy.deepcopy(of)
    for field, value in {"source_id": name, "parent_id": None, "title": f"Title of {name}", **fields}.items():
        setattr(made.run, field, value)
    return made.wait(600).prompt("Another way.").reply("Done.")


def save(*builders, person=None):
    return [store.save(each.run, store.Origin("runs", "imported", person)).row for each in builders]


def left():
    return set(Run.objects.values_list("source_id", flat=True))


def holders(name):
    groups = copies_of(Run.objects.filter(source_id=name), LOCAL)
    return {group.group: {run.source_id for run in group.named} for group in groups}


def test_of_two_runs_that_part_at_one_moment_the_one_that_ends_later_is_the_fork():
    save(fork(original(), "z"), fork(original(), "a").wait(60).reply("More."))
    assert holders("z") == {"forks": {"a"}}


def test_forks_are_told_from_the_original_and_from_each_other():
    first, child = original(), original("child", parent_id="original")
    early, sibling = fork(first, "a-fork"), fork(first, "b-sibling")
    compacted = fork(early, "a-deep")
    compacted.run.steps, compacted.run.calls = compacted.run.steps[2:], compacted.run.calls[1:]
    save(first.prompt("More.").reply("Yes."), early, sibling, compacted, child, fork(child, "of-child"))
    save(original("unrelated"))
    assert holders("original") == {"forks": {"a-fork", "b-sibling", "a-deep", "of-child"}}
    assert holders("a-fork") == {"forks": {"a-deep"}, "others": {"original", "b-sibling"}}
    assert holders("b-sibling") == {"others": {"original", "a-fork"}}
    assert holders("unrelated") == {}


@pytest.mark.parametrize("ticked", [False, True])
def test_the_page_names_the_forks_says_what_they_keep_and_deletes_them_if_asked(client, ticked):
    first = original()
    (row,) = save(first)
    cost = money(Run.objects.get().cost_usd)
    save(fork(first, "fork"))
    page = client.get(f"/runs/{row.id}/delete/").text
    assert f"1 fork keeps 2 copied steps and their cost, {cost}, unless" in page
    assert "Title of fork" in page and "its cost and its findings are removed" not in page
    client.post(f"/runs/{row.id}/delete/", {"forks": "on"} if ticked else {})
    assert left() == (set() if ticked else {"fork"})


@pytest.mark.parametrize(("ticked", "staying"), [("forks", {"fork"}), ("others", set())])
def test_a_fork_that_went_its_own_way_before_the_original_can_go_with_it_too(client, ticked, staying):
    first = original()
    copied = fork(first, "fork")
    row, _ = save(first.wait(3600).prompt("Back here.").reply("Yes."), copied)
    page = client.get(f"/runs/{row.id}/delete/").text
    assert "Title of fork" in page and "Delete the other run too" in page
    client.post(f"/runs/{row.id}/delete/", {ticked: "on"})
    assert left() == staying


def test_a_colleagues_fork_is_counted_but_neither_named_nor_deleted():
    ada, first = person("ada"), original()
    row, _ = save(first, fork(first, "mine"), person=ada.id)
    (theirs,) = save(fork(first, "theirs"), person=person("bob").id)
    browser = browser_of(ada)
    page = browser.get(f"/runs/{row.id}/delete/").text
    assert "2 forks keep" in page and "Delete 1 of the forks too" in page
    assert "theirs" not in page and str(theirs.id) not in page
    assert browser.delete(f"/api/v1/runs/{row.id}/?forks=true").status_code == 204
    assert left() == {"theirs"}


@pytest.mark.parametrize("route", ["runs/{}", "projects/shop", "people/ada/data"])
def test_the_api_deletes_forks_elsewhere_only_if_asked(route):
    first, admin = original(), browser_of(person("root", admin=True))
    (row,) = save(first, person=person("ada").id)
    save(fork(first, "fork", cwd="/work/blog"))
    address = f"/api/v1/{route.format(row.id)}/"
    assert admin.delete(f"{address}?forks=perhaps").status_code == 400
    assert admin.delete(f"{address}?forks=true").status_code == 204
    assert left() == set()


def test_the_page_of_a_project_offers_the_forks_in_other_projects(client):
    first = original()
    row, *_ = save(first, fork(first, "inside"), fork(first, "outside", cwd="/work/blog"))
    address = f"/settings/projects/{row.project_id}/delete/"
    page = client.get(address).text
    assert "Title of outside" in page and "Title of inside" not in page
    client.post(address, {"name": "shop", "forks": "on"})
    assert left() == set()


@pytest.mark.parametrize(
    ("flags", "answers", "staying"),
    [
        (["--yes"], "", {"fork"}),
        (["--yes", "--forks"], "", set()),
        ([], "y\n\n", {"fork"}),
        ([], "y\ny\n", set()),
        (["--forks"], "n\n", {"original", "fork"}),
    ],
)
def test_the_command_names_the_forks_and_keeps_them_unless_told(monkeypatch, flags, answers, staying):
    first = original()
    save(first, fork(first, "fork"))
    monkeypatch.setattr(delete, "sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True)))
    monkeypatch.setattr(delete, "open_store", lambda: None)
    monkeypatch.setattr("insights.upkeep.tidy.empty_journal", lambda: None)
    ended = CliRunner().invoke(
        delete.command, ["run", "original", *flags], input=answers, catch_exceptions=False
    )
    assert "Title of fork" in ended.output
    assert left() == staying
