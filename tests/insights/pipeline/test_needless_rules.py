from datetime import UTC, datetime

import pytest

from ingest.formats.shared.additions import Unsent
from ingest.models import ModelCall
from ingest.redact import redact_run
from insights.detectors.base import Finding
from insights.detectors.fix import Evidence
from insights.detectors.shared.needless_rules import why_needless, without_odd_example
from insights.models import Insight
from insights.pipeline.instructions import Instructions
from insights.upkeep.retention import expire
from tests.insights.fixes.samples import calling_rspec, fix_of, performing

ORDER = "Run the tests with `bundle exec rspec`."


def why(named, runs=3, among=50, usd=0.1, steps=3, folders=("/home/ana/shop",)):
    finding = Finding("subject", tuple(range(steps)), "", None)
    evidence = Evidence(
        insight_id="a1",
        suggestion="",
        runs=[[finding]] * runs,
        agents=frozenset(),
        folders=folders,
        waste_usd=usd,
        waste_tokens=1000,
        latest_work=None,
        linked_routines=None,
    )
    return why_needless(f"Do not repeat `{named}`." if named else "Read before you edit.", evidence, among)


@pytest.mark.parametrize(
    ("named", "about", "reason"),
    [
        ("cat /tmp/build.log", {}, "temporary"),
        (r"~\AppData\Local\Temp\out.txt", {}, "temporary"),
        ("tasks/b7.output", {}, "temporary"),
        ("docs/plans/search.md", {}, "temporary"),
        ("~/notes/todo.md", {"folders": ("/home/ana/shop", "/home/bo/shop")}, "one person"),
        ("~/.local/bin/uv", {}, "one person"),
        ("/opt/tools/node/20.1.0/bin/node", {}, "one person"),
        ("logs/9f2c41d07a.json", {}, "an id"),
        ("git status", {"runs": 1}, "only one"),
        ("cat src/cart.py", {"runs": 1, "steps": 20}, "only one"),
    ],
)
def test_there_is_no_rule_for(named, about, reason):
    assert reason in why(named, **about)


@pytest.mark.parametrize(
    ("named", "about"),
    [
        ("src/templates/temperature.py", {}),
        ("billing/plans/models.py", {}),
        ("curl --max-time 600000", {}),
        ("pip install numpy==1.26.4", {}),
        ("terraform output", {}),
        ("~/.cargo/bin/cargo", {"folders": ("/home/ana/shop", "/home/bo/shop")}),
        ("cat src/cart.py", {"runs": 1, "usd": 2}),
        ("cat src/cart.py", {"runs": 1, "among": 1}),
        ("git status", {"runs": 1, "steps": 20}),
        ("", {"runs": 1}),
    ],
)
def test_a_rule_is_kept_for(named, about):
    assert not why(named, **about)


def test_a_rule_loses_only_its_temporary_example():
    rule = "Call `jest` with `--ci`, as in `jest --ci >/tmp/out`: otherwise it fails."
    assert without_odd_example(rule) == "Call `jest` with `--ci`: otherwise it fails."


def loading(path, text):
    runs = [calling_rspec(number) for number in range(3)]
    for builder in runs:
        unsent = Unsent()
        unsent.add_file(path, text)
        unsent.give(builder.run.calls[0])
    return runs


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("path", "text", "given"),
    [
        ("/home/dev/shop/AGENTS.md", ORDER, True),
        ("/home/dev/shop/AGENTS.md", "Run `rake` to build.", False),
        ("/home/dev/shop/AGENTS.md", f"{ORDER}\n--- project-doc ---\nRun `rake` to build.", False),
        ("/home/dev/shop/CLAUDE.local.md", ORDER, False),
        ("/home/dev/.claude/CLAUDE.md", ORDER, False),
    ],
)
def test_a_rule_that_the_project_s_loaded_instructions_give_is_not_offered(path, text, given):
    fix = fix_of("recurring-error", *loading(path, text))
    assert ("`AGENTS.md` already says this" in fix.summary, bool(fix.rule)) == (given, not given)


@pytest.mark.django_db
@pytest.mark.parametrize(("number", "given"), [(-1, True), (9, False)])
def test_instructions_that_a_run_read_count_unless_they_came_after_the_problem(number, given):
    reading = calling_rspec(number, fails=False).read("/home/dev/shop/CLAUDE.md", f"     1→{ORDER}")
    assert bool(fix_of("recurring-error", reading, *map(calling_rspec, range(3))).rule) is not given


@pytest.mark.django_db
def test_runs_are_read_once_for_all_who_ask_for_their_instructions(django_assert_num_queries):
    reading = calling_rspec(-1, fails=False).read("/home/dev/shop/CLAUDE.md", f"     1→{ORDER}")
    fix_of("recurring-error", reading, *map(calling_rspec, range(3)))
    insight, instructions = Insight.objects.get(kind="recurring-error"), Instructions()
    assert instructions.of(insight) == {"CLAUDE.md": ORDER}
    with django_assert_num_queries(2):  # for the insight's runs and the project's
        assert instructions.of(insight) == {"CLAUDE.md": ORDER}


@pytest.mark.django_db
def test_instructions_that_name_the_failing_command_are_pointed_out():
    fix = fix_of("recurring-error", *loading("AGENTS.md", "Test with `rspec spec/`."))
    assert fix.rule
    assert fix.cautions[-1].startswith("`AGENTS.md` itself points agents to `rspec`.")


@pytest.mark.django_db
def test_kept_instructions_are_redacted_and_expire_with_the_run():
    secret = "ghp_" + "a1B2" * 9
    runs = loading("AGENTS.md", f"{ORDER}\nUse the token {secret} to push.")
    for builder in runs:
        redact_run(builder.run)
    fix_of("recurring-error", *runs)
    assert ModelCall.objects.filter(added__contains="Use the token").count() == 3
    assert not ModelCall.objects.filter(added__contains=secret).exists()
    expire(datetime(2100, 1, 1, tzinfo=UTC))
    assert not ModelCall.objects.filter(added__contains="orders").exists()
    assert ModelCall.objects.filter(added__contains="AGENTS.md").count() == 3


@pytest.mark.django_db
def test_a_chain_that_the_instructions_give_keeps_its_script_and_is_not_sure_to_save():
    steps = ("make fmt", "make lint", "make test")
    reading = performing(number=-30).read("/home/dev/shop/CLAUDE.md", f"Run `{' && '.join(steps)}` first.")
    fix = fix_of("routine", reading, *(performing(*steps, number=number) for number in range(3)))
    assert (fix.rule, fix.files[0].executable, fix.prevents_waste) == ("", True, False)
    assert fix.summary.startswith("`CLAUDE.md` already gives these commands")
    assert Insight.objects.get(kind="routine").suggestion == fix.summary
