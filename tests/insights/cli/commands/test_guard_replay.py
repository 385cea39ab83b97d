import pytest

from ingest.trace import Tokens
from tests.builder import RunBuilder
from tests.insights.live.guard.agents import project, teach
from tests.logs import claude_code_log


def test_given_files_are_replayed_apart_from_the_store_and_with_none_the_store_is(new_wheelspin, shared):
    cases = shared / "cases" / "cycle-of-two", next((shared / "cases").glob("quiet-*"))
    given = new_wheelspin.json("guard", "replay", *cases)
    (trip,) = given["trips"]
    assert given["runs"] > given["tripped_runs"] == 1
    assert given["saved_usd"] == pytest.approx(trip["saved_usd"]) != 0
    assert trip["source_id"] in trip["file"]
    assert not new_wheelspin.data.exists()
    new_wheelspin("import", *cases)
    assert trip["reason"] in new_wheelspin("guard", "replay").stdout


def test_cold_starts_are_counted_above_the_given_amount(wheelspin, tmp_path):
    run = RunBuilder().prompt("Begin").reply("Yes").reply("Done", tokens=Tokens(cache_write_5m=100_000))
    (log := tmp_path / "run.jsonl").write_text(claude_code_log(run.wait(3_600).prompt("Go on")))
    said = wheelspin("guard", "replay", log, "--cold-start-above", "0.1").stdout
    assert "It would have warned of 1 cold start above $0.10, in 1 run." in said


def test_given_files_are_replayed_with_the_tuning_that_the_hook_has_here(new_wheelspin, tmp_path):
    run = RunBuilder().prompt("Go.").repeat(2, "ls", "a")
    (log := tmp_path / "run.jsonl").write_text(claude_code_log(run))
    teach(new_wheelspin.data / "guard", project(thresholds={"call-loop": {"min_rounds": 2}}))
    assert [trip["step"] for trip in new_wheelspin.json("guard", "replay", log)["trips"]] == [2]


def test_files_that_cannot_be_read_are_an_error(wheelspin, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Buy milk.")
    assert "nothing could be read" in wheelspin("guard", "replay", notes, status=2).stderr
