import pytest

from ingest.formats import recognise
from ingest.formats.shared.trace_file import TraceFile
from tests.ingest.formats import benchmark_samples as samples
from tests.ingest.formats.benchmark_samples import write
from tests.ingest.reading import read_runs

INSTANCE = "acme__dates-12"


def trajectory(folder):
    return write(folder, f"{INSTANCE}/{INSTANCE}.traj", samples.swe_agent())


@pytest.mark.parametrize(
    ("name", "report", "passed"),
    [
        ("m.first.json", {"resolved_ids": [INSTANCE]}, True),
        ("first/sb-cli-reports/all.json", {"total_instances": 1, "empty_patch_ids": [INSTANCE]}, False),
        (f"first/logs/{INSTANCE}/report.json", {INSTANCE: {"resolved": True}}, True),
        (f"first/{INSTANCE}/report.json", {"resolved": False}, False),
        ("m.first.json", {"resolved_ids": ["acme__dates-13"]}, None),
    ],
)
def test_a_grade_comes_from_the_report_beside_the_run(tmp_path, name, report, passed):
    write(tmp_path, name, report)
    assert read_runs([trajectory(tmp_path / "first")])[0].passed is passed


def test_a_report_does_not_grade_another_attempt_at_the_same_task(tmp_path):
    write(tmp_path, "m.first.json", {"resolved_ids": [INSTANCE]})
    runs = read_runs([trajectory(tmp_path / "first"), trajectory(tmp_path / "second")])
    assert [run.passed for run in runs] == [True, None]


def test_a_report_outside_what_was_imported_is_not_read(tmp_path):
    write(tmp_path, "m.first.json", {"resolved_ids": [INSTANCE]})
    file = TraceFile(trajectory(tmp_path / "first"), f"{INSTANCE}/{INSTANCE}.traj")
    assert [run.passed for run in recognise(file).read(file)] == [None]


def test_a_simulation_saved_by_itself_takes_its_model_from_the_results(tmp_path):
    results = samples.tau2()
    write(tmp_path, "results.json", {"info": results["info"]})
    [run] = read_runs([write(tmp_path, "simulations/sim-1.json", results["simulations"][0])])
    assert (run.service, run.calls[0].model) == ("tau2-bench rail", "m")
