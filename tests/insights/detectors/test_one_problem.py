"""A loop of turns, compactions or subagents is one insight with a fix, whatever other kinds see in it."""

import pytest

from ingest.trace import Author
from insights.detectors.fix import Form
from insights.fixes import fix_for
from insights.models import Insight
from tests.builder import RunBuilder
from tests.insights.detectors.compaction_loop.test_finding import rounds
from tests.insights.detectors.forced_turns.test_finding import NUDGE, says_nothing
from tests.insights.detectors.subagent_relay.test_finding import BRIEF, chain
from tests.insights.pipeline.samples import report
from tests.stored import put

pytestmark = pytest.mark.django_db


def only_insight(*runs):
    put(*runs)
    (insight,), totals = report()["insights"], report()["totals"]
    assert 0 < insight["waste_usd"] < totals["cost_usd"]
    return insight["kind"], fix_for(Insight.objects.get(id=insight["id"]))


def test_forced_turns_cover_the_failures_and_compactions_within_them():
    run = RunBuilder().prompt("Deploy it.").reply("I have no key.")
    for n in range(16):
        run.prompt("Stop hook feedback:\nNot deployed.", Author.HARNESS)
        if n % 4 == 3:
            run.compact()
        run.bash("ssh deploy@build", "Permission denied (publickey).", 255).reply("I have no key.")
    kind, fix = only_insight(run)
    assert (kind, fix.form) == ("forced-turns", Form.HABIT)


@pytest.mark.parametrize(
    ("again", "kind"),
    [
        (lambda run: run.prompt(NUDGE, Author.HARNESS), "forced-turns"),
        (RunBuilder.compact, "compaction-loop"),
    ],
)
def test_empty_replies_and_summaries_are_charged_though_they_left_no_step(again, kind):
    run = RunBuilder().prompt("Deploy it.")
    for _ in range(6):
        again(says_nothing(run))
    assert only_insight(run)[0] == kind


def test_a_compaction_loop_gets_a_rule_that_names_the_largest_file():
    kind, fix = only_insight(rounds(5))
    assert kind == "compaction-loop"
    assert "`ledger.go`" in fix.rule


def test_a_chain_of_subagents_gets_a_rule_and_the_setting_that_rules_it_out():
    kind, fix = only_insight(*chain([BRIEF] * 5))
    assert kind == "subagent-relay"
    assert "do your task yourself" in fix.rule
    assert "SPAWN_DEPTH" in fix.cautions[0]
