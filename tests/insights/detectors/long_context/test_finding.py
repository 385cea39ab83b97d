import pytest

from insights.detectors.long_context import DETECTOR
from tests.builder import detect
from tests.plan_samples import long, short


def test_runs_that_go_on_with_a_large_context_are_one_insight_and_charged_nothing():
    ((wording, findings),) = detect(DETECTOR, long(), short(), long(1))
    assert wording.title.startswith("Claude Code conversations grow to around 196k tokens")
    assert [bool(finding.claim.steps or finding.claim.carry) for finding in findings] == [False, False]


def test_each_agent_has_its_own_insight():
    found = detect(DETECTOR, long(), long(agent="codex"))
    assert [findings[0].subject for _, findings in found] == ["claude-code", "codex"]


def test_it_outlasts_its_fix():
    assert len(detect(DETECTOR, long(), long(1), long(60, calls=0))) == 1


@pytest.mark.parametrize(
    "runs",
    [
        pytest.param(lambda: [short()], id="a small context"),
        pytest.param(lambda: [long(calls=2)], id="it ends as it grows large"),
        pytest.param(lambda: [long(calls=60), *(long(calls=0) for _ in range(12))], id="others lose more"),
    ],
)
def test_it_stays_silent_where_compacting_would_not_pay(runs):
    assert detect(DETECTOR, *runs()) == []


def test_it_stays_silent_with_no_price_and_for_copied_history():
    unpriced, copied = long().timeline(), long().timeline()
    unpriced.rates = [None] * len(unpriced.rates)
    copied.inherited_calls = set(range(len(copied.rates)))
    thresholds = DETECTOR.thresholds()
    assert DETECTOR.across.extract(copied, thresholds) is None
    assert list(DETECTOR.across.compare({1: DETECTOR.across.extract(unpriced, thresholds)}, thresholds)) == []
