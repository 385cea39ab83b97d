"""Runs that belong to nobody are handed to a person, and count once whether the push came first or later."""

import copy
import logging
from collections import Counter
from datetime import UTC, datetime

import pytest
from django.db.models import Sum
from django.test import Client
from msgspec.structs import replace

from ingest.imports import intake
from ingest.imports.feed import Feed
from ingest.models import Assembly, Import, Piece, Run
from ingest.sources.folders import Folder
from ingest.sources.walk import walk
from ingest.store import load
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.models import ContextSpend, Finding, Insight, LiveTrip, StageRecord, Status
from insights.pipeline import doubles, lifecycle
from insights.pipeline.importing import import_paths
from insights.pipeline.settling import try_again
from insights.queries.figures import totals
from insights.queries.filters import Filter
from insights.queries.runs import open_run
from insights.upkeep.erase import erase_person, erase_run
from insights.upkeep.handover import count_unowned, hand_over
from insights.upkeep.retention import expire
from insights.worker.syncing import take_in
from tests.ingest.store.test_labelled import greeted
from tests.logs import claude_code_log, json_lines
from tests.people import bearer, browser_of, person
from tests.stored import emptied, put
from tests.team_history import calm, stuck
from tests.telemetry import as_events, as_transcript, logs

pytestmark = pytest.mark.django_db
FUTURE = datetime(2100, 1, 1, tzinfo=UTC)


@pytest.fixture
def ada():
    return person("ada")


def hand(user):
    hand_over(user, "root")
    pipeline.settle()
    assert not StageRecord.objects.exclude(error="").exists()


def push(path, user):
    for file in walk(path):
        intake.read(file, user.id, False, pipeline.analyse)
    pipeline.settle()


def write(folder, *runs):
    folder.mkdir(exist_ok=True)
    for run in runs:
        (folder / f"{run.run.source_id}.jsonl").write_text(claude_code_log(run))
    return folder


def owners():
    return sorted(Run.objects.values_list("source_id", "person__username"))


def figures():
    runs = Run.objects.order_by("key").values_list("key", "project__name", "step_count", "model_calls")
    findings = Finding.objects.counted().order_by("run__key", "insight")
    return (
        totals(Filter(), LOCAL),
        list(runs),
        list(findings.values_list("insight", "run__key", "waste_tokens")),
        ContextSpend.objects.aggregate(Sum("tokens")),
    )


def part(builder, steps):
    run = copy.deepcopy(builder.run)
    called = {step.call for step in run.steps[steps]}
    return replace(run, steps=run.steps[steps], calls=[call for call in run.calls if call.key in called])


def test_either_order_ends_as_if_the_person_had_sent_it_all(ada):
    whole = stuck("whole", times=12, global_keys=True)
    child = calm("child", parent_id="whole", cwd="/tmp")
    fork = replace(copy.deepcopy(whole.run), source_id="~fork")
    imported, pushed = [part(whole, slice(9)), child], [fork, part(whole, slice(6, None))]
    with emptied():
        put(*imported, *pushed, person=ada.id)
        expected = figures()
    for pushed_first in (False, True):
        with emptied():
            put(*pushed * pushed_first, person=ada.id)
            put(*imported)
            hand(ada)
            put(*pushed * (not pushed_first), person=ada.id)
            assert figures() == expected
            assert {name for _, name in owners()} == {"ada"}


def test_merged_copies_keep_both_addresses_and_their_insight(ada):
    run = stuck()
    [first], [second] = put(run), put(run, person=ada.id)
    insight = Insight.objects.get(listed=True)
    lifecycle.set_status(insight, Status.MUTED, by=ada.id)
    hand(ada)
    assert list(Insight.objects.filter(listed=True).values_list("id", "status")) == [(insight.id, "muted")]
    own, other = browser_of(ada), browser_of(person("root", admin=True))
    for row in (first, second):
        assert own.get(f"/api/v1/runs/{row.id}/").json()["id"] == first.id
        assert [each.get(f"/runs/{row.id}/").status_code for each in (own, other)] == [200, 403]


