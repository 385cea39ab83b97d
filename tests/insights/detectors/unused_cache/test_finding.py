import pytest

from insights.detectors.unused_cache import DETECTOR
from tests.builder import detect
from tests.insights.web.samples import without_times
from tests.plan_samples import long, unpaused


def six(make=unpaused, **fields):
    return [make(day, **fields) for day in range(6)]


def test_subagents_that_never_pause_are_found_apart_from_conversations_that_do():
    ((wording, findings),) = detect(DETECTOR, *six(parent_id="p"), *six(pause=900))
    assert wording.title == "Subagents pay for a longer cache than they need"
    assert "None of them paused" in wording.body
    assert {finding.facts.subagent for finding in findings} == {True}


@pytest.mark.parametrize(
    "runs",
    [
        pytest.param(lambda: six(pause=900), id="each pauses"),
        pytest.param(lambda: six() + six(pause=900) + six(pause=900), id="most pause"),
        pytest.param(lambda: six(long, calls=0), id="the short cache"),
        pytest.param(lambda: six()[:4], id="too few runs"),
        pytest.param(lambda: list(map(without_times, six())), id="no times"),
    ],
)
def test_it_stays_silent_unless_the_shorter_cache_is_shown_to_pay(runs):
    assert detect(DETECTOR, *runs()) == []
