"""One subject's failure is recorded and shown, holds up no other, and can be tried again."""

import os
import signal
from unittest import mock

import pytest
from msgspec.structs import replace

from ingest import store
from ingest.jobs import processes
from ingest.store.database import pack
from insights import pipeline
from insights.detectors.registry import DETECTORS
from insights.models import Finding, Insight, Signal, StageRecord, Status
from insights.pipeline import charge, detect, lifecycle, runner
from insights.pipeline.compare import request_comparisons
from insights.pipeline.replay import REPLAY
from tests.builder import RunBuilder
from tests.insights.pipeline.samples import looping, report, stumbling
from tests.people import person
from tests.stored import put, work

pytestmark = pytest.mark.django_db


def failed():
    return list(StageRecord.objects.exclude(error="").values_list("stage", "run__source_id", "error"))


def wastes():
    return {each["project"]: each["waste_usd"] for each in report()["insights"]}


def try_again(client):
    assert client.post("/imports/set-aside/").status_code == 302
    work()


def break_for(monkeypatch, owner, name, is_bad):
    """Make a function raise for some arguments. Gives the list of those calls."""
    function, tries = getattr(owner, name), []

    def broken(*arguments):
        if is_bad(*arguments):
            tries.append(arguments)
            raise ValueError("no good")
        return function(*arguments)

    monkeypatch.setattr(owner, name, broken)
    return tries


def test_a_run_whose_charging_raises_stays_uncharged_and_is_shown_until_it_is_tried_again(
    client, monkeypatch
):
    with monkeypatch.context() as broken:
        tries = break_for(broken, charge, "profile_of", lambda run, *_: run.source_id == "bad")
        bad, _ = put(looping("bad"), looping("good", cwd="/home/dev/blog"))
        pipeline.settle()
    assert (len(tries), failed()) == (1, [("charge", "bad", "ValueError: no good")])
    assert set(Finding.objects.filter(run=bad).values_list("charged", flat=True)) == {False}
    assert wastes()["blog"] > 0
    assert report()["incomplete"] == [{"path": "runs.jsonl", "notes": {"runs whose analysis failed": 1}}]
    for page in ("/imports/", f"/runs/{bad.id}/"):
        assert "ValueError: no good" in client.get(page).text
    assert "set aside" in client.get("/").text

    try_again(client)
    assert (failed(), wastes()["shop"]) == ([], wastes()["blog"])
    assert "Set aside" not in client.get("/imports/").text


def test_a_run_whose_analysis_raises_is_tried_once_and_again_when_it_changes(monkeypatch, caplog):
    tries = break_for(monkeypatch, detect, "_run_detectors", lambda run, *_: run.step_count == 5)
    [bad] = put(looping("bad"))
    pipeline.settle()
    assert (len(tries), failed()) == (1, [("detect", "bad", "ValueError: no good")])
    assert f"The run {bad.id} is set aside" in caplog.text
    put(looping("bad").reply("I give up."))
    assert (failed(), list(wastes())) == ([], ["shop"])


