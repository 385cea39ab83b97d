import re

import pytest

from ingest.trace import Change, Setting
from insights.detectors import levers
from insights.detectors.shared.versions import ADVISED, release
from insights.fixes import fix_for
from insights.models import Insight
from tests.plan_samples import pausing, short
from tests.stored import put

OLD = "2.1.42"


def missing_the_cache():
    """Runs of an old version that lose the cache after a long pause, a change of thinking, and nothing."""
    paused = pausing(seconds=5000, pauses=2, agent_version=OLD)
    thinking, unexplained = (pausing(day, seconds=1, pauses=2, agent_version=OLD) for day in (0.1, 0.2))
    for call in thinking.run.calls[-2:]:
        call.changed = (Change(Setting.THINKING),)
    return paused, thinking, unexplained


def upgrades():
    """The versions that the insights and their fixes say to upgrade to, by a word of each title."""
    found = {}
    for insight in Insight.objects.filter(kind="cache-rebuild"):
        said = f"{insight.suggestion} {fix_for(insight).summary}"
        if versions := set(re.findall(r"Upgrade Claude Code to (\S+)", said)):
            found[re.search("Pauses|slash|no reason", insight.title)[0]] = versions
    return found


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("version", "advised"),
    [(OLD, ["Pauses", "slash", "no reason"]), ("2.1.100", ["Pauses", "no reason"]), ("2.1.300", [])],
)
def test_one_version_is_advised_and_only_for_what_the_latest_runs_lack(version, advised):
    put(*missing_the_cache())
    put(*(short(1 + n / 100, agent_version=version) for n in range(20)))
    assert Insight.objects.filter(kind="cache-rebuild").count() == 3
    assert upgrades() == {title: {ADVISED} for title in advised}


@pytest.mark.django_db
def test_a_few_who_stay_on_a_faulty_version_are_still_told_to_leave_it():
    put(*missing_the_cache(), *(short(1 + n / 100, agent_version="2.1.300") for n in range(4)))
    assert upgrades() == {"slash": {ADVISED}}
    assert f"where it is still {OLD}" in Insight.objects.get(title__contains="slash").suggestion


def test_the_advised_version_has_every_setting():
    assert max(map(release, levers._CLAUDE_SINCE.values())) <= release(ADVISED)