def test_a_run_stays_in_the_project_that_its_neighbour_told(ada):
    known = calm("known", cwd="/home/dev/checkout", repository="https://example.com/acme/shop")
    beside = calm("beside", cwd="/home/dev/checkout")
    put(known, beside)
    put(beside, person=ada.id)
    hand(ada)
    put(beside.reply("More."), calm("new", cwd="/home/dev/checkout/docs"), person=ada.id)
    assert list(Run.objects.values_list("project__name", flat=True)) == ["shop"] * 3


@pytest.mark.parametrize(("pushed", "expired"), [(slice(None), False), (slice(3), True)])
def test_an_expired_copy_loses_no_waste(ada, pushed, expired):
    run = stuck()
    put(run)
    expected = figures()
    expire(FUTURE)
    put(part(run, pushed), person=ada.id)
    hand(ada)
    assert (figures(), Run.objects.get().expired) == (expected, expired)


def test_of_two_expired_copies_the_longer_gets_the_waste_that_the_other_counted(ada):
    run = stuck(global_keys=True)
    put(run)
    put(run.prompt("Leave it.").reply("I will."), person=ada.id)
    [(insight, _, tokens)] = figures()[2]
    expire(FUTURE)
    hand(ada)
    [(same, _, more)] = figures()[2]
    assert (same, Run.objects.get().step_count) == (insight, len(run.run.steps)) and more >= tokens > 0


@pytest.mark.parametrize("pushed", [("refund",), ("refund", "order", "bill")])
def test_conversations_that_share_an_id_are_paired_by_what_they_say(ada, tmp_path, pushed):
    for name, topics in {"imported": ("order", "refund"), "pushed": pushed}.items():
        (tmp_path / name).write_text(json_lines([greeted(topic, 2) for topic in topics]))
    import_paths([tmp_path / "imported"])
    push(tmp_path / "pushed", ada)
    said = {row.id: load(row).run.steps[2].text for row in Run.objects.all()}
    hand(ada)
    assert {run: load(open_run(run, LOCAL)).run.steps[2].text for run in said} == said
    expected = [(ada.id, 3)] * len({"order", "refund", *pushed})
    assert list(Run.objects.values_list("person", "model_calls")) == expected
    (tmp_path / "again").write_text(json_lines([greeted(topic, 2) for topic in ("refund", "order")]))
    import_paths([tmp_path / "again"])
    push(tmp_path / "again", ada)
    assert list(Run.objects.values_list("person", "model_calls")) == expected
    erase_run(open_run(next(run for run, text in said.items() if "refund" in text), LOCAL))
    for name in ("imported", "again"):  # each has it in another row, and so under another id
        (copied := tmp_path / f"{name} copy").write_text((tmp_path / name).read_text())
        import_paths([copied])
        push(copied, ada)
    assert list(Run.objects.values_list("person", "model_calls")) == expected[1:]


def test_deleted_runs_stay_out_but_deleting_one_of_two_copies_loses_neither(ada):
    gone, hers, theirs = calm("gone"), calm("hers"), calm("theirs")
    rows = put(gone, hers, theirs), put(hers, theirs, person=ada.id)
    for row in (*rows[0][:2], rows[1][1]):
        erase_run(row)
    hand(ada)
    for sender in (None, ada.id):
        put(gone, hers.reply("More."), theirs.reply("More."), person=sender)
    assert owners() == [("hers", "ada"), ("theirs", "ada")]
    assert {row.step_count for row in Run.objects.all()} == {len(hers.run.steps)}


def test_kept_telemetry_is_joined_and_goes_on_under_its_person(ada, tmp_path):
    events = as_events()
    for name, records in {"early": events[:-1], "late": events[2:], "all": events}.items():
        (tmp_path / name).write_text(json_lines([logs(*records)]))
    (tmp_path / "log").write_text(json_lines(as_transcript()))
    with emptied():
        push(tmp_path / "all", ada)
        expected, pieces = figures(), Piece.objects.count()
    import_paths([tmp_path / "early"])
    push(tmp_path / "late", ada)
    for sender in (None, ada.id):
        Feed(Import.Source.OTLP, "service", "service", sender).account(Counter(dropped=1))
    hand(ada)
    assert (figures(), Piece.objects.count()) == (expected, pieces)
    assert Import.objects.get(name="service").files.get().notes == {"dropped": 2}
    import_paths([tmp_path / "all"])
    push(tmp_path / "log", ada)
    assert (owners(), Assembly.objects.get().person) == ([("s1", "ada")], ada)


