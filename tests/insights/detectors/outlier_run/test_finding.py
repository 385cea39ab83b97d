import pytest

from ingest.trace import Outcome
from insights.detectors.outlier_run import DETECTOR
from insights.ledger.claim import Claim
from tests.builder import RunBuilder, detect


def run(calls, turns=1, failed=0, seconds=1, **fields):
    builder = RunBuilder(**fields)
    for _ in range(turns):
        builder.prompt("Find the parcel")
        for n in range(calls):
            builder.tool("get_parcel", {"id": n}, "", Outcome.ERROR if n < failed else Outcome.OK, seconds)
    return builder


def usual(count=24):
    return [run(8 + n % 5) for n in range(count)]


@pytest.mark.parametrize(
    ("odd", "said"),
    [
        ({"calls": 200}, "200 calls for a request, against a usual 10"),
        ({"calls": 20, "failed": 14}, "70% of its calls failed"),
        ({"calls": 20, "seconds": 300}, "300 seconds a call"),
    ],
)
def test_says_how_a_run_differs_and_charges_nothing(odd, said):
    [(wording, [finding])] = detect(DETECTOR, *usual(), run(**odd))
    assert said in wording.body
    assert (finding.claim, finding.span) == (Claim(), (1, odd["calls"]))


@pytest.mark.parametrize(
    "odd",
    [{"calls": 10, "turns": 30}, {"calls": 1}, {"calls": 3, "failed": 3}, {"calls": 200, "parent_id": "a"}],
    ids=["a long conversation", "a quick run", "a short failure", "a lone subagent"],
)
def test_stays_silent_for(odd):
    assert detect(DETECTOR, *usual(), run(**odd)) == []


def test_one_long_wait_does_not_make_a_run_slow():
    assert detect(DETECTOR, *usual(), run(20).tool("get_parcel", {}, seconds=9_000)) == []


def test_needs_enough_runs_to_tell():
    assert detect(DETECTOR, *usual(10), run(200)) == []


def test_runs_that_always_vary_widely_have_no_outlier():
    assert detect(DETECTOR, *(run(2 ** (n % 8)) for n in range(24))) == []
