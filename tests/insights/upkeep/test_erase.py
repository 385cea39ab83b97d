import copy
import io
import json

import pytest

from ingest.imports import uploads
from ingest.models import Import, Project, Run
from insights.accounts.access import LOCAL
from insights.models import Insight, Status
from insights.pipeline import lifecycle
from insights.pipeline.importing import import_paths
from insights.queries.figures import totals
from insights.queries.filters import Filter
from insights.queries.runs import deletable_runs_named
from insights.upkeep.erase import erase_person, erase_project, erase_runs
from tests.logs import claude_code_log
from tests.people import person
from tests.stored import emptied, put, work
from tests.team_history import calm, stuck, tables_that_hold

pytestmark = pytest.mark.django_db


def erase(source_id):
    count = erase_runs(Run.objects.filter(source_id=source_id))
    work()
    return count


def test_a_run_leaves_no_trace_and_does_not_come_back_when_its_file_grows(tmp_path):
    private = stuck("zebra-run", command="zebra deploy", title="Zebra", branch="zebra")
    (tmp_path / "zebra.jsonl").write_text(claude_code_log(private))
    (tmp_path / "other.jsonl").write_text(claude_code_log(stuck()))
    (tmp_path / "zebra-copy.jsonl").write_text(claude_code_log(private))
    import_paths([tmp_path / "zebra-copy.jsonl"])
    import_paths([tmp_path / "zebra.jsonl", tmp_path / "other.jsonl"])
    lifecycle.set_status(Insight.objects.get(title__contains="zebra"), Status.MUTED)
    assert {"Insight", "CallCounts", "StepPack", "Import", "ImportedFile"} <= tables_that_hold("zebra")

    assert erase("zebra-run") == 1
    assert tables_that_hold("zebra") == set()

    (tmp_path / "zebra.jsonl").write_text(claude_code_log(private.prompt("More on the zebra.")))
    import_paths([tmp_path])
    assert tables_that_hold("zebra") == set()
    assert Run.objects.count() == 1


def test_what_remains_is_as_if_the_run_had_never_come():
    runs = [stuck(f"run-{n}", day=n) for n in range(4)]

    def state():
        return totals(Filter(), LOCAL), set(
            Insight.objects.filter(listed=True).values_list("id", "title", "body")
        )

    with emptied():
        put(*runs[2:])
        expected = state()
    put(*runs)
    erase("run-0")
    erase("run-1")
    assert state() == expected


def test_subagents_go_with_their_parent_and_a_late_one_stays_out():
    put(
        calm("parent"),
        calm("child", parent_id="parent"),
        calm("grandchild", parent_id="child"),
        calm("other"),
    )
    assert erase("parent") == 3
    put(calm("late", parent_id="parent"))
    assert [run.source_id for run in Run.objects.all()] == ["other"]


def test_another_persons_run_with_the_same_id_stays():
    ada, bob = person("ada"), person("bob")
    for each in (ada, bob):
        put(calm("parent"), calm("child", parent_id="parent"), person=each.id)
    assert erase_runs(ada.runs.filter(source_id="parent")) == 2
    assert bob.runs.count() == 2


@pytest.mark.parametrize("forks", [1, 2])
def test_forks_take_over_the_history_that_they_copied(forks):
    original = stuck("a-original", global_keys=True)
    copies = [copy.deepcopy(original) for _ in range(forks)]
    for number, fork in enumerate(copies):
        fork.run.source_id = f"fork-{number}"
        fork.prompt("Try another way.").reply("Done.")
    with emptied():
        put(*copies)
        expected = totals(Filter(), LOCAL)
    put(original, *copies)
    erase("a-original")
    assert totals(Filter(), LOCAL) == expected
    assert expected["waste_usd"] > 0


def test_a_deleted_project_keeps_only_its_name_and_turns_runs_away():
    put(stuck(command="zebra deploy", cwd="/home/dev/secret"), stuck())
    lifecycle.set_status(Insight.objects.get(title__contains="zebra"), Status.FIXED)
    assert erase_project(Project.objects.get(name="secret")) == 1
    work()
    put(stuck(command="zebra again", cwd="/home/dev/secret"))
    assert tables_that_hold("zebra") == set()
    assert tables_that_hold("secret") == {"Project", "Place"}
    assert tables_that_hold("/secret") == set()
    assert {insight.project.name for insight in Insight.objects.all()} == {"shop"}


def test_a_person_loses_their_runs_waiting_uploads_and_name_on_insights(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    ada = person("adalovelace")
    theirs = stuck(command="zebra deploy")
    put(theirs, person=ada.id)
    put(stuck())
    lifecycle.set_owner(Insight.objects.get(title__contains="make build"), "AdaLovelace", by=ada.id)
    uploads.receive(io.BytesIO(claude_code_log(calm()).encode()), "zebra.jsonl", ada.id)

    assert erase_person(ada) == 1
    work()
    put(theirs, person=ada.id)
    assert tables_that_hold("zebra") == set()
    assert tables_that_hold("adalovelace") == {"User"}
    assert not Import.objects.exists() and not list(tmp_path.iterdir())
    assert Run.objects.count() == 1


def test_a_conversation_is_found_by_its_own_id(tmp_path):
    said = [{"role": "user", "content": "Refund order 7"}, {"role": "assistant", "content": "It is done."}]
    tickets = [{"id": f"ticket-{n}", "project": "billing", "messages": said} for n in (48, 481)]
    for name, records in (("tickets", tickets), ("log", [each | {"session_id": "s1"} for each in said])):
        (tmp_path / f"{name}.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in records))
    import_paths([tmp_path])
    put(calm("a__b-7-0123456789abcdef"))
    found = [deletable_runs_named(typed, LOCAL) for typed in ("ticket-48", "s1", "a__b-7", "ticket", "a__b")]
    assert list(map(len, found)) == [1, 1, 1, 0, 0]
    assert found[0][0].source_id.startswith("ticket-48-")


def test_the_command_needs_a_yes_and_leaves_nothing_in_the_data_folder(wheelspin, tmp_path):
    (tmp_path / "run.jsonl").write_text(claude_code_log(stuck("first", command="zebra deploy")))
    wheelspin("import", tmp_path / "run.jsonl")
    assert "--yes" in wheelspin("delete", "run", "first", status=2, input="").stderr
    assert "no project" in wheelspin("delete", "project", "nowhere", "--yes", status=2).stderr
    assert wheelspin("delete", "run", "first", "--yes").stdout == "Deleted 1 run.\n"
    assert not [
        path for path in wheelspin.data.rglob("*") if path.is_file() and b"zebra" in path.read_bytes()
    ]
