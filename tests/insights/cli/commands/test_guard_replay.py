import pytest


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


def test_files_that_cannot_be_read_are_an_error(wheelspin, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Buy milk.")
    assert "nothing could be read" in wheelspin("guard", "replay", notes, status=2).stderr
