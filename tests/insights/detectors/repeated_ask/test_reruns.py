import pytest

from insights.detectors.repeated_ask import DETECTOR
from insights.fixes import fix_for
from insights.models import Insight
from tests.builder import START, RunBuilder, detect
from tests.insights.fixes.samples import fix_of

ASK = "Rotate the TLS certificate on the edge proxy tonight"
TASK = " ".join(f"The exporter drops column {name} when a row is empty." for name in "abcdefghij")
WEEK = 7 * 24 * 3600


def runs(text=ASK, apart=WEEK, **about):
    """Three runs of one prompt. A list gives each run a value of its own."""
    builders = [RunBuilder(at=START + n * apart).prompt(text).read("a.md") for n in range(3)]
    for number, builder in enumerate(builders):
        for name, value in about.items():
            setattr(builder.run, name, value[number] if isinstance(value, list) else value)
    return builders


RERUNS = {
    "graded": runs(passed=False),
    "rollouts": runs(batch=4),
    "ended by a harness": runs(exit_status="submitted"),
    "scripted, in no folder": runs(cwd=None),
    "a long task in one sitting": runs(TASK, apart=60),
    "tried on several agents": runs(agent=["codex", "pi", "codex"], cwd=["/w/a", "/w/b", "/w/c"]),
    "told what to reply": runs("List the open ports, then reply 'done'"),
}
ASKS = {
    "the same words every week": runs(),
    "the same words in one afternoon": runs(apart=60),
    "a long standing prompt": runs(TASK),
    "a worktree for each run": runs(cwd=["/w/a", "/w/b", "/w/c"]),
    "two agents in one checkout": runs(agent=["codex", "pi", "codex"]),
    "one graded run among others": runs(passed=[True, None, None]),
    "a folder named like a benchmark": runs(cwd="/srv/benchmarks/eval"),
}


@pytest.mark.parametrize("name", [*RERUNS, *ASKS])
def test_trials_are_marked_as_reruns_and_asks_are_not(name):
    [(wording, _)] = detect(DETECTOR, *(RERUNS | ASKS)[name])
    assert ("rerun" in wording.extra) is (name in RERUNS)


@pytest.mark.django_db
@pytest.mark.parametrize("passed", [True, None])
def test_only_a_real_ask_is_in_the_inbox_and_has_a_fix(client, passed):
    fix_of("repeated-ask", *runs(passed=passed))
    insight = Insight.objects.get(kind="repeated-ask")
    is_real = passed is None
    assert insight.experimental is not is_real
    assert fix_for(insight).installable is is_real
    assert (insight.id in client.get("/?period=all").text) is is_real
    assert (insight.id in client.get("/?period=all&status=experimental").text) is not is_real