def test_a_failed_detector_alone_is_run_when_the_run_is_tried_again(client, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setitem(DETECTORS, "error-loop", replace(DETECTORS["error-loop"], find=lambda *_: 1 / 0))
        put(looping("a"))
    assert failed() == [("detect", "a", "error-loop: ZeroDivisionError: division by zero")]
    monkeypatch.setitem(DETECTORS, "echo", replace(DETECTORS["echo"], find=lambda *_: 1 / 0))
    try_again(client)
    assert (failed(), [each["kind"] for each in report()["insights"]]) == ([], ["error-loop"])


@pytest.mark.parametrize("kind", ["recurring-error", "patterns"])
@pytest.mark.parametrize(
    "damage", [b"not compressed", pack([1, 2]), pack("text")[:-2]], ids=["bytes", "shape", "cut"]
)
def test_a_damaged_signal_sets_its_run_aside_and_is_made_anew(client, kind, damage):
    bad, *_ = put(*map(stumbling, "abc"))
    Signal.objects.filter(run=bad, kind=kind).update(data=damage)
    put(stumbling("d").bash("ls").bash("pwd"))
    assert failed() == [("detect", "a", f"{kind}: its stored signal could not be read")]
    assert {each["source_id"] for each in report()["insights"][0]["evidence"]} >= {"b", "c", "d"}
    health = client.get("/healthz")
    assert (health.status_code, health.json()["analysis"]) == (200, "incomplete")

    try_again(client)
    assert (failed(), report()["insights"][0]["runs"]) == ([], 4)
    assert Signal.objects.filter(run=bad, kind=kind).exists()
    assert "analysis" not in client.get("/healthz").json()


def test_a_comparison_that_raises_keeps_its_findings_and_is_shown(client, monkeypatch):
    [run, *_] = put(*map(stumbling, "abc"))
    old = DETECTORS["recurring-error"]
    monkeypatch.setitem(
        DETECTORS, old.kind, replace(old, across=replace(old.across, compare=lambda *_: 1 / 0))
    )
    request_comparisons(run.project_id)
    pipeline.settle()
    assert failed() == [("compare recurring-error", None, "ZeroDivisionError: division by zero")]
    assert report()["insights"][0]["runs"] == 3
    assert "compare recurring-error" in client.get("/imports/").text


def test_an_insight_that_cannot_be_worded_is_listed_and_shown_as_failed(monkeypatch):
    monkeypatch.setitem(DETECTORS, "error-loop", replace(DETECTORS["error-loop"], word=lambda _: 1 / 0))
    put(looping("a"))
    assert failed() == [("publish", None, "ZeroDivisionError: division by zero")]
    assert wastes()["shop"] > 0


def test_ctrl_c_puts_no_run_under_suspicion(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    for name in "ab":
        store.save(looping(name).run, store.Origin("runs.jsonl", "imported"))
    monkeypatch.setattr(detect, "_run_detectors", interrupt)
    with pytest.raises(KeyboardInterrupt):
        pipeline.settle()
    assert (len(detect.DETECT.due()), StageRecord.objects.filter(open_attempts__gt=0).count()) == (2, 0)


@pytest.fixture
def deadly(transactional_db, monkeypatch, tmp_path):
    """Three runs, of which "bad" kills whichever process analyses it, for as long as this file exists."""
    poison, run_detectors = tmp_path / "poison", detect._run_detectors
    poison.touch()

    def killing(run, *rest):
        if run.source_id == "bad" and poison.exists():
            os.kill(os.getpid(), signal.SIGKILL)
        return run_detectors(run, *rest)

    monkeypatch.setattr(detect, "_run_detectors", killing)
    monkeypatch.setattr(processes, "_start_method", lambda: "fork")
    monkeypatch.setattr(runner, "_GRACE", ())
    for name in ("a", "bad", "c"):
        store.save(looping(name).run, store.Origin("runs.jsonl", "imported"))
    with processes.new_pool(1) as worker, pytest.raises(runner.BrokenProcessPool):
        worker.submit(pipeline.settle).result()
    return poison


def test_a_run_that_kills_the_worker_is_set_aside_and_only_ever_tried_in_a_child(deadly, client):
    pipeline.settle()
    assert (failed(), report()["insights"][0]["runs"]) == ([("detect", "bad", runner.KILLED)], 2)
    assert len(REPLAY.due()) == 2
    assert runner.KILLED in client.get("/imports/").text

    put(looping("bad").reply("More of it."))
    try_again(client)
    assert failed() == [("detect", "bad", runner.KILLED)]

    deadly.unlink()
    try_again(client)
    assert (failed(), report()["insights"][0]["runs"]) == ([], 3)


def test_a_run_that_was_only_under_way_when_the_worker_died_is_not_blamed(deadly):
    deadly.unlink()
    pipeline.settle()
    assert (failed(), report()["insights"][0]["runs"]) == ([], 3)


def test_a_run_that_takes_the_parent_along_each_time_is_set_aside_untried(deadly):
    deadly.unlink()
    StageRecord.objects.filter(stage="detect", run__source_id="bad").update(open_attempts=runner.MOST_DEATHS)
    pipeline.settle()
    assert failed() == [("detect", "bad", runner.KILLED)]


def test_a_member_sees_and_tries_only_their_own_and_an_admin_reads_nobody_elses_error(client, monkeypatch):
    ada, bob, admin = person("ada"), person("bob"), person("boss", admin=True)
    break_for(monkeypatch, detect, "_run_detectors", lambda *_: True)
    put(looping("private-run"), person=ada.id)
    shown = {}
    for viewer in (ada, admin, bob):
        client.force_login(viewer)
        text = client.get("/imports/").text
        shown[viewer] = ["Set aside" in text, "private-run" in text, "no good" in text]
    assert shown == {ada: [True, True, True], admin: [True, False, False], bob: [False, False, False]}
    client.post(f"/imports/set-aside/{StageRecord.objects.exclude(error='').get().id}/")
    assert len(failed()) == 1


@pytest.fixture
def detectors():
    """The registry, which is put back in its order."""
    with mock.patch.dict(DETECTORS):
        yield DETECTORS


@pytest.mark.parametrize("kind", ["error-loop", "recurring-error", "routine"])
def test_an_insight_whose_detector_was_removed_keeps_its_words_on_every_page(client, detectors, kind):
    chores = [
        RunBuilder(f"chore-{n}").bash("make docs").bash("make dist").bash("twine upload") for n in range(3)
    ]
    put(looping("loop"), *map(stumbling, "abc"), *chores)
    insight = Insight.objects.get(kind=kind)
    run = insight.findings.first().run_id
    [before] = [each for each in report()["insights"] if each["id"] == insight.id]
    del detectors[kind]
    record = f"/api/v1/insights/{insight.id}/"
    for settled in (False, True):
        if settled:
            lifecycle.set_status(insight, Status.FIXED)
            pipeline.settle()
        for page in (
            *("/", "/?status=all", insight.get_absolute_url(), f"/runs/{run}/", "/report/", "/patterns/"),
            *(record, f"{record}fix/", "/api/v1/insights/", "/api/v1/report/", "/api/v1/report/team/"),
        ):
            assert client.get(page).status_code == 200, page
    after = client.get(record).json()
    assert (after["title"], failed()) == (before["title"], [])
    assert 0 < after["waste_usd"] <= before["waste_usd"]  # what had folded into it now claims its own
    assert "has been removed" in client.get(insight.get_absolute_url()).text