def test_later_imports_and_sync_go_on_under_the_person_and_other_logs_stay_nobodys(
    ada, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    old = calm("old")
    laptop = write(tmp_path / "laptop", old)
    import_paths([laptop.relative_to(tmp_path)])
    LiveTrip.objects.create(run="live", action="stop", reason="a loop")
    hand(ada)
    write(laptop, calm("new"))
    take_in(Folder(laptop), list(walk(laptop)), starting=False)
    push(laptop, ada)
    assert {*Import.objects.values_list("person"), *LiveTrip.objects.values_list("person")} == {(ada.id,)}

    steps = Run.objects.get(source_id="old").step_count
    elsewhere = write(tmp_path / "elsewhere", old.reply("More."), calm("other"))
    import_paths([elsewhere])
    put(
        calm("child", agent="claude-code", parent_id="old"),
        calm("below", agent="claude-code", parent_id="child"),
    )
    assert owners() == [("below", "ada"), ("child", "ada"), ("new", "ada"), ("old", "ada"), ("other", None)]
    assert Run.objects.get(source_id="old").step_count == steps + 1

    erase_person(ada)
    import_paths([write(tmp_path / "again", old)])
    assert owners() == [("other", None)]


def test_a_merge_that_fails_loses_nothing_and_can_be_tried_again(ada, monkeypatch):
    run = stuck()
    put(run), put(run, person=ada.id)
    hand_over(ada, "root")
    with monkeypatch.context() as broken:
        broken.setattr(doubles, "save", lambda *_: 1 / 0)
        pipeline.settle()
    assert (Run.objects.count(), count_unowned()) == (2, 0)
    assert try_again(StageRecord.objects.exclude(error="")) == 1
    pipeline.settle()
    assert Run.objects.get().person == ada


def test_only_an_admin_hands_over_after_a_confirmation_and_it_is_logged(ada, caplog):
    run, root = stuck(), person("root", admin=True)
    [row], _ = put(run), put(run, person=ada.id)
    member, admin, asked = browser_of(ada), browser_of(root), {"person": ada.id}
    assert member.get(f"/runs/{row.id}/").status_code == 403
    for other in (member, *(Client(headers=bearer(root, scope)) for scope in ("send", "triage"))):
        assert other.post("/people/hand-over/", asked).status_code == 403
    for page in ("/imports/", "/people/"):
        assert [" to nobody" in each.get(page).text for each in (admin, member)] == [True, False]
    assert "Hand 1 run to ada?" in admin.get("/people/hand-over/", asked).text
    assert "Choose an active person" in admin.post("/people/hand-over/", {"person": "x"}, follow=True).text
    assert count_unowned() == 1

    with caplog.at_level(logging.INFO, "insights"):
        assert "Handed 1 run to ada." in admin.post("/people/hand-over/", asked, follow=True).text
    assert "root handed 1 run that belonged to nobody to ada" in caplog.text
    assert (Run.objects.get().person, " to nobody" in admin.get("/imports/").text) == (ada, False)


def test_the_inbox_offers_it_to_the_first_account_alone(client):
    put(stuck())
    assert " to nobody" not in client.get("/").text
    admin = browser_of(person("root", admin=True))
    assert "1 run belongs to nobody" in admin.get("/").text
    person("ada")
    assert " to nobody" not in admin.get("/").text


def test_the_first_account_is_offered_the_runs_and_the_command_needs_a_yes(wheelspin, tmp_path):
    wheelspin("import", write(tmp_path / "logs", calm()))
    assert "`wheelspin user hand-over ada`" in wheelspin("user", "add", "ada", input="").stderr
    assert "give --yes to hand 1 run" in wheelspin("user", "hand-over", "ada", input="", status=2).stderr
    said = wheelspin("user", "add", "bo", "--hand-over").stderr
    assert "Handed 1 run to bo." in said and str(tmp_path / "logs") in said
