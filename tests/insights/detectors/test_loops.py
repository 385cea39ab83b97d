import pytest

from insights.detectors import busy_poll, call_loop, error_loop, refetch_loop
from insights.timeline.loops import is_garbled
from insights.timeline.timeline import Timeline
from tests.builder import RunBuilder
from tests.ingest.reading import read_runs

DETECTORS = [module.DETECTOR for module in (error_loop, busy_poll, refetch_loop, call_loop)]


def kinds_in(run):
    timeline = Timeline(run)
    return [each.kind for each in DETECTORS if list(each.find(timeline, each.thresholds()))]


def test_each_public_case_is_found_by_its_own_kind_first_and_the_others_by_none(shared):
    ours = {each.kind for each in DETECTORS}
    for row in (shared / "cases" / "EXPECTED.tsv").read_text().splitlines()[1:]:
        case, kinds, *_ = row.split("\t")
        runs = read_runs(path for path in (shared / "cases" / case).rglob("*") if path.is_file())
        found = {kind for run in runs for kind in kinds_in(run)[:1]}
        expected = ours & set(kinds.split("|"))
        assert found <= expected and bool(found) == bool(expected), case


@pytest.mark.parametrize(
    ("command", "garbled"),
    [
        (":ls -la", True),
        ("]}", True),
        ("> pip install rich", True),
        (": > app.log", False),
        (': "${HOME:?}"', False),
        (">&2 echo hello", False),
        ("> app.log && make", False),
        ("(cd api; make)", False),
    ],
)
def test_stray_punctuation_is_told_from_sound_shell(command, garbled):
    assert is_garbled(RunBuilder().bash(command).timeline().acts[0]) is garbled
