import pytest
from msgspec.structs import replace

from insights.detectors.base import Finding
from insights.detectors.fix import Evidence, Work
from insights.detectors.recurring_error import Facts, fix, wording
from insights.timeline.failures import Fault

FACTS = Facts(Fault.OTHER, "rake", "no database", failed="rake db", shape="rake db", worked="bin/rake db")


def worded(**changes):
    """The suggestion and the rule for these facts."""
    runs = [[Finding("rake", (1,), "", replace(FACTS, **changes))]]
    evidence = Evidence(
        insight_id="0a1b",
        suggestion=wording.word(runs).suggestion,
        runs=runs,
        agents=frozenset({"codex"}),
        folders=(),
        waste_usd=None,
        waste_tokens=0,
        latest_work=lambda count: Work(0, [], []),
        linked_routines=list,
    )
    return evidence.suggestion, fix.make(evidence).rule


@pytest.mark.parametrize(
    ("changes", "suggested", "rule"),
    [
        (
            {"fault": Fault.HOOK, "first": ("lint",)},
            "checks, such as `lint`",
            "Run `lint` before `rake db`, or",
        ),
        ({"swap": ("rake", "bin/rake")}, "`bin/rake` instead of `rake`", "Use `bin/rake`, not `rake`"),
        (
            {"fault": Fault.COMMAND, "first": ("bundle",)},
            "Add `bundle`",
            "In a new environment, run `bundle`",
        ),
        ({"first": ("db up",)}, "`db up` must come before", "Run `db up` before `rake db`: otherwise"),
        ({"change": "cd api"}, "from the folder `api`", "Run `rake db` from the folder `api`"),
        ({"change": "without -q"}, "`bin/rake db` works", "Call `rake db` without `-q`"),
        ({"change": "ENV="}, "with `ENV`", "Call `rake db` with `ENV`"),
        ({}, "`bin/rake db` works", "Use `bin/rake db`, not `rake db`"),
    ],
)
def test_the_suggestion_and_the_rule_word_one_way_out(changes, suggested, rule):
    suggestion, written = worded(**changes)
    assert suggested in suggestion
    assert written.startswith(rule)


def test_a_rule_passes_over_a_remedy_whose_command_was_cut():
    suggestion, rule = worded(first=("db up --with…",), change="cd api")
    assert "must come before" in suggestion
    assert rule.startswith("Run `rake db` from the folder `api`")


def test_a_hook_with_no_known_check_gets_no_rule():
    assert worded(fault=Fault.HOOK) == ("Tell agents to run the hook's checks before `rake db`.", "")
