import copy
from importlib import import_module

import pytest
from django.apps import apps
from msgspec.structs import replace

from ingest.models import Step
from insights.accounts.access import LOCAL
from insights.queries.figures import totals
from insights.queries.filters import Filter
from insights.reports.formats import render
from tests.builder import RunBuilder
from tests.stored import put

pytestmark = pytest.mark.django_db


def parent(source_id="a", **fields):
    builder = RunBuilder(source_id, **fields).prompt("Review it")
    for child in ("one", "two", "two"):
        builder.tool("Task", {"prompt": child}, "Done", child=f"{source_id}:{child}")
    return builder


def child(name):
    return RunBuilder(f"a:{name}", parent_id="a").reply("Done")


def missing(**chosen):
    return totals(Filter(**chosen), LOCAL).get("missing_subagents")


def test_pages_and_reports_say_that_spend_is_incomplete_until_every_subagent_is_here(client):
    [row] = put(parent())
    assert (missing(), missing(agent="other")) == (2, None)
    assert "started 2 subagents whose usage is not here" in client.get(f"/runs/{row.id}/").text
    assert "Spend is incomplete: the usage of 2 subagents" in render("md", Filter(), LOCAL)
    put(child("one"))
    assert "Spend is incomplete: the usage of 1 subagent " in client.get("/?period=all").text
    put(child("two"))
    assert missing() is None
    assert "incomplete" not in client.get(f"/runs/{row.id}/").text + client.get("/?period=all").text


def test_a_subagent_whose_log_has_no_usage_is_missing_too():
    blank = child("two").run
    put(parent(), child("one"), replace(blank, calls=[replace(call, tokens=None) for call in blank.calls]))
    assert missing() == 1


@pytest.mark.parametrize("fork_id", ["0-fork", "z-fork"])
def test_a_fork_does_not_miss_the_subagents_of_the_history_that_it_copied(fork_id):
    original = parent(global_keys=True).run
    fork = replace(copy.deepcopy(original), source_id=fork_id)
    for step in fork.steps:
        step.child = step.child and step.child.replace("a:", f"{fork_id}:")
    put(original, fork, child("one"))
    assert missing() == 1


def test_the_upgrade_finds_the_subagents_that_stored_steps_name():
    put(parent(), child("one"))
    Step.objects.update(child_key=None)
    import_module("ingest.migrations.0008_subagents_and_requests").note_subagents(apps, None)
    assert missing() == 1
